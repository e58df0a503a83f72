//! The real terminal: entering it, reading from it, and giving it back whatever happens.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::panic::catch_unwind;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{self, DisableMouseCapture, EnableMouseCapture};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;

use super::panics;

/// Whether the alternate screen is ours. The thread that handles a signal must be able to end that.
static ENTERED: AtomicBool = AtomicBool::new(false);

/// How long the reader may go without noticing that the terminal was given back.
const POLL_TIMEOUT: Duration = Duration::from_secs(2);

/// A key, click or resize. Nothing more is read until this is dropped, so whoever holds it
/// has the keyboard: to lend to an editor, or to empty.
pub struct TerminalEvent {
    /// `None` once the terminal has gone.
    pub(super) event: Option<event::Event>,
    _turn: mpsc::Sender<()>,
}

impl TerminalEvent {
    pub(super) fn is_key(&self) -> bool {
        self.event.as_ref().is_some_and(event::Event::is_key)
    }
}

/// Whether there is a terminal to read keys from, of a size to draw in.
pub fn is_usable() -> bool {
    let (columns, rows) = super::shell::MINIMUM_SIZE;
    terminal::window_size().is_ok_and(|size| size.columns >= columns && size.rows >= rows)
}

/// Standard output while the screen is ours, and nothing after that.
struct ScreenWriter(BufWriter<io::Stdout>);

impl Write for ScreenWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !ENTERED.load(Ordering::SeqCst) {
            return Ok(bytes.len());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        if !ENTERED.load(Ordering::SeqCst) {
            return Ok(());
        }
        self.0.flush()
    }
}

pub(super) struct Terminal {
    inner: ratatui::Terminal<CrosstermBackend<ScreenWriter>>,
    mouse: bool,
    closed: Arc<AtomicBool>,
}

fn enter(mouse: bool) -> io::Result<()> {
    terminal::enable_raw_mode()?;
    panics::hold_messages();
    ENTERED.store(true, Ordering::SeqCst);
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        terminal::Clear(terminal::ClearType::All)
    )?;
    if mouse {
        execute!(io::stdout(), EnableMouseCapture)?;
    }
    Ok(())
}

/// Gives the terminal back. It does nothing if that was done, and cannot fail usefully.
pub fn restore() {
    if ENTERED.swap(false, Ordering::SeqCst) {
        _ = terminal::disable_raw_mode();
        _ = execute!(
            io::stdout(),
            DisableMouseCapture,
            LeaveAlternateScreen,
            cursor::Show
        );
        panics::release_messages();
    }
}

fn ratatui_terminal() -> io::Result<ratatui::Terminal<CrosstermBackend<ScreenWriter>>> {
    let screen = ScreenWriter(BufWriter::with_capacity(1 << 16, io::stdout()));
    ratatui::Terminal::new(CrosstermBackend::new(screen))
}

impl Terminal {
    pub(super) fn open(
        mouse: bool,
        deliver: Box<dyn Fn(TerminalEvent) + Send>,
    ) -> io::Result<Self> {
        let closed = Arc::new(AtomicBool::new(false));
        let terminal = Self {
            inner: ratatui_terminal()?,
            mouse,
            closed: closed.clone(),
        };
        enter(mouse)?;
        std::thread::Builder::new()
            .name("keyboard".into())
            .spawn(move || read(&closed, &deliver))?;
        Ok(terminal)
    }

    pub(super) fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.inner.draw(draw).map(drop)
    }

    pub(super) fn bell(&mut self) -> io::Result<()> {
        self.inner.backend_mut().write_all(b"\x07")
    }

    pub(super) fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(
            self.inner.backend_mut(),
            CopyToClipboard::to_clipboard_from(text)
        )
    }

    /// Throws away whatever has been typed and not yet read.
    pub(super) fn drop_typeahead(&mut self, _turn: &TerminalEvent) -> io::Result<()> {
        // With no timeout at all, crossterm does not look at the terminal.
        while event::poll(Duration::from_millis(1))? {
            event::read()?;
        }
        Ok(())
    }

    /// Lends the terminal to the user's editor, and waits for it.
    pub(super) fn edit(
        &mut self,
        editor: &str,
        dir: &Path,
        file: &Path,
        line: usize,
        _turn: &TerminalEvent,
    ) -> io::Result<()> {
        let mut command = editor_command(editor, file, line)
            .ok_or_else(|| io::Error::other("it is not a command line"))?;
        command
            .current_dir(Path::new(".").join(dir))
            .stdin(File::open("/dev/tty")?);
        restore();
        let status = command.status();
        // A new terminal remembers nothing of the last frame, so the next is drawn whole.
        self.inner = ratatui_terminal()?;
        enter(self.mouse)?;
        match status? {
            status if status.success() => Ok(()),
            status => Err(io::Error::other(status.to_string())),
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::SeqCst);
        restore();
    }
}

fn read(closed: &AtomicBool, deliver: &dyn Fn(TerminalEvent)) {
    while !closed.load(Ordering::SeqCst) {
        // If this thread died in silence, the command would wait for a key for ever.
        let event = match catch_unwind(next_event) {
            Ok(Ok(None)) => continue,
            Ok(Ok(Some(event))) => Some(event),
            Ok(Err(_)) | Err(_) => None,
        };
        let gone = event.is_none();
        let (turn, turn_over) = mpsc::channel();
        deliver(TerminalEvent { event, _turn: turn });
        _ = turn_over.recv();
        if gone {
            return;
        }
    }
}

/// `None` if nothing happens for a while. An error means that the terminal has gone.
fn next_event() -> io::Result<Option<event::Event>> {
    if event::poll(POLL_TIMEOUT)? {
        return event::read().map(Some);
    }
    terminal::window_size().map(|_| None)
}

fn editor_command(editor: &str, file: &Path, line: usize) -> Option<Command> {
    let words = shlex::split(editor)?;
    let (program, arguments) = words.split_first()?;
    let mut command = Command::new(program);
    command.args(arguments);
    // Joined to `.`, a name that starts with `-` or `+` cannot be taken for an option.
    let file = Path::new(".").join(file);
    let at_line = format!("{}:{line}", file.display());
    match Path::new(program).file_name()?.to_str()? {
        "code" | "codium" | "cursor" => command.arg("--goto").arg(at_line),
        "hx" | "subl" | "zed" => command.arg(at_line),
        _ => command.arg(format!("+{line}")).arg(file),
    };
    Some(command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_editor_gets_the_line_in_its_own_way_and_the_name_as_one_word() {
        let arguments = |editor| {
            let command = editor_command(editor, Path::new("-a b.tf"), 7).unwrap();
            command
                .get_args()
                .map(|word| word.to_str().unwrap().to_owned())
                .collect::<Vec<_>>()
        };
        assert_eq!(arguments("vim"), ["+7", "./-a b.tf"]);
        assert_eq!(
            arguments("'/my apps/code' -w"),
            ["-w", "--goto", "./-a b.tf:7"]
        );
    }
}
