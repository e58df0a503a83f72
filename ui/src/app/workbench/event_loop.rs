//! The browser on a real terminal, with a command behind it.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::host::{Host, Snapshot, Task};
use super::screen::StateBrowser;
use crate::app::full_screen::FullScreen;
use crate::app::{Decision, Interrupt, Request, Settings, Shell};

/// How often the command is asked for its answer, and the spinner drawn, while a task is under way.
const TICK: Duration = Duration::from_millis(40);

/// Shows the workbench until it is left. After an error, a write may still be under way.
pub fn show_workbench(
    snapshot: Snapshot,
    host: &mut dyn Host,
    settings: &Settings,
) -> io::Result<()> {
    let mut browser = StateBrowser::new(snapshot);
    let (sender, events) = mpsc::channel();
    let shell = Shell::new(settings.clone(), "");
    let mut app = FullScreen::open(shell, move |event| _ = sender.send(event))?;
    let mut turn = None;
    loop {
        let snapshot = &browser.snapshot;
        app.shell.title.clone_from(&snapshot.title);
        app.shell.destination = Some(snapshot.destination.clone());
        app.shell.is_protected = snapshot.is_protected;
        app.draw(&mut browser, None)?;
        // The next key is read once this one has been drawn.
        drop(turn.take());
        let patience = if browser.expects_answer() {
            TICK
        } else {
            Duration::MAX
        };
        turn = match events.recv_timeout(patience) {
            Ok(event) => Some(event),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        };
        if let Some(event) = &turn {
            match app.input(event, &mut browser, None)? {
                Some(Request::Interrupt(Interrupt::Cancel)) if browser.is_writing() => {
                    host.interrupt();
                }
                Some(Request::Decision(Decision::Quit) | Request::Interrupt(Interrupt::Cancel)) => {
                    // The reader must not take another key once its turn is over.
                    drop(app);
                    return Ok(());
                }
                Some(Request::Decision(Decision::CheckFiles)) => browser.start(Task::FindSources),
                _ => {}
            }
        }
        if let Some(task) = browser.take_task() {
            host.start(task);
        }
        while let Some(answer) = host.next_answer() {
            if browser.is_writing() {
                app.shell.clear_notice();
            }
            browser.answer(answer);
        }
    }
}
