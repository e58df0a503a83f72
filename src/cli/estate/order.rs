//! The order that the links put the roots in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use planwalk_engine::plan::Mode;
use planwalk_lang::config::join_lexically;
use planwalk_lang::diag::Diagnostic;

use super::{Estate, Link, LinkReason, RootId};

/// The selected roots, in the order in which they are worked on.
pub(crate) struct Order {
    pub roots: Vec<RootId>,
    /// For each of `roots`, the indices of those that come directly before it.
    pub needs: Vec<Vec<usize>>,
}

impl Order {
    /// A root that is not selected still keeps those on either side of it in order.
    pub(crate) fn of(estate: &Estate, mode: Mode) -> Result<Self, Diagnostic> {
        let mut all = estate.order()?;
        let mut before = vec![Vec::new(); estate.roots.len()];
        for link in &estate.links {
            if mode == Mode::Destroy {
                before[link.upstream].push(link.downstream);
            } else {
                before[link.downstream].push(link.upstream);
            }
        }
        if mode == Mode::Destroy {
            all.reverse();
        }
        let mut order = Self {
            roots: Vec::new(),
            needs: Vec::new(),
        };
        // By root, what those after it must wait for: itself, or else what it would wait for.
        let mut awaited = vec![BTreeSet::new(); estate.roots.len()];
        for root in all {
            let earlier = before[root].iter().flat_map(|other| &awaited[*other]);
            let needs: BTreeSet<usize> = earlier.copied().collect();
            if estate.roots[root].is_selected {
                awaited[root].insert(order.roots.len());
                order.roots.push(root);
                order.needs.push(needs.into_iter().collect());
            } else {
                awaited[root] = needs;
            }
        }
        Ok(order)
    }
}

impl Estate {
    /// Every root, each after those upstream of it. A cycle is an error with the reason for each link.
    pub(crate) fn order(&self) -> Result<Vec<RootId>, Diagnostic> {
        let downstreams = self.downstreams();
        let mut waits: Vec<_> = self.upstreams().iter().map(BTreeSet::len).collect();
        let mut ready: BTreeSet<_> = (0..waits.len()).filter(|id| waits[*id] == 0).collect();
        let mut order = Vec::new();
        while let Some(id) = ready.pop_first() {
            order.push(id);
            for &downstream in &downstreams[id] {
                waits[downstream] -= 1;
                if waits[downstream] == 0 {
                    ready.insert(downstream);
                }
            }
        }
        match waits.iter().position(|count| *count > 0) {
            Some(start) => Err(self.cycle_error(&self.cycle_from(start, &waits))),
            None => Ok(order),
        }
    }

    /// For each root, those that it is linked to directly.
    pub(crate) fn upstreams(&self) -> Vec<BTreeSet<RootId>> {
        let mut upstreams = vec![BTreeSet::new(); self.roots.len()];
        for link in &self.links {
            upstreams[link.downstream].insert(link.upstream);
        }
        upstreams
    }

    /// For each root, those that are linked to it directly.
    pub(crate) fn downstreams(&self) -> Vec<BTreeSet<RootId>> {
        let mut downstreams = vec![BTreeSet::new(); self.roots.len()];
        for link in &self.links {
            downstreams[link.upstream].insert(link.downstream);
        }
        downstreams
    }

    /// Each root that still waits does so for another that does, so following them comes round.
    fn cycle_from(&self, start: RootId, waits: &[usize]) -> Vec<&Link> {
        let mut awaited = BTreeMap::new();
        for link in self.links.iter().filter(|link| waits[link.upstream] > 0) {
            awaited.entry(link.downstream).or_insert(link);
        }
        let mut route = Vec::new();
        let mut id = start;
        while let Some(link) = awaited.remove(&id) {
            route.push(link);
            id = link.upstream;
        }
        route
            .into_iter()
            .skip_while(|link| link.downstream != id)
            .collect()
    }

    fn cycle_error(&self, cycle: &[&Link]) -> Diagnostic {
        let mut detail = "Each of these roots would have to be applied after the next:".to_owned();
        for link in cycle {
            let [downstream, upstream] =
                [link.downstream, link.upstream].map(|id| &self.roots[id].name);
            detail += &format!("\n  {downstream} needs {upstream}: {}", self.explain(link));
        }
        Diagnostic::error("Cycle between roots")
            .detail(detail)
            .help("Remove one of the links, or run these roots one at a time without -all.")
    }

    /// Why a link exists, with its place from the estate's directory.
    pub(crate) fn explain(&self, link: &Link) -> String {
        match &link.reason {
            LinkReason::RemoteState {
                address,
                span: Some(span),
            } => {
                let root = Path::new(&self.roots[link.downstream].path);
                let file = join_lexically(root, &span.file_name());
                format!(
                    "{address} reads its state ({}:{})",
                    file.display(),
                    span.line()
                )
            }
            LinkReason::RemoteState {
                address,
                span: None,
            } => format!("{address} reads its state"),
            LinkReason::ProjectFile(Some(span)) => format!("a [[link]] says so ({span})"),
            LinkReason::ProjectFile(None) => "a [[link]] says so".to_owned(),
        }
    }
}
