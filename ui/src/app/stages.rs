//! The app for one command: which screen is up as the run goes from plan to result.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::failure_fixes::{FailureFixes, FixingFailure, WithFixes};
use super::full_screen::FullScreen;
use super::keymap::Key;
use super::labels::{SPIN, diagnostic_lines, styled_line};
use super::live::{self, Capabilities, Live, ReviewedChanges};
use super::lock_screen::{HeldLock, LockScreen};
use super::question::Reply;
use super::replanning::{Behind, Refused, Replanning, WithMessages};
use super::review::{ReviewScreen, ReviewSession};
use super::{
    Action, Decision, FixDecision, Interrupt, Request, Response, Screen, Settings, Shell,
    TerminalEvent,
};
use crate::document::{Destination, Diagnostic, FixOffer};
use crate::progress::{Change, Event, RunProgress, Stop, Timed, duration};
use crate::render::live::summary::next_round_line;
use crate::review::{FixMenu, FixPreview, FixRequest, Preview, Review, Revision};
use crate::role::Role;
use crate::tty;

/// A plan that is ready sooner than this never flashes the planning screen.
const QUICK_PLAN: Duration = Duration::from_millis(150);
/// After a wait this long, whoever started the run has probably looked away.
const LONG_WAIT: Duration = Duration::from_secs(20);
const OLD_REFRESH: Duration = Duration::from_secs(5 * 60);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// The engine is at work, or is about to be.
    Busy,
    /// The engine is making a new plan, and the last review stays on the screen.
    Replanning,
    Review,
    /// A result or a failed plan, and the engine waits for a decision.
    Ended,
}

pub struct App {
    full_screen: FullScreen,
    capabilities: Capabilities,
    stage: Stage,
    live: Live,
    /// Kept while planning again, with its cursor, folds and opened marks.
    review: Option<ReviewScreen>,
    replanning: Replanning,
    /// The new plan is that of a choice, whose dialog has shown how it differs.
    is_adopting_choice: bool,
    /// The address whose id is asked for in the next review.
    to_adopt: Option<String>,
    fixing_failure: FixingFailure,
    /// Covers every other screen while the lock that the command needs is held by another run.
    lock: Option<LockScreen>,
    /// What the last apply left undone, to compare the next plan with.
    left: Vec<Change>,
    /// Warnings from recovering the state. They must be seen before anything is approved.
    recovery: Vec<Diagnostic>,
    /// Each plan that takes the lock gives those warnings again, and once is enough.
    recovery_shown: Vec<Diagnostic>,
    /// Nothing is drawn before this, in case the plan is ready by then.
    quiet_until: Option<Instant>,
    touched: bool,
    has_quit: bool,
}

impl App {
    /// Takes the terminal. `deliver` is called on another thread, and must get each event to
    /// [`App::input`].
    pub fn open(
        settings: Settings,
        title: String,
        capabilities: Capabilities,
        deliver: impl Fn(TerminalEvent) + Send + 'static,
    ) -> io::Result<Self> {
        Ok(Self {
            full_screen: FullScreen::open(Shell::new(settings, title), deliver)?,
            capabilities,
            stage: Stage::Busy,
            live: Live::new(capabilities),
            review: None,
            replanning: Replanning::default(),
            is_adopting_choice: false,
            to_adopt: None,
            fixing_failure: FixingFailure::default(),
            lock: None,
            recovery_shown: Vec::new(),
            left: Vec::new(),
            recovery: Vec::new(),
            quiet_until: Some(Instant::now() + QUICK_PLAN),
            touched: false,
            has_quit: false,
        })
    }

    /// Whether anybody has pressed a key.
    pub fn was_touched(&self) -> bool {
        self.touched
    }

    /// Sees an event just before it is folded into the run.
    pub fn event(&mut self, timed: &Timed, run: &RunProgress) {
        match timed.event {
            Event::Locked(is_locked) => {
                let shell = &mut self.full_screen.shell;
                shell.locked_since = is_locked.then(Instant::now);
                shell.is_unlocked = !is_locked;
            }
            Event::Outline(_) => self.live.forget_tree(),
            Event::Roots(ref roots) => self.count_roots_in_title(roots.len()),
            // The next round comes up by itself, and the result is not seen before it.
            Event::NextRound if run.finished.is_some() => {
                self.tell_of_fix(next_round_line(run));
            }
            Event::Planning => {
                // A further round does not try again what the last one left undone.
                if run.finished.is_some() && !run.is_between_rounds() {
                    self.left = run.left_undone();
                }
                self.begin_planning_again();
            }
            Event::NoPlan => {
                self.full_screen.shell.clear_notice();
                self.replanning.waiting_keys.clear();
                self.is_adopting_choice = false;
                // What is still being typed would act as keys on the screen of the errors.
                if self.review.as_mut().is_some_and(ReviewScreen::close_prompt) {
                    self.replanning.refuse(Refused::Question);
                }
                self.to_adopt = None;
                self.enter(Stage::Ended);
            }
            Event::Applying(_) => {
                self.replanning.reason = None;
                self.replanning.outcome = None;
                self.enter(Stage::Busy);
                let review = self.review.take().map(|screen| screen.review().clone());
                self.live.reviewed = review.map(ReviewedChanges::new);
            }
            Event::Applied(_) => {
                // The result has the roots of earlier rounds too.
                if run.is_estate() {
                    self.count_roots_in_title(run.roots().len());
                }
                // The result says what became of the lock.
                self.full_screen.shell.locked_since = None;
                self.full_screen.shell.is_unlocked = false;
                let reviewed = self.live.reviewed.take();
                self.enter(Stage::Ended);
                self.live.reviewed = reviewed;
            }
            _ => {}
        }
    }

    /// The title ends with a workspace, and each root has its own.
    fn count_roots_in_title(&mut self, count: usize) {
        let title = &mut self.full_screen.shell.title;
        let name = title.rsplit_once(" · ").map_or(&**title, |(name, _)| name);
        *title = format!("{name} · {}", crate::text::plural(count, "root"));
    }

    fn enter(&mut self, stage: Stage) {
        self.stage = stage;
        self.live = Live::new(self.capabilities);
        // What is still being typed would act as keys on the next screen.
        if self.fixing_failure.withdraw() {
            self.replanning.refuse(Refused::Writing);
        }
    }

    /// Says in the header whether the project file protects the workspace.
    pub fn set_protected(&mut self, is_protected: bool) {
        self.full_screen.shell.is_protected = is_protected;
    }

    /// Names in the header where the plan applies.
    pub fn set_destination(&mut self, destination: Destination) {
        self.full_screen.shell.destination = Some(destination);
    }

    /// Names what is known of that before the first plan is ready.
    pub fn expect_destination(&mut self, destination: Destination) {
        let shell = &mut self.full_screen.shell;
        shell.destination.get_or_insert(destination);
    }

    fn begin_planning_again(&mut self) {
        let Some(review) = &mut self.review else {
            self.quiet_until = Some(Instant::now() + QUICK_PLAN);
            return self.enter(Stage::Busy);
        };
        if let Some(refused) = review.close_dialog() {
            self.replanning.refuse(refused);
        }
        self.quiet_until = None;
        self.enter(Stage::Replanning);
    }

    /// Says why the last plan is out of date, as in `main.tf changed`.
    pub fn mark_stale(&mut self, reason: String) {
        self.replanning.reason = Some(reason);
    }

    /// Says that a request came for a plan that is out of date.
    pub fn refuse(&mut self, refused: Refused) {
        self.replanning.refuse(refused);
    }

    /// Says from now on that edits go unnoticed, and why.
    pub fn cannot_watch(&mut self, failure: String) {
        self.replanning.watch_failure = Some(failure);
    }

    /// Shows who holds the lock, until [`App::hide_lock`].
    pub fn show_lock(&mut self, lock: HeldLock) {
        self.quiet_until = None;
        match &mut self.lock {
            Some(screen) => screen.update(lock),
            None => self.lock = Some(LockScreen::new(lock)),
        }
    }

    pub fn hide_lock(&mut self) {
        self.lock = None;
    }

    /// Shows a sentence in the footer until the next key.
    pub fn notify(&mut self, notice: String) {
        self.full_screen.shell.notify(notice);
    }

    /// Keeps these warnings to show over the next review.
    pub fn recovered(&mut self, warnings: Vec<Diagnostic>) {
        let is_known = self.review.is_some() && warnings == self.recovery_shown;
        if !is_known {
            self.recovery = warnings;
        }
    }

    pub fn review(&mut self, review: Arc<Review>, session: ReviewSession, run: &RunProgress) {
        let shell = &mut self.full_screen.shell;
        // After each of a series of edits, the keys in the footer are worth more than this.
        let is_asked_for = self.replanning.reason.is_none() && self.replanning.fixing.is_none();
        let is_worth_saying = |age: &Duration| is_asked_for || *age >= OLD_REFRESH;
        let age = session.refreshed_at.map(|at| at.elapsed());
        if let Some(age) = age.filter(is_worth_saying).map(duration) {
            let key = shell.settings.keymap.label(Action::Refresh);
            shell.notify(format!(
                "Planned on the refresh of {age} ago. {key} refreshes everything again."
            ));
        }
        let reason = self.replanning.reason.take();
        self.replanning.fixed = self.replanning.fixing.take();
        let is_choice = std::mem::take(&mut self.is_adopting_choice) && reason.is_none();
        let earlier = self.review.as_ref().filter(|_| !is_choice);
        self.replanning.outcome =
            earlier.map(|earlier| (reason, Revision::between(earlier.review(), &review)));
        match &mut self.review {
            Some(screen) => screen.replace_plan(review, session),
            None => self.review = Some(ReviewScreen::new(review, session)),
        }
        let mut left = std::mem::take(&mut self.left);
        left.retain(|change| run.has_planned(&change.address));
        if let (Some(screen), Some(address)) = (&mut self.review, self.to_adopt.take()) {
            let id = String::new();
            screen.begin_fix(FixRequest::Adopt { address, id });
            // The comparison would cover the dialog, and the footer must show its keys.
            left.clear();
            shell.clear_notice();
        }
        let recovery = std::mem::take(&mut self.recovery);
        let theme = &shell.settings.theme;
        let warnings = recovery
            .iter()
            .flat_map(|warning| diagnostic_lines(warning, theme));
        if !left.is_empty()
            && let Some(planned) = &run.planned
        {
            let mut lines = live::differences(&left, &planned.changes, theme);
            lines.extend(warnings);
            shell.announce("Compared with what was left", lines);
        } else if !recovery.is_empty() {
            let lines = warnings.collect();
            shell.announce("Left by an earlier run", lines);
        }
        if !recovery.is_empty() {
            self.recovery_shown = recovery;
        }
        self.wait_at(Stage::Review, run);
    }

    /// The engine has stopped, at a result or a failed plan, until somebody decides what is next.
    pub fn await_decision(&mut self, run: &RunProgress) {
        self.wait_at(Stage::Ended, run);
    }

    fn wait_at(&mut self, stage: Stage, run: &RunProgress) {
        self.stage = stage;
        self.quiet_until = None;
        if run.elapsed() >= LONG_WAIT {
            // If the terminal has gone, the next frame finds out.
            _ = self.full_screen.bell();
        }
    }

    /// Answers a request from the review screen, which stays up.
    pub fn answer(&mut self, notice: &str) {
        self.stage = Stage::Review;
        self.is_adopting_choice = false;
        self.full_screen.shell.notify(notice);
    }

    /// Answers a [`Decision::Suspend`].
    pub fn suspend(&mut self) {
        tty::screen::suspend();
    }

    /// Answers a [`Decision::Preview`].
    pub fn show_preview(&mut self, ticket: u64, preview: Preview) {
        if let Some(review) = &mut self.review {
            review.show_preview(ticket, preview);
        }
    }

    /// Answers a [`Decision::Ask`].
    pub fn show_reply(&mut self, ticket: u64, reply: Reply) {
        if let Some(review) = &mut self.review {
            review.show_reply(ticket, reply);
        }
    }

    /// Answers a [`FixDecision::List`].
    pub fn show_fix_menu(&mut self, ticket: u64, menu: FixMenu) {
        if let Some(review) = &mut self.review {
            review.show_fix_menu(ticket, menu);
        }
    }

    /// Answers a [`FixDecision::Preview`], perhaps with each error's summary and detail.
    pub fn show_fix(&mut self, ticket: u64, answer: Result<FixPreview, Vec<(String, String)>>) {
        match &mut self.review {
            Some(review) if self.stage == Stage::Review => review.show_fix(ticket, answer),
            _ => self.fixing_failure.show(ticket, answer),
        }
    }

    /// Says what can be done about the plan that has failed.
    pub fn offer_for_failure(&mut self, fixes: FailureFixes) {
        self.fixing_failure.fixes = fixes;
    }

    /// Takes a fix that was found for the plan with this id.
    pub fn add_offer(&mut self, plan: &str, offer: FixOffer) {
        if let Some(review) = &mut self.review {
            review.add_offer(plan, offer);
        }
    }

    /// Says above the next plan what a fix, or undoing one, has written, or which round it is.
    pub fn tell_of_fix(&mut self, done: String) {
        self.replanning.fixing = Some(done);
    }

    /// Says over the screen why something was not done.
    pub fn tell_of_failure(&mut self, title: &'static str, text: &str) {
        self.replanning.waiting_keys.clear();
        let shell = &mut self.full_screen.shell;
        let text = crate::text::escape(text);
        let line = styled_line(Role::Warning, text, &shell.settings.theme);
        shell.announce(title, vec![line]);
    }

    fn with_screen<T>(
        &mut self,
        run: &RunProgress,
        call: impl FnOnce(&mut FullScreen, &mut dyn Screen) -> T,
    ) -> T {
        if let Some(lock) = &mut self.lock {
            return call(&mut self.full_screen, lock);
        }
        if let Some(review) = &mut self.review {
            review.set_outdated(self.stage != Stage::Review);
        }
        let mut live = self.live.screen(run);
        let (screen, behind): (&mut dyn Screen, _) = match (&mut self.review, self.stage) {
            (Some(review), Stage::Review) => (review, Behind::CurrentPlan),
            (Some(review), Stage::Replanning) => (review, Behind::OutdatedPlan),
            (_, Stage::Ended) if run.apply.is_none() => (&mut live, Behind::FailedPlan),
            _ => (&mut live, Behind::Other),
        };
        let mut screen = WithMessages {
            screen,
            behind,
            replanning: &mut self.replanning,
            run,
        };
        if behind == Behind::FailedPlan {
            let (screen, fixing) = (&mut screen, &mut self.fixing_failure);
            return call(&mut self.full_screen, &mut WithFixes { screen, fixing });
        }
        call(&mut self.full_screen, &mut screen)
    }

    /// The next key that has waited for the plan now under review. It is for [`App::input`].
    pub fn take_waiting_key(&mut self) -> Option<TerminalEvent> {
        let keys = &mut self.replanning.waiting_keys;
        if self
            .review
            .as_ref()
            .is_some_and(ReviewScreen::awaits_consent)
        {
            // They were typed before this plan was seen.
            keys.clear();
        }
        if self.stage != Stage::Review {
            return None;
        }
        keys.pop_front()
            .map(|(key, _)| TerminalEvent::replayed(key))
    }

    /// What the command is asked to do. An error means that the terminal has gone.
    pub fn input(&mut self, event: &TerminalEvent, run: &RunProgress) -> io::Result<Response> {
        if self.has_quit && !acts_after_quitting(event) {
            return Ok(Response::default());
        }
        let is_locked = self.full_screen.shell.locked_since.is_some();
        if self.stage == Stage::Review && is_locked && self.full_screen.suspends(event) {
            return Ok(Response {
                decision: Some(Decision::Suspend),
                interrupt: None,
            });
        }
        self.touched |= event.is_key() && !event.is_suspend_key();
        let request = self.with_screen(run, |full_screen, screen| {
            full_screen.input(event, screen, Some(run))
        })?;
        let is_applying = run.apply.is_some() && run.finished.is_none();
        let is_busy = matches!(self.stage, Stage::Busy | Stage::Replanning);
        let is_interrupt = matches!(request, Some(Request::Interrupt(_)));
        let mut response = Response::default();
        match request {
            None | Some(Request::ShellEffect(_)) => {}
            Some(Request::Interrupt(interrupt)) if is_applying || interrupt == Interrupt::Drain => {
                response.interrupt = Some(interrupt);
            }
            Some(Request::Interrupt(_) | Request::Decision(Decision::Quit)) => {
                response.decision = Some(Decision::Quit);
                // Only a second interrupt may abandon the calls in flight, and quitting is none.
                let is_stopping = self.has_quit || run.stop == Some(Stop::Interrupt);
                if is_busy && (is_interrupt || !is_stopping) {
                    response.interrupt = Some(Interrupt::Cancel);
                }
                self.has_quit = true;
            }
            Some(Request::Decision(Decision::Replan { .. }) | Request::ReplanToAdopt(_))
                if is_busy => {}
            Some(Request::ReplanToAdopt(address)) => {
                self.to_adopt = Some(address);
                self.begin_planning_again();
                response.decision = Some(Decision::Replan { refresh: false });
            }
            Some(Request::Decision(decision)) => {
                // The plan on screen is out of date after these, so no further key may act on it.
                match decision {
                    Decision::Replan { .. } | Decision::AllowDeferral => {
                        self.begin_planning_again()
                    }
                    Decision::ConfirmPreview { .. } => {
                        self.is_adopting_choice = true;
                        self.begin_planning_again();
                    }
                    Decision::Fix(FixDecision::Confirm { .. } | FixDecision::Undo)
                        if self.stage == Stage::Review =>
                    {
                        self.begin_planning_again();
                    }
                    Decision::Approve { .. } => {
                        self.stage = Stage::Busy;
                        self.quiet_until = Some(Instant::now() + QUICK_PLAN);
                    }
                    _ => {}
                }
                response.decision = Some(decision);
            }
        }
        Ok(response)
    }

    /// Draws, and says how soon the screen will be out of date if nothing happens.
    pub fn draw(&mut self, run: &RunProgress) -> io::Result<Option<Duration>> {
        if let Some(wait) = self
            .quiet_until
            .and_then(|at| at.checked_duration_since(Instant::now()))
        {
            return Ok(Some(wait));
        }
        self.with_screen(run, |full_screen, screen| {
            full_screen.draw(screen, Some(run))
        })?;
        Ok(if run.is_under_way() || self.lock.is_some() {
            Some(SPIN)
        } else {
            // Ages are shown in minutes, so that a screen at rest costs nothing.
            self.full_screen
                .shell
                .locked_since
                .map(|since| Duration::from_secs(60 - since.elapsed().as_secs() % 60))
        })
    }
}

/// What follows a quit was meant for the shell, but Ctrl-C must still end a command that is stuck.
fn acts_after_quitting(event: &TerminalEvent) -> bool {
    match &event.event {
        None => true,
        Some(crossterm::event::Event::Key(key)) => Key::from(*key) == Key::INTERRUPT,
        Some(_) => false,
    }
}
