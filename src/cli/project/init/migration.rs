//! Copies states from one backend to another.

use std::fs;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_lang::system::files;
use planwalk_remote::backend::{Backend, DEFAULT_WORKSPACE, Settings, StateSession, Store};
use planwalk_ui::text::escape;

use super::steps::Init;
use crate::cli::project::Access;

const COPY: &str = "Do you want to copy existing state to the new backend?";

pub(super) struct Migration<'a> {
    pub init: &'a Init<'a>,
    pub to: &'a dyn Backend,
}

enum Attempt {
    /// The target holds the source's state.
    Copied,
    NothingToCopy,
    /// This question must be asked with no lock held, since people leave a prompt with Ctrl-C.
    NeedsAnswer(String),
}

impl Migration<'_> {
    /// Copies the local states to a first backend. Each local state that is copied becomes its own backup, so that
    /// no outdated twin stays behind to be taken for the real one.
    pub(crate) fn adopt_local_states(&self) -> Result<(), Diagnostic> {
        let project = self.init.project;
        let local = Settings::default().open(&project.environment)?;
        self.each_workspace(&*local, &|source| match source.file() {
            Some(path) => fs::rename(
                project.path(&path),
                project.path(path.with_extension("tfstate.backup")),
            )
            .map_err(files::failed("Cannot set the local state aside", &path)),
            None => Ok(()),
        })
    }

    /// Leaves the old backend as it is.
    pub(crate) fn copy_from(&self, from: &dyn Backend) -> Result<(), Diagnostic> {
        self.each_workspace(from, &|_| Ok(()))
    }

    fn each_workspace(
        &self,
        from: &dyn Backend,
        after_copy: &dyn Fn(&dyn Store) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let mut names = from.workspaces()?;
        let flattens = !self.to.supports_workspaces() && names.len() > 1;
        if flattens {
            let selected = self.init.project.workspace()?;
            let question = format!(
                "The new backend holds one state only. Copy just the workspace {selected:?}?"
            );
            if !self.agree(
                "Do you want to copy only your current workspace?",
                &question,
            )? {
                return Err(Diagnostic::error("The migration was cancelled"));
            }
            names = vec![selected];
        }
        for name in &names {
            let target = || {
                self.to
                    .store(if flattens { DEFAULT_WORKSPACE } else { name })
            };
            if self.is_same_place(&*from.store(name)?, &*target()?) {
                continue;
            }
            let mut agreed = None;
            loop {
                let source = self.open(from.store(name)?, name)?;
                let attempt = self.copy(&source, target()?, agreed.as_deref())?;
                if matches!(attempt, Attempt::Copied) {
                    after_copy(&*from.store(name)?)?;
                }
                source.close()?;
                match attempt {
                    Attempt::NeedsAnswer(question) if self.agree(COPY, &question)? => {
                        agreed = Some(question)
                    }
                    _ => break,
                }
            }
        }
        if flattens {
            self.init.project.select_workspace(DEFAULT_WORKSPACE)?;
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
            return Ok(Attempt::NothingToCopy);
        }
        let target = self.open(target, source.workspace())?;
        let there = target.state();
        let from = escape(&source.location()).into_owned();
        let to = escape(&target.location()).into_owned();
        let ours = describe(&state);
        let theirs = describe(&there);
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
            Attempt::NothingToCopy
        } else if state.is_empty() || self.init.options.force_copy || agreed == Some(&question) {
            let least = if target.exists() {
                there.serial.saturating_add(1)
            } else {
                0
            };
            target.replace(&State {
                serial: state.serial.max(least),
                ..State::clone(&state)
            })?;
            self.init
                .observer
                .item(&format!("Copied the state in {from} to {to}."));
            Attempt::Copied
        } else {
            Attempt::NeedsAnswer(question)
        };
        target.close().map(|()| attempt)
    }

    fn open(&self, store: Box<dyn Store>, workspace: &str) -> Result<StateSession, Diagnostic> {
        let Init {
            project, options, ..
        } = *self.init;
        self.init.observer.lock_state(Box::new(|keep_waiting| {
            let access = Access::Edit("migration");
            project.open_store(store, workspace, access, options.locking, keep_waiting)
        }))
    }

    fn agree(&self, headline: &str, question: &str) -> Result<bool, Diagnostic> {
        if self.init.options.force_copy {
            return Ok(true);
        }
        self.init
            .observer
            .confirm(headline, question)
            .ok_or_else(|| {
                Diagnostic::error("Moving the state needs an answer")
                    .detail(question)
                    .help("Run `planwalk init` where it can ask, or answer yes with -force-copy.")
            })
    }

    fn is_same_place(&self, a: &dyn Store, b: &dyn Store) -> bool {
        let file = |store: &dyn Store| self.init.project.path(store.file()?).canonicalize().ok();
        a.location() == b.location() || file(a).is_some_and(|path| Some(path) == file(b))
    }
}

fn describe(state: &State) -> String {
    format!(
        "{} resource instances, serial {}",
        state.instances().count(),
        state.serial
    )
}
