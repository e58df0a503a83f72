//! Every output of one command, fed the same events: plain lines, the JSON log and the full screen.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use planwalk_engine as engine;
use planwalk_engine::plan::Plan;
use planwalk_lang::config::LANGUAGE_VERSION;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::Environment;
use planwalk_remote::backend::StateSession;
use planwalk_ui::app::{App, Capabilities, Decision, Interrupt, Response, Settings, TerminalEvent};
use planwalk_ui::progress::{Event, RunProgress, Timed};
use planwalk_ui::render::Layout;
use planwalk_ui::render::live::{
    JsonLog, Lines, LogScope, Plain, PlainOptions, TerraformLines, summary,
};
use planwalk_ui::render::markdown::Account;

use super::timing_files::TimingFiles;
use crate::cli::failpoint::failpoint;
use crate::cli::flags::OutputFlags;
use crate::cli::history::Recording;
use crate::cli::project::Project;
use crate::cli::term::{self, MarkdownFile, Terminal};
use crate::report::{self, events::Translator};

const BUFFER: usize = 1 << 16;
/// How often lines are considered for steps that are still running.
const TICK: Duration = Duration::from_secs(1);

/// A standard stream, whose failures are reported when the command ends.
struct Stream(fn(&[u8]));

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

const STDOUT: Stream = Stream(|bytes| term::print(bytes));
const STDERR: Stream = Stream(|bytes| term::eprint(bytes));

fn plain_lines(out: Stream, options: PlainOptions) -> Box<dyn Lines + Send> {
    let out = BufWriter::with_capacity(BUFFER, out);
    match options.layout {
        Layout::Review => Box::new(Plain::new(out, STDERR, options)),
        Layout::Terraform => Box::new(TerraformLines::new(out, STDERR, options)),
    }
}

/// What waits for the scrollback while the full screen is up.
enum Held {
    Text(String),
    Event(Timed),
}

struct FullScreen {
    app: App,
    on_response: Box<dyn Fn(Response) + Send>,
    held: Vec<Held>,
    /// How much of `held` is about applies. The rest is about a plan, which a new one outdates.
    settled: usize,
}

pub(crate) struct Outputs {
    pub run: RunProgress,
    pub options: PlainOptions,
    /// More events were waiting when the last batch ended.
    pub is_behind: bool,
    pub(super) markdown: MarkdownFile,
    /// The history's entry for the apply that is under way.
    pub(super) recording: Option<Recording>,
    translator: Translator,
    scope: LogScope,
    plain: Option<Box<dyn Lines + Send>>,
    json: Option<JsonLog<BufWriter<Box<dyn Write + Send>>>>,
    screen: Option<FullScreen>,
    /// The states that an apply is writing to, by the numbers of their roots.
    pub(super) sessions: BTreeMap<usize, StateSession>,
    timing_files: TimingFiles,
    environment: Environment,
    /// When watching a log: the time of its last message, and when that was read.
    log_clock: Option<(SystemTime, Instant)>,
    failure: Option<Diagnostic>,
}

impl Outputs {
    /// Does what can fail, and leaves the rest for the outputs' own thread.
    pub(super) fn prepare(
        terminal: &Terminal,
        project: &Project,
        flags: &OutputFlags,
    ) -> Result<impl FnOnce() -> Self + Send + use<>, Diagnostic> {
        let json: Option<Box<dyn Write + Send>> = match &flags.json_into {
            _ if flags.json => Some(Box::new(STDOUT)),
            Some(path) => Some(Box::new(
                File::create(terminal.environment.path(path)).map_err(|error| {
                    Diagnostic::error("Cannot write the JSON log")
                        .detail(format!("{}: {error}", path.display()))
                })?,
            )),
            None => None,
        };
        let options = PlainOptions {
            layout: terminal.layout(),
            colour: terminal.stdout_colour(),
            error_colour: terminal.stderr_colour(),
            verbose: flags.verbose,
            compact_warnings: terminal.display.compact_warnings,
            every_warning: flags.verbose || !terminal.display.consolidate_warnings,
            consolidate_errors: terminal.display.consolidate_errors,
            concise: terminal.display.concise,
            show_sensitive: flags.show_sensitive,
        };
        let plain = (!flags.json).then(|| plain_lines(STDOUT, options));
        let markdown = terminal.markdown.clone();
        let timing_files = TimingFiles::of(terminal, project);
        let environment = terminal.environment.clone();
        Ok(move || {
            let mut outputs = Self {
                run: RunProgress::new(timing_files.read(), SystemTime::now()),
                options,
                is_behind: false,
                markdown,
                recording: None,
                translator: Translator::default(),
                scope: LogScope::Everything,
                plain,
                json: json.map(|out| JsonLog::new(BufWriter::with_capacity(BUFFER, out))),
                screen: None,
                sessions: BTreeMap::new(),
                timing_files,
                environment,
                log_clock: None,
                failure: None,
            };
            outputs.json(|json, _| {
                json.version(env!("CARGO_PKG_VERSION"), &LANGUAGE_VERSION.to_string())
            });
            outputs
        })
    }

    /// Shows an event from a log, which has its own clock and may be watched more than once.
    pub(crate) fn replay(&mut self, timed: Timed) {
        self.log_clock = Some((timed.at, Instant::now()));
        self.timing_files = TimingFiles::default();
        self.event(timed);
    }

    /// For a command whose standard output is data. It must come before the first event.
    pub(crate) fn keep_off_stdout(&mut self) {
        self.options.colour = self.options.error_colour;
        self.plain = Some(plain_lines(STDERR, self.options));
    }

    pub(crate) fn limit(&mut self, scope: LogScope) {
        self.scope = scope;
        if let Some(plain) = &mut self.plain {
            plain.limit(scope);
        }
        if let Some(json) = &mut self.json {
            json.scope = scope;
        }
    }

    /// Terraform's `refresh` prints neither a plan nor what it has applied.
    pub(super) fn tells_of_changes(&self) -> bool {
        self.scope != LogScope::Refresh || self.options.layout == Layout::Review
    }

    pub(super) fn will_apply(
        &mut self,
        plan: Arc<Plan>,
        parallelism: usize,
        session: StateSession,
    ) {
        self.translator.will_apply(plan, parallelism);
        self.sessions = BTreeMap::from([(0, session)]);
    }

    pub(super) fn engine(&mut self, event: engine::Event) {
        if let Some(event) = self.translator.translate(event) {
            self.event(event);
        }
    }

    pub(super) fn diagnostics(&mut self, diagnostics: Diagnostics) {
        for diagnostic in diagnostics {
            if let Some(event) = self.translator.diagnostic(diagnostic) {
                self.event(event.into());
            }
        }
    }

    pub(super) fn event(&mut self, timed: Timed) {
        match &timed.event {
            Event::Planning => self.markdown.start_over(),
            Event::NextRound => self.markdown.keep_round(),
            Event::Diagnostic(diagnostic) => self.markdown.add_diagnostic(diagnostic),
            Event::Applying(_) => self.markdown.save(),
            _ => {}
        }
        self.json(|json, run| json.event(&timed, run));
        self.plain(|plain, run| plain.event(&timed, run));
        if let Some(screen) = &mut self.screen {
            screen.app.event(&timed, &self.run);
            match timed.event {
                Event::Planning => screen.held.truncate(screen.settled),
                Event::Diagnostic(_) => screen.held.push(Held::Event(timed.clone())),
                _ => {}
            }
        }
        if matches!(timed.event, Event::Planning) {
            self.translator = Translator::default();
        }
        let ends_apply = matches!(timed.event, Event::Applied(_));
        self.run.fold(timed);
        if ends_apply {
            self.sessions.clear();
            if let Some(Err(warning)) = self.recording.take().map(|it| it.finish(&self.run)) {
                self.diagnostics(warning.into());
                self.flush();
            }
            self.markdown.set_account(|| Account::of(&self.run));
            self.json(|json, run| json.applied(run));
            self.print_result();
            self.save_timings();
            if let Some(screen) = &mut self.screen {
                screen.settled = screen.held.len();
                self.markdown.save();
            }
        }
    }

    /// Follows an apply that has left something for a further round.
    pub(super) fn tell_of_round(&mut self) {
        let line = summary::next_round_line(&self.run);
        self.print_for_good(format!("\n{line}\n\n"));
        self.event(Event::NextRound.into());
    }

    fn print_result(&mut self) {
        let Some((result, _)) = &self.run.finished else {
            return;
        };
        let mut text = String::new();
        if self.tells_of_changes() || !result.succeeded {
            text += &summary::text(&self.run, self.options);
        }
        if result.succeeded && !result.destroy {
            text += &report::outputs::after_apply(&result.outputs, self.options.show_sensitive);
        }
        if self.options.layout == Layout::Review
            && let Some(partial) = summary::partial_line(&self.run)
        {
            text += &format!("\n{partial}\n");
        }
        if let Some(deferred) = summary::deferred_line(&self.run) {
            text += &format!("\n{deferred}\n");
        }
        self.print(text);
    }

    pub(crate) fn print(&mut self, text: String) {
        self.plain(|plain, _| plain.text(&text));
        if let Some(screen) = &mut self.screen {
            screen.held.push(Held::Text(text));
        }
    }

    /// One line, for people and for the JSON log.
    pub(super) fn say(&mut self, line: &str) {
        self.json(|json, _| json.log(format_args!("{line}")));
        self.print(format!("{line}\n"));
    }

    /// Like [`Self::print`], for what a new plan does not outdate.
    pub(super) fn print_for_good(&mut self, text: String) {
        self.plain(|plain, _| plain.text(&text));
        if let Some(screen) = &mut self.screen {
            screen.held.insert(screen.settled, Held::Text(text));
            screen.settled += 1;
        }
    }

    /// Writes out what is held, so that a question or a last word can follow it.
    pub(crate) fn flush(&mut self) {
        self.plain(|plain, _| plain.release().and(plain.flush()));
        self.json(|json, _| json.flush());
    }

    pub(super) fn app(&mut self) -> Option<(&mut App, &RunProgress)> {
        Some((&mut self.screen.as_mut()?.app, &self.run))
    }

    pub(super) fn was_key_pressed(&self) -> bool {
        self.screen
            .as_ref()
            .is_some_and(|screen| screen.app.was_touched())
    }

    pub(super) fn open_screen(
        &mut self,
        settings: Settings,
        title: String,
        capabilities: Capabilities,
        deliver: impl Fn(TerminalEvent) + Send + 'static,
        on_response: Box<dyn Fn(Response) + Send>,
    ) -> bool {
        self.flush();
        let app = App::open(settings, title, capabilities, deliver).ok();
        self.screen = app.map(|app| FullScreen {
            app,
            on_response,
            held: Vec::new(),
            settled: 0,
        });
        self.run.keeps_log = self.screen.is_some();
        self.screen.is_some()
    }

    pub(super) fn input(&mut self, event: TerminalEvent) {
        let Some(screen) = &mut self.screen else {
            return;
        };
        failpoint(&self.environment, "outputs");
        match screen.app.input(&event, &self.run) {
            Ok(response) if response == Response::default() => {}
            Ok(response) => (screen.on_response)(response),
            Err(_) => self.lose_terminal(),
        }
    }

    /// With nobody left to watch or answer, the run ends as after a hang-up.
    fn lose_terminal(&mut self) {
        if let Some(screen) = &self.screen {
            (screen.on_response)(Response {
                decision: Some(Decision::Quit),
                interrupt: Some(Interrupt::Drain),
            });
        }
        self.close_screen();
    }

    /// Gives the terminal back, prints what the screen held, and goes on in plain lines.
    pub(crate) fn close_screen(&mut self) {
        let Some(FullScreen { app, held, .. }) = self.screen.take() else {
            return;
        };
        drop(app);
        for item in held {
            self.plain(|plain, run| match &item {
                Held::Text(text) => plain.release().and(plain.text(text)),
                Held::Event(event) => plain.event(event, run),
            });
        }
    }

    /// Brings every output up to date, and says how long that will hold if nothing happens.
    pub(super) fn refresh(&mut self) -> Option<Duration> {
        if !self.is_behind {
            self.run.tick(
                self.log_clock
                    .map_or_else(SystemTime::now, |(at, seen)| at + seen.elapsed()),
            );
            self.plain(|plain, run| plain.tick(run));
            self.json(|json, run| json.tick(run));
        }
        self.plain(|plain, _| plain.flush());
        self.json(|json, _| json.flush());
        let Some(screen) = &mut self.screen else {
            return if self.run.is_under_way() {
                Some(TICK)
            } else {
                None
            };
        };
        let statuses = self.sessions.values().filter_map(StateSession::save_status);
        // Of several states, the one that is furthest behind speaks for all.
        if let Some(status) = statuses.min_by_key(|it| (it.records_since == 0, it.last_snapshot)) {
            self.run.last_snapshot = status.last_snapshot.map(|at| self.run.now - at.elapsed());
            self.run.records_since_snapshot = status.records_since as usize;
        }
        screen.app.draw(&self.run).unwrap_or_else(|_| {
            self.lose_terminal();
            Some(TICK)
        })
    }

    pub(super) fn close(&mut self) -> Result<(), Diagnostic> {
        self.close_screen();
        self.flush();
        self.save_timings();
        self.failure.take().map_or(Ok(()), Err)
    }

    fn save_timings(&mut self) {
        if self.run.estimator.learn() {
            self.timing_files.write(&self.run.estimator);
        }
    }

    fn plain(&mut self, write: impl FnOnce(&mut dyn Lines, &RunProgress) -> io::Result<()>) {
        if let Some(plain) = &mut self.plain
            && self.screen.is_none()
        {
            // A `Stream` never fails.
            _ = write(plain.as_mut(), &self.run);
        }
    }

    fn json(
        &mut self,
        write: impl FnOnce(
            &mut JsonLog<BufWriter<Box<dyn Write + Send>>>,
            &RunProgress,
        ) -> io::Result<()>,
    ) {
        if let Some(Err(error)) = self.json.as_mut().map(|json| write(json, &self.run)) {
            self.json = None;
            self.failure =
                Some(Diagnostic::error("Cannot write the JSON log").detail(error.to_string()));
        }
    }
}

impl Drop for Outputs {
    /// After a panic here, the command must not wait for a key that can never come.
    fn drop(&mut self) {
        if let Some(screen) = &self.screen {
            (screen.on_response)(Response {
                decision: Some(Decision::Quit),
                interrupt: None,
            });
        }
    }
}
