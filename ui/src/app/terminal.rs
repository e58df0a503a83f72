//! The real terminal: drawing on it, and reading from it.

use std::fs::File;
use std::io::{self, Write};
use std::panic::catch_unwind;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{self, KeyCode, KeyModifiers};
use crossterm::{execute, terminal};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;

use super::panics;
use crate::tty::{Keyboard, screen};

/// A key, click or resize. Nothing more is read until this is dropped, so whoever holds it
/// has the keyboard: to lend to an editor, or to empty.
pub struct TerminalEvent {
    /// `None` once the terminal has gone.
    pub(super) event: Option<event::Event>,
    _turn: mpsc::Sender<()>,
}

impl TerminalEvent {
    /// A key that was typed earlier, and kept until it could be acted on.
    pub(super) fn replayed(key: event::KeyEvent) -> Self {
        Self {
            event: Some(event::Event::Key(key)),
            _turn: mpsc::channel().0,
        }
    }

    pub fn is_key(&self) -> bool {
        self.event.as_ref().is_some_and(event::Event::is_key)
    }

    /// In raw mode the terminal sends no signal for Ctrl-Z.
    pub(super) fn is_suspend_key(&self) -> bool {
        matches!(
            self.event,
            Some(event::Event::Key(key))
                if key.code == KeyCode::Char('z') && key.modifiers == KeyModifiers::CONTROL
        )
    }
}

/// Whether there is a terminal to read keys from, of a size to draw in.
pub fn is_usable() -> bool {
    let (columns, rows) = super::shell::MINIMUM_SIZE;
    terminal::window_size().is_ok_and(|size| size.columns >= columns && size.rows >= rows)
}

/// Standard output during one visit to the screen, and nothing after that.
struct ScreenWriter {
    visit: u64,
    buffer: Vec<u8>,
}

impl Write for ScreenWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.buffer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.buffer.is_empty() {
            return Ok(());
        }
        screen::write(self.visit, &std::mem::take(&mut self.buffer))
    }
}

/// What has been drawn during one visit to the screen.
struct Canvas {
    visit: u64,
    inner: ratatui::Terminal<CrosstermBackend<ScreenWriter>>,
    area: Rect,
    brackets_pastes: bool,
}

impl Canvas {
    fn new(visit: u64) -> io::Result<Self> {
        let writer = ScreenWriter {
            visit,
            buffer: Vec::new(),
        };
        Ok(Self {
            visit,
            inner: ratatui::Terminal::new(CrosstermBackend::new(writer))?,
            area: Rect::ZERO,
            brackets_pastes: false,
        })
    }

    /// Keeps the cursor on the last row, where a provider's program may put a question.
    fn park_cursor(&mut self) -> io::Result<()> {
        self.inner.autoresize()?;
        let area = self.inner.get_frame().area();
        if area == std::mem::replace(&mut self.area, area) {
            return Ok(());
        }
        screen::park_cursor(self.visit, area.height)
    }
}

pub(super) struct Terminal {
    canvas: Canvas,
    closed: Arc<AtomicBool>,
}

/// Gives the terminal back. It does nothing if that was done, and cannot fail usefully.
pub fn restore() {
    screen::close();
    panics::release_messages();
}

impl Terminal {
    pub(super) fn open(
        mouse: bool,
        deliver: Box<dyn Fn(TerminalEvent) + Send>,
    ) -> io::Result<Self> {
        let closed = Arc::new(AtomicBool::new(false));
        let mut terminal = Self {
            canvas: Canvas::new(0)?,
            closed: closed.clone(),
        };
        panics::hold_messages();
        screen::open(mouse)?;
        terminal.canvas()?;
        std::thread::Builder::new()
            .name("keyboard".into())
            .spawn(move || read(&closed, &deliver))?;
        Ok(terminal)
    }

    /// `None` while the screen is not shown.
    fn canvas(&mut self) -> io::Result<Option<&mut Canvas>> {
        let Some(visit) = screen::visit() else {
            return Ok(None);
        };
        if visit != self.canvas.visit {
            // A new canvas remembers nothing of the last frame, so the next is drawn whole.
            self.canvas = Canvas::new(visit)?;
        }
        self.canvas.park_cursor()?;
        Ok(Some(&mut self.canvas))
    }

    pub(super) fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        match self.canvas()? {
            Some(canvas) => canvas.inner.draw(draw).map(drop),
            None => Ok(()),
        }
    }

    /// Says whether the terminal is to send a paste as one event. Leaving the screen ends that.
    pub(super) fn bracket_pastes(&mut self, is_wanted: bool) -> io::Result<()> {
        let Some(canvas) = self.canvas()? else {
            return Ok(());
        };
        let was_wanted = std::mem::replace(&mut canvas.brackets_pastes, is_wanted);
        match (was_wanted, is_wanted) {
            (false, true) => execute!(canvas.inner.backend_mut(), event::EnableBracketedPaste),
            (true, false) => execute!(canvas.inner.backend_mut(), event::DisableBracketedPaste),
            _ => Ok(()),
        }
    }

    pub(super) fn bell(&mut self) -> io::Result<()> {
        self.canvas.inner.backend_mut().write_all(b"\x07")
    }

    pub(super) fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(
            self.canvas.inner.backend_mut(),
            CopyToClipboard::to_clipboard_from(text)
        )
    }

    /// Throws away whatever has been typed and not yet read.
    pub(super) fn drop_typeahead(&mut self, _turn: &TerminalEvent) -> io::Result<()> {
        let _keyboard = Keyboard::take();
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
        let _keyboard = screen::step_aside();
        match command.status()? {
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
        let event = match catch_unwind(screen::next_event) {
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
