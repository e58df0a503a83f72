//! The one signal policy.
//!
//! | Phase | SIGINT or SIGTERM | The same again | SIGHUP |
//! |---|---|---|---|
//! | nothing is registered | ends the process | | ends the process |
//! | editing the state | unlocks and exits | | unlocks and exits |
//! | running | cancels the walk, and quits after it | saves, unlocks and exits | lets running steps end, and quits |
//! | testing | cancels the run, then destroys its objects | skips that; a third kills the providers | as the first SIGINT |
//! | watching | leaves the full screen, and keeps reading | exits | as SIGINT |
//!
//! Ctrl-C on the full screen of a run counts as SIGINT, except that the command stays open.
//! A SIGHUP that was ignored at start-up, as under `nohup`, stays ignored.

/// What a command is doing while it is registered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    /// `state mv`, `taint`, a migration and the like, which hold locks and call no provider.
    EditingState,
    /// `plan`, `apply`, `destroy`, `refresh` and `import`, from just before they lock the state.
    Running,
    Testing,
    /// `watch`. Ctrl-C goes to its whole pipeline, and the run has more to say while it stops.
    Watching,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Signal {
    /// SIGINT or SIGTERM.
    Interrupt,
    HangUp,
    /// Ctrl-C on the full screen, where the terminal sends no signal.
    InterruptKey,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reaction {
    Ignore,
    /// Start nothing more, and end the command once the running steps have ended.
    DrainAndQuit,
    /// Start nothing more, and ask providers and provisioners to stop.
    Cancel,
    /// Cancel, and end the command afterwards.
    CancelAndQuit,
    /// Do not destroy what the tests have created.
    SkipCleanup,
    KillProviders,
    /// Go on in plain lines.
    LeaveScreen,
    /// Release all that is registered, give the terminal back, and exit with 1.
    Exit,
}

impl Reaction {
    /// Whether the next signal is to be treated as a repeat.
    pub(super) fn escalates(self) -> bool {
        !matches!(self, Self::Ignore | Self::DrainAndQuit)
    }
}

/// `earlier` is the number of earlier reactions that escalate.
pub(super) fn reaction(phase: Phase, signal: Signal, earlier: u32) -> Reaction {
    match (phase, signal, earlier) {
        (Phase::EditingState, _, _) => Reaction::Exit,

        (Phase::Running, Signal::HangUp, _) => Reaction::DrainAndQuit,
        (Phase::Running, Signal::Interrupt, 0) => Reaction::CancelAndQuit,
        (Phase::Running, Signal::InterruptKey, 0) => Reaction::Cancel,
        (Phase::Running, _, _) => Reaction::Exit,

        (Phase::Testing, _, 0) => Reaction::CancelAndQuit,
        // A terminal that closes may hang up more than once, and nobody is there to mean it.
        (Phase::Testing, Signal::HangUp, _) => Reaction::Ignore,
        (Phase::Testing, _, 1) => Reaction::SkipCleanup,
        (Phase::Testing, _, _) => Reaction::KillProviders,

        (Phase::Watching, _, 0) => Reaction::LeaveScreen,
        (Phase::Watching, _, _) => Reaction::Exit,
    }
}

#[cfg(test)]
mod tests {
    use super::Reaction::*;
    use super::Signal::*;
    use super::*;

    #[track_caller]
    fn check(phase: Phase, story: &[(Signal, Reaction)]) {
        let mut earlier = 0;
        for (signal, expected) in story {
            let actual = reaction(phase, *signal, earlier);
            assert_eq!(actual, *expected, "{story:?}");
            earlier += u32::from(actual.escalates());
        }
    }

    #[test]
    fn a_run_is_given_up_only_by_a_second_interrupt() {
        let hang_up = (HangUp, DrainAndQuit);
        check(
            Phase::Running,
            &[(Interrupt, CancelAndQuit), (Interrupt, Exit)],
        );
        check(
            Phase::Running,
            &[(InterruptKey, Cancel), (InterruptKey, Exit)],
        );
        check(Phase::Running, &[(InterruptKey, Cancel), (Interrupt, Exit)]);
        check(
            Phase::Running,
            &[hang_up, hang_up, (Interrupt, CancelAndQuit), hang_up],
        );
    }

    #[test]
    fn hang_ups_never_skip_the_cleanup_of_a_test() {
        check(
            Phase::Testing,
            &[
                (HangUp, CancelAndQuit),
                (HangUp, Ignore),
                (Interrupt, SkipCleanup),
                (HangUp, Ignore),
                (Interrupt, KillProviders),
            ],
        );
    }

    #[test]
    fn watching_outlives_one_signal_and_editing_none() {
        for signal in [Interrupt, HangUp] {
            check(Phase::Watching, &[(signal, LeaveScreen), (signal, Exit)]);
            check(Phase::EditingState, &[(signal, Exit)]);
        }
    }
}
