//! The shell on a real terminal.

use std::io;
use std::sync::mpsc;
use std::time::Instant;

use super::terminal::{Terminal, TerminalEvent};
use super::{Decision, Interrupt, Request, Screen, Settings, Shell, ShellEffect};
use crate::progress::RunProgress;
use crate::tty;

pub(super) struct FullScreen {
    pub(super) shell: Shell,
    terminal: Terminal,
}

impl FullScreen {
    pub(super) fn open(
        shell: Shell,
        deliver: impl Fn(TerminalEvent) + Send + 'static,
    ) -> io::Result<Self> {
        Ok(Self {
            terminal: Terminal::open(shell.settings.mouse, Box::new(deliver))?,
            shell,
        })
    }

    pub(super) fn draw(
        &mut self,
        screen: &mut dyn Screen,
        run: Option<&RunProgress>,
    ) -> io::Result<()> {
        self.terminal.bracket_pastes(screen.takes_paste())?;
        self.terminal
            .draw(|frame| self.shell.draw(frame, screen, run, Instant::now()))
    }

    pub(super) fn bell(&mut self) -> io::Result<()> {
        if self.shell.settings.silent {
            return Ok(());
        }
        self.terminal.bell()
    }

    /// Whether the event is Ctrl-Z, and the user has given that key no other meaning.
    pub(super) fn suspends(&self, turn: &TerminalEvent) -> bool {
        let key = turn.event.as_ref().and_then(|event| event.as_key_event());
        let action = key.and_then(|key| self.shell.settings.keymap.action(key));
        action.is_none() && turn.is_suspend_key()
    }

    /// Passes on what the screen asks for, unless it needs only the terminal.
    /// An error means that the terminal has gone.
    pub(super) fn input(
        &mut self,
        turn: &TerminalEvent,
        screen: &mut dyn Screen,
        run: Option<&RunProgress>,
    ) -> io::Result<Option<Request>> {
        let event = turn.event.as_ref().ok_or(io::ErrorKind::UnexpectedEof)?;
        let keymap = &self.shell.settings.keymap;
        let action = event.as_key_event().and_then(|key| keymap.action(key));
        if self.suspends(turn) {
            tty::screen::suspend();
            return Ok(None);
        }
        let may_open_approval = action == Some(super::Action::Approve) && !screen.is_typing();
        let request = self.shell.input(event, screen, Instant::now());
        if may_open_approval && screen.is_typing() {
            // The input is emptied just before the dialog is drawn, so no answer to it is lost.
            self.terminal.drop_typeahead(turn)?;
            self.draw(screen, run)?;
        }
        match request {
            Some(Request::ShellEffect(ShellEffect::Copy(text))) => {
                self.terminal.copy(&text)?;
                self.shell
                    .notify("Sent to the clipboard, if this terminal allows that.");
            }
            Some(Request::ShellEffect(ShellEffect::Edit { file, line })) => {
                let editor = self.shell.settings.editor.as_deref().unwrap_or("vi");
                let dir = &self.shell.settings.dir;
                if let Err(error) = self.terminal.edit(editor, dir, &file, line, turn) {
                    self.shell
                        .notify(format!("The editor {editor:?} failed: {error}"));
                }
                return Ok(Some(Decision::CheckFiles.into()));
            }
            request => return Ok(request),
        }
        Ok(None)
    }
}

/// Shows a screen that has no run behind it, until it is left.
pub fn show(screen: &mut dyn Screen, settings: &Settings, title: &str) -> io::Result<()> {
    let (sender, events) = mpsc::channel();
    let shell = Shell::new(settings.clone(), title);
    let mut app = FullScreen::open(shell, move |event| _ = sender.send(event))?;
    app.draw(screen, None)?;
    for event in events {
        match app.input(&event, screen, None)? {
            Some(Request::Decision(Decision::Quit) | Request::Interrupt(Interrupt::Cancel)) => {
                // The reader must not take another key once its turn is over.
                drop(app);
                break;
            }
            None | Some(Request::Decision(Decision::CheckFiles)) => {}
            Some(_) => app.shell.notify("That needs a plan made here and now."),
        }
        app.draw(screen, None)?;
    }
    Ok(())
}
