//! Standard output and error. Unlike `println!`, these never panic: a reader that has gone away
//! must not stop an apply half way.

use std::io::{self, Write};

use parking_lot::Mutex;
use planwalk_lang::diag::Diagnostic;
use serde::Serialize;

/// Standard output belongs to the process, so its failure fails every command in the process.
static WRITE_ERROR: Mutex<Option<String>> = Mutex::new(None);

/// Writes and flushes. A closed pipe is ignored; any other failure makes the process exit with 1 at its end.
pub(crate) fn print(text: impl AsRef<[u8]>) {
    let mut stdout = io::stdout().lock();
    let written = stdout
        .write_all(text.as_ref())
        .and_then(|()| stdout.flush());
    if let Err(error) = written
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        *WRITE_ERROR.lock() = Some(error.to_string());
    }
}

pub(crate) fn println(line: impl std::fmt::Display) {
    print(format!("{line}\n"));
}

/// Indented, with a final line feed.
pub(crate) fn print_json(document: &impl Serialize) {
    match serde_json::to_string_pretty(document) {
        Ok(text) => println(text),
        Err(error) => *WRITE_ERROR.lock() = Some(error.to_string()),
    }
}

/// On one line, with a final line feed.
pub(crate) fn print_json_line(document: &impl Serialize) {
    match serde_json::to_string(document) {
        Ok(text) => print(text + "\n"),
        Err(error) => *WRITE_ERROR.lock() = Some(error.to_string()),
    }
}

pub(crate) fn eprint(text: impl AsRef<[u8]>) {
    // There is nowhere left to report a failure of standard error.
    let _ = io::stderr().write_all(text.as_ref());
}

pub(crate) fn write_error() -> Option<Diagnostic> {
    let error = WRITE_ERROR.lock().clone()?;
    Some(Diagnostic::error("Cannot write the output").detail(error))
}
