//! Questions on standard input, which need not be a terminal.

use std::io::{self, IsTerminal, Read};

use planwalk_ui::render::terraform::prompts;
use planwalk_ui::tty::{Keyboard, Prompt};

use super::signals;
use super::streams::print;

/// Prints `question` and reads one line, without its line break. `None` at the end of the input.
pub(crate) fn ask(question: &str) -> Option<String> {
    let _keyboard = Keyboard::take();
    print(question);
    let answer = read_line();
    if answer.is_none() || !io::stdin().is_terminal() {
        print("\n");
    }
    answer
}

/// Asks a question of our own, to which an empty line says yes.
pub(crate) fn agree(question: &str) -> bool {
    let answer = ask(&format!("{question} [Y/n] "));
    answer.is_some_and(|answer| matches!(answer.trim().to_lowercase().as_str(), "" | "y" | "yes"))
}

/// Whether the answer is exactly `yes`, or `None` if there is no answer at all.
pub(crate) fn confirm(headline: &str, explanation: &str) -> Option<bool> {
    let answer = ask(&prompts::confirmation(headline, explanation))?;
    Some(answer.trim() == "yes")
}

/// Like [`ask`], but a terminal does not show what is typed.
pub(crate) fn ask_secret(question: &str) -> Option<String> {
    if !io::stdin().is_terminal() {
        return ask(question);
    }
    // The default effect of a signal would leave the echo off.
    signals::listen().ok()?;
    let (_prompt, interrupt_key) = Prompt::hidden()?;
    print(question);
    let mut line = Vec::new();
    let mut bytes = io::stdin().lock().bytes();
    let ended = loop {
        match bytes.next() {
            Some(Ok(b'\n')) => break true,
            Some(Ok(byte)) if byte != interrupt_key => line.push(byte),
            _ => break false,
        }
    };
    print("\n");
    if !ended {
        return None;
    }
    String::from_utf8(line).ok()
}

fn read_line() -> Option<String> {
    let mut line = String::new();
    let length = io::stdin().read_line(&mut line).ok()?;
    if length == 0 {
        return None;
    }
    Some(line.trim_end_matches(['\r', '\n']).to_owned())
}
