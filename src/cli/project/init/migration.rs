//! Copies states from one backend to another.

use std::fs;

use super::init::InitArgs;
use super::open::{Access, open_store};
use super::{confirm, printable, workspace};
use crate::cli::Invocation;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_lang::system::files;
use planwalk_remote::backend::{Backend, DEFAULT_WORKSPACE, Settings, StateSession, Store};

pub struct Migration<'a> {
    pub invocation: &'a Invocation,
    pub args: &'a InitArgs,
    pub may_ask: bool,
    pub to: &'a dyn Backend,
    pub say: &'a dyn Fn(&str),
}

enum Attempt {
    /// The target holds the source's state.
    Copied,
    Needless,
    /// To be asked with no lock held, since people leave a prompt with Ctrl-C.
    Asks(String),
}

impl Migration<'_> {
    /// For a first backend block. Each local state that is copied becomes its own backup, so that
    /// no outdated twin stays behind to be taken for the real one.
    pub fn adopt_local_states(&self) -> Result<(), Diagnostic> {
        let local = Settings::default().open(&self.invocation.environment())?;
        self.each_workspace(&*local, |source| match source.file() {
            Some(path) => fs::rename(&path, path.with_extension("tfstate.backup"))
                .map_err(files::failed("Cannot set the local state aside", &path)),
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
            let target = || {
                self.to
                    .store(if flattens { DEFAULT_WORKSPACE } else { name })
            };
            if same_place(&*from.store(name)?, &*target()?) {
                continue;
            }
            let mut agreed = None;
            loop {
                let source = self.open(from.store(name)?, name)?;
                let attempt = self.copy(&source, target()?, agreed.as_deref())?;
                if matches!(attempt, Attempt::Copied) {
                    copied(&*from.store(name)?)?;
                }
                source.close()?;
                match attempt {
                    Attempt::Asks(question) if self.agree(&question)? => agreed = Some(question),
                    _ => break,
                }
            }
        }
        if flattens {
            workspace::remember(self.invocation, DEFAULT_WORKSPACE)?;
        }
        Ok(())
    }

    /// A question names both serials, so an answer holds only while neither state changes.
    fn copy(
        &self,
        source: &StateSession,
        target: Box<dyn Store>,
        agreed: Option<&str>,
    ) -> Result<Attempt, Diagnostic> {
        let state = source.state();
        if !source.exists() || (state.is_empty() && source.workspace() == DEFAULT_WORKSPACE) {
            return Ok(Attempt::Needless);
        }
        let target = self.open(target, source.workspace())?;
        let there = target.state();
        let (from, to) = (printable(&source.location()), printable(&target.location()));
        let (ours, theirs) = (describe(&state), describe(&there));
        let question = if there.is_empty() {
            format!("Copy the state in {from} ({ours}) to {to}?")
        } else {
            format!(
                "{to} already holds a state ({theirs}). Overwrite it with the one in {from} ({ours})?"
            )
        };
        let attempt = if there.lineage == state.lineage && there.same_content(&state) {
            Attempt::Copied
        } else if state.is_empty() && target.exists() {
            Attempt::Needless
        } else if state.is_empty() || self.args.force_copy || agreed == Some(&question) {
            let least = if target.exists() {
                there.serial.saturating_add(1)
            } else {
                0
            };
            target.replace(&State {
                serial: state.serial.max(least),
                ..State::clone(&state)
            })?;
            (self.say)(&format!("Copied the state in {from} to {to}."));
            Attempt::Copied
        } else {
            Attempt::Asks(question)
        };
        target.close().map(|()| attempt)
    }

    fn open(&self, store: Box<dyn Store>, workspace: &str) -> Result<StateSession, Diagnostic> {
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
