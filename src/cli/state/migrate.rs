//! Copies states from one backend to another.

use std::fs;

use super::init::InitArgs;
use super::open::{Access, open_store};
use super::{confirm, printable, workspace};
use crate::backend::{self, Backend, DEFAULT_WORKSPACE, Session, Settings, Store};
use crate::cli::Invocation;
use crate::diag::Diagnostic;
use crate::state::State;

pub struct Migration<'a> {
    pub invocation: &'a Invocation,
    pub args: &'a InitArgs,
    pub may_ask: bool,
    pub to: &'a dyn Backend,
    pub say: &'a dyn Fn(&str),
}

impl Migration<'_> {
    /// For a first backend block. Each local state that is copied becomes its own backup, so that
    /// no outdated twin stays behind to be taken for the real one.
    pub fn adopt_local_states(&self) -> Result<(), Diagnostic> {
        let local = Settings::default().open(&self.invocation.env.0)?;
        self.each_workspace(&*local, |source| match source.file() {
            Some(path) => fs::rename(&path, path.with_extension("tfstate.backup"))
                .map_err(backend::failed("Cannot set the local state aside", &path)),
            None => Ok(()),
        })
    }

    /// Leaves the old backend as it is.
    pub fn copy_from(&self, from: &dyn Backend) -> Result<(), Diagnostic> {
        self.each_workspace(from, |_| Ok(()))
    }

    fn each_workspace(
        &self,
        from: &dyn Backend,
        copied: impl Fn(&dyn Store) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let mut names = from.workspaces()?;
        let flattens = !self.to.supports_workspaces() && names.len() > 1;
        if flattens {
            let selected = workspace::selected(self.invocation)?;
            let question = format!(
                "The new backend holds one state only. Copy just the workspace {selected:?}?"
            );
            if !self.agree(&question)? {
                return Err(Diagnostic::error("The migration was cancelled"));
            }
            names = vec![selected];
        }
        for name in &names {
            let (source, target) = (
                from.store(name)?,
                self.to
                    .store(if flattens { DEFAULT_WORKSPACE } else { name })?,
            );
            if !same_place(&*source, &*target) {
                let source = self.open(source, name)?;
                if self.copy(&source, target)? {
                    copied(&*from.store(name)?)?;
                }
                source.close()?;
            }
        }
        if flattens {
            workspace::remember(self.invocation, DEFAULT_WORKSPACE)?;
        }
        Ok(())
    }

    /// Whether the target now holds the source's state.
    fn copy(&self, source: &Session, target: Box<dyn Store>) -> Result<bool, Diagnostic> {
        let state = source.state();
        let is_default = source.workspace() == DEFAULT_WORKSPACE;
        if !source.exists() || (state.is_empty() && is_default) {
            return Ok(false);
        }
        let target = self.open(target, source.workspace())?;
        let there = target.state();
        let (from, to) = (printable(&source.location()), printable(&target.location()));
        let wanted = if there.lineage == state.lineage && there.same_content(&state) {
            return target.close().map(|()| true);
        } else if state.is_empty() {
            !target.exists()
        } else if there.is_empty() {
            self.agree(&format!(
                "Copy the state in {from} ({}) to {to}?",
                describe(&state)
            ))?
        } else {
            self.agree(&format!(
                "{to} already holds a state ({}). Overwrite it with the one in {from} ({})?",
                describe(&there),
                describe(&state)
            ))?
        };
        if wanted {
            let serial = if target.exists() {
                state.serial.max(there.serial.saturating_add(1))
            } else {
                state.serial
            };
            target.replace(&State {
                serial,
                ..State::clone(&state)
            })?;
            (self.say)(&format!("Copied the state in {from} to {to}."));
        }
        target.close().map(|()| wanted)
    }

    fn open(&self, store: Box<dyn Store>, workspace: &str) -> Result<Session, Diagnostic> {
        open_store(
            self.invocation,
            store,
            workspace,
            Access::Edit("migration"),
            self.args.locking,
        )
    }

    fn agree(&self, question: &str) -> Result<bool, Diagnostic> {
        if self.args.force_copy {
            return Ok(true);
        }
        self.may_ask
            .then(|| confirm(question))
            .flatten()
            .ok_or_else(|| {
                Diagnostic::error("Moving the state needs an answer")
                    .detail(question)
                    .help("Run `planwalk init` where it can ask, or answer yes with -force-copy.")
            })
    }
}

fn same_place(a: &dyn Store, b: &dyn Store) -> bool {
    let file = |store: &dyn Store| fs::canonicalize(store.file()?).ok();
    a.location() == b.location() || file(a).is_some_and(|path| Some(path) == file(b))
}

fn describe(state: &State) -> String {
    format!(
        "{} resource instances, serial {}",
        state.instances().count(),
        state.serial
    )
}
