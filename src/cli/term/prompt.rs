//! Questions on standard input, which need not be a terminal.

use std::io::{self, IsTerminal, Read};

use super::streams::print;

/// Prints `question` and reads one line, without its line break. `None` at the end of the input.
pub(crate) fn ask(question: &str) -> Option<String> {
    print(question);
    let answer = read_line();
    if answer.is_none() || !io::stdin().is_terminal() {
        print("\n");
    }
    answer
}

/// Whether the answer is exactly `yes`, or `None` if there is no answer at all.
pub(crate) fn confirm(question: &str) -> Option<bool> {
    let answer = ask(&format!("{question}\n  Only 'yes' goes ahead: "))?;
    Some(answer.trim() == "yes")
}

/// Like [`ask`], but a terminal does not show what is typed.
pub(crate) fn ask_secret(question: &str) -> Option<String> {
    let Some(hidden) = HiddenInput::start() else {
        return ask(question);
    };
    print(question);
    let mut line = Vec::new();
    let mut bytes = io::stdin().lock().bytes();
    let ended = loop {
        match bytes.next() {
            Some(Ok(b'\n')) => break true,
            Some(Ok(byte)) if byte != hidden.0.c_cc[libc::VINTR] => line.push(byte),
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

/// Holds the terminal's settings from before its echo was switched off.
struct HiddenInput(libc::termios);

impl HiddenInput {
    /// `None` where standard input is no terminal.
    fn start() -> Option<Self> {
        // SAFETY: termios is plain data, and both calls only use the struct that they are given.
        unsafe {
            let mut settings: libc::termios = std::mem::zeroed();
            if libc::tcgetattr(libc::STDIN_FILENO, &mut settings) != 0 {
                return None;
            }
            let original = Self(settings);
            // Ctrl-C ends the line and not the process, which would leave the echo off.
            settings.c_lflag &= !(libc::ECHO | libc::ISIG);
            settings.c_cc[libc::VEOL] = settings.c_cc[libc::VINTR];
            libc::tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, &settings);
            Some(original)
        }
    }
}

impl Drop for HiddenInput {
    fn drop(&mut self) {
        // SAFETY: the settings came from tcgetattr.
        unsafe { libc::tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, &self.0) };
    }
}
