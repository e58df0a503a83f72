//! Turns what a command prints into lines, and withholds them where they may hold a secret.

use std::collections::VecDeque;

use planwalk_lang::value::Value;

const LONGEST_LINE: usize = 16 * 1024;
const LINES_IN_AN_ERROR: usize = 20;
const WITHHELD: &str =
    "(output hidden: the provisioner's arguments hold a sensitive or ephemeral value)";

pub(super) struct Transcript<'a> {
    output: &'a (dyn Fn(&str) + Sync),
    secret: bool,
    partial: Vec<u8>,
    last_lines: VecDeque<String>,
}

impl<'a> Transcript<'a> {
    /// Withholds everything if any of the provisioner's `arguments` is sensitive or ephemeral.
    pub(super) fn new(output: &'a (dyn Fn(&str) + Sync), arguments: &Value) -> Self {
        let secret = arguments.has_marks_deep();
        if secret {
            output(WITHHELD);
        }
        Transcript {
            output,
            secret,
            partial: Vec::new(),
            last_lines: VecDeque::new(),
        }
    }

    /// Shows a line of planwalk's own, as opposed to the command's.
    pub(super) fn note(&self, line: &str) {
        if !self.secret {
            (self.output)(line);
        }
    }

    /// Quotes an argument, or a text derived from one, for an error. A secret one is hidden.
    pub(super) fn quote(&self, text: &str) -> String {
        if self.secret {
            "(hidden)".to_owned()
        } else {
            format!("{text:?}")
        }
    }

    pub(super) fn write(&mut self, bytes: &[u8]) {
        if self.secret {
            return;
        }
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.partial.extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.partial.len() >= LONGEST_LINE {
                self.flush();
            }
        }
    }

    pub(super) fn flush(&mut self) {
        if self.partial.is_empty() {
            return;
        }
        let text = String::from_utf8_lossy(&self.partial);
        // A progress meter redraws its line after a carriage return; a terminal would show the last.
        let line = text
            .trim_end_matches(['\n', '\r'])
            .rsplit('\r')
            .next()
            .unwrap_or_default();
        (self.output)(line);
        if self.last_lines.len() == LINES_IN_AN_ERROR {
            self.last_lines.pop_front();
        }
        self.last_lines.push_back(line.to_owned());
        self.partial.clear();
    }

    /// The cause of a failure, with the output that led up to it.
    pub(super) fn explain(&self, cause: &str) -> String {
        if self.secret {
            return format!("{cause}\n\n{WITHHELD}");
        }
        if self.last_lines.is_empty() {
            return cause.to_owned();
        }
        let lines: String = self
            .last_lines
            .iter()
            .map(|line| format!("\n  {line}"))
            .collect();
        format!("{cause}\n\nIts last output:{lines}")
    }
}
