//! Terraform puts `moved` blocks in an order before it follows them, and refuses blocks that have
//! none. planwalk follows each object by itself, so planning a fix does not show that.
//!
//! A block comes before one that starts where it ends, or whose source holds one of its ends. It
//! comes after one whose destination holds one of its ends.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::statements::Statement;
use crate::graph::{Dag, NodeId};
use crate::moves::parts::{self, Part};
use planwalk_lang::addr::{ModulePath, Target};
use planwalk_lang::config::Config;
use planwalk_lang::diag::{Diagnostic, Span};

/// An address from the root. The keys of the module that has the block are `None`, as any will do.
type End = Vec<Option<Part>>;

struct Block {
    from: End,
    to: End,
    /// A new block has none.
    span: Option<Span>,
    /// Its ends, as they are written.
    text: String,
}

/// The blocks by their ends, part by part.
#[derive(Default)]
struct Tree<'a> {
    branches: FxHashMap<&'a Option<Part>, Tree<'a>>,
    sources: Vec<NodeId>,
    destinations: Vec<NodeId>,
}

/// Refuses new blocks that would be part of a cycle.
pub(super) fn check(config: &Config, new: &[(ModulePath, Statement)]) -> Result<(), Diagnostic> {
    let blocks = all_blocks(config, new);
    let (mut order, mut tree) = (Dag::default(), Tree::default());
    for block in &blocks {
        let id = order.add(block);
        tree.at(&block.from).sources.push(id);
        tree.at(&block.to).destinations.push(id);
    }
    for id in order.ids() {
        let block = order[id];
        let (mut earlier, mut later) = (Vec::new(), Vec::new());
        for end in [&block.from, &block.to] {
            tree.visit(end, 0, &mut |found, length| {
                if length < end.len() {
                    earlier.extend(&found.destinations);
                    // `module.a[0]` becomes `module.a[1]` before a block written in `a` is followed.
                    let is_written_there = length > 0 && end[length - 1].is_none();
                    for &other in &found.sources {
                        if !(is_written_there && order[other].only_changes_key()) {
                            later.push(other);
                        }
                    }
                } else if *end == block.to {
                    later.extend(&found.sources);
                }
            });
        }
        let edges = earlier.into_iter().map(|other| (other, id));
        for (first, then) in edges.chain(later.into_iter().map(|other| (id, other))) {
            if first != then {
                order.order(first, then, ());
            }
        }
    }
    for cycle in order.cycles() {
        let blocks: Vec<_> = cycle.iter().rev().map(|(id, _)| order[*id]).collect();
        if blocks.iter().any(|block| block.span.is_none()) {
            return Err(refusal(&blocks));
        }
    }
    Ok(())
}

fn refusal(cycle: &[&Block]) -> Diagnostic {
    let mut detail = "Terraform would refuse these, as it cannot put them in an order:".to_owned();
    for block in cycle {
        let place = block.span.map_or("new".to_owned(), |span| span.to_string());
        detail += &format!("\n  {} ({place})", block.text);
    }
    Diagnostic::error("The moves would form a cycle")
        .detail(detail)
        .help("Delete the moved blocks that every state has been through, and try again.")
        .at(cycle.iter().find_map(|block| block.span))
}

/// A block holds in every module that is read from its directory.
fn all_blocks(config: &Config, new: &[(ModulePath, Statement)]) -> Vec<Block> {
    let mut by_directory: BTreeMap<&Path, Vec<_>> = BTreeMap::new();
    for (module, Statement { from, to }) in new {
        let ends = by_directory.entry(&config.modules[module].dir).or_default();
        ends.push((parts::target(from), parts::target(to)));
    }
    let mut blocks = Vec::new();
    for module in config.modules.values() {
        for moved in &module.moved {
            blocks.push(Block::new(
                &module.path,
                &moved.from,
                &moved.to,
                Some(moved.span),
            ));
        }
        for (from, to) in by_directory.get(&*module.dir).into_iter().flatten() {
            blocks.push(Block::new(&module.path, from, to, None));
        }
    }
    blocks
}

impl Block {
    fn new(module: &ModulePath, from: &Target, to: &Target, span: Option<Span>) -> Self {
        let text = format!("{from} to {to}");
        let (from, to) = (parts::of_target(from), parts::of_target(to));
        let statement = Statement { from, to };
        let end = |relative: &[Part]| {
            let mut end = End::new();
            for name in module.names() {
                end.extend([Some(Part::Call(name.clone())), None]);
            }
            end.extend(relative.iter().cloned().map(Some));
            if statement.keeps_keys() {
                end.pop();
            }
            end
        };
        Self {
            from: end(&statement.from),
            to: end(&statement.to),
            span,
            text,
        }
    }

    fn only_changes_key(&self) -> bool {
        let [from, to] = [&self.from, &self.to].map(|end| &end[..end.len() - 1]);
        from == to
    }
}

impl<'a> Tree<'a> {
    fn at(&mut self, end: &'a End) -> &mut Self {
        let mut tree = self;
        for part in end {
            tree = tree.branches.entry(part).or_default();
        }
        tree
    }

    /// Visits each place that `end` or a beginning of it may name, with the length of that.
    fn visit(&self, end: &End, length: usize, visit: &mut impl FnMut(&Self, usize)) {
        visit(self, length);
        let branches: Vec<_> = match end.get(length) {
            None => return,
            Some(None) => self.branches.values().collect(),
            Some(part) => [part, &None]
                .map(|it| self.branches.get(it))
                .into_iter()
                .flatten()
                .collect(),
        };
        for branch in branches {
            branch.visit(end, length + 1, visit);
        }
    }
}
