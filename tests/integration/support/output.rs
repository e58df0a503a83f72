//! A finished command, and assertions that show all of it when they fail.

use std::fmt;

use serde_json::Value;

pub struct Output {
    pub command: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit {code}\n{self}");
        self
    }

    #[track_caller]
    pub fn stdout_has(self, text: &str) -> Self {
        let found = holds(&self.stdout, text);
        assert!(found, "expected {text:?} on stdout\n{self}");
        self
    }

    #[track_caller]
    pub fn stderr_has(self, text: &str) -> Self {
        let found = holds(&self.stderr, text);
        assert!(found, "expected {text:?} on stderr\n{self}");
        self
    }

    /// Asserts that neither stream holds the text.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        let found = holds(&self.stdout, text) || holds(&self.stderr, text);
        assert!(!found, "did not expect {text:?}\n{self}");
        self
    }

    /// Standard output as one JSON document.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{self}"))
    }

    /// Standard output as one JSON document a line.
    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        let parse =
            |line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}\n{self}"));
        self.stdout.lines().map(parse).collect()
    }
}

/// Whether the stream holds the text, however its lines were wrapped.
fn holds(stream: &str, text: &str) -> bool {
    let unwrapped = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    unwrapped(stream).contains(&unwrapped(text))
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            command,
            code,
            stdout,
            stderr,
        } = self;
        write!(
            f,
            "$ {command}\nexit: {code:?}\n--- stdout\n{stdout}--- stderr\n{stderr}"
        )
    }
}
