//! The home screen on a real terminal.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::time::Duration;

use super::{Answer, HomeChoice, HomeScreen};
use crate::app::full_screen::FullScreen;
use crate::app::{Decision, Interrupt, Request, Shell};

/// How often answers are taken, and the spinner drawn, while roots are being checked.
const TICK: Duration = Duration::from_millis(80);
/// After that, only the age of each last apply changes.
const IDLE_TICK: Duration = Duration::from_secs(30);

/// Shows the screen until something is chosen. `notice` is in the footer until the first key.
pub fn show_home(
    screen: &mut HomeScreen,
    mut shell: Shell,
    notice: Option<String>,
    answers: &Receiver<(usize, Answer)>,
) -> io::Result<HomeChoice> {
    if let Some(notice) = notice {
        shell.notify(notice);
    }
    let (sender, events) = mpsc::channel();
    let mut app = FullScreen::open(shell, move |event| _ = sender.send(event))?;
    let mut turn = None;
    loop {
        take_answers(screen, answers);
        app.draw(screen, None)?;
        // The next key is read once this one has been drawn.
        drop(turn.take());
        turn = match events.recv_timeout(if screen.is_checking() {
            TICK
        } else {
            IDLE_TICK
        }) {
            Ok(event) => Some(event),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => return Ok(HomeChoice::Quit),
        };
        if let Some(event) = &turn
            && let Some(Request::Decision(Decision::Quit) | Request::Interrupt(Interrupt::Cancel)) =
                app.input(event, screen, None)?
        {
            // The reader must not take another key once its turn is over.
            drop(app);
            return Ok(screen.take_choice());
        }
    }
}

fn take_answers(screen: &mut HomeScreen, answers: &Receiver<(usize, Answer)>) {
    let mut taken = Vec::new();
    let end = loop {
        match answers.try_recv() {
            Ok(answer) => taken.push(answer),
            Err(end) => break end,
        }
    };
    screen.answer(taken);
    if end == TryRecvError::Disconnected && screen.is_checking() {
        screen.give_up();
    }
}
