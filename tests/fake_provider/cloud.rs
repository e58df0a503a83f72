//! The directory that stands for the remote system, shared by all provider processes of a test.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::Duration;

use planwalk_proto::messages::{Diagnostic, Severity};
use serde_json::{Value, json};

use crate::wire::{error, path};

pub(crate) struct Cloud {
    directory: PathBuf,
    pub stopped: AtomicBool,
}

/// The faults asked for in one call.
pub(crate) struct Faults(Vec<String>);

impl Faults {
    pub(crate) fn has(&self, fault: &str) -> bool {
        self.0.iter().any(|asked| asked == fault)
    }

    /// What follows the `=` of a fault such as `delay=5`.
    pub(crate) fn value(&self, fault: &str) -> Option<&str> {
        let mut faults = self.0.iter();
        faults.find_map(|asked| asked.strip_prefix(fault)?.strip_prefix('='))
    }

    /// The diagnostics that go with an answer.
    pub(crate) fn diagnostics(&self) -> Vec<Diagnostic> {
        let warning = Diagnostic {
            severity: Severity::Warning.into(),
            ..error("injected warning")
        };
        let candidates = [
            ("warn", warning),
            ("partial", error("injected partial failure")),
        ];
        candidates
            .into_iter()
            .filter(|(fault, _)| self.has(fault))
            .map(|(_, found)| found)
            .collect()
    }
}

impl Cloud {
    pub(crate) fn new(directory: PathBuf) -> Self {
        Self {
            directory,
            stopped: AtomicBool::new(false),
        }
    }

    pub(crate) fn append(&self, file: &str, line: &str) {
        let mut file = OpenOptions::new()
            .create(true)
            .append(true)
            .open(self.directory.join(file))
            .unwrap();
        file.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub(crate) fn violation(&self, what: &str) -> Diagnostic {
        self.append("violations", what);
        error(format!("protocol violation: {what}"))
    }

    pub(crate) fn require(&self, holds: bool, otherwise: &str) -> Result<(), Diagnostic> {
        if holds {
            Ok(())
        } else {
            Err(self.violation(otherwise))
        }
    }

    fn faults(&self, call: &str, name: &str) -> Faults {
        let text = fs::read_to_string(self.directory.join("faults")).unwrap_or_default();
        let applies = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [c, n, fault] => (c == call && (n == name || n == "*")).then(|| fault.to_owned()),
            _ => panic!("malformed fault: {line}"),
        };
        Faults(text.lines().filter_map(applies).collect())
    }

    /// Logs a call, and acts out the faults that come before its work.
    pub(crate) fn begin(&self, call: &str, name: &str) -> Result<Faults, Diagnostic> {
        let faults = self.faults(call, name);
        self.append("calls", &format!("{call} {name}"));
        if faults.has("log") {
            let message = format!("working on {name}");
            eprintln!(
                "{}",
                json!({"@level": "warn", "@message": message, "tf_resource_type": "fake_object"})
            );
            (0..2000).for_each(|_| eprintln!("[TRACE] {}", "chatter ".repeat(20)));
        }
        if faults.has("ask") {
            self.ask("");
        }
        if faults.has("ask-quietly") {
            self.ask("stty -echo </dev/tty 2>/dev/null;");
        }
        if let Some(delay) = faults.value("delay") {
            sleep(Duration::from_millis(delay.parse().unwrap()));
        }
        while faults.has("hang") || (faults.has("wait") && self.faults(call, name).has("wait")) {
            if self.stopped.load(Ordering::SeqCst) {
                return Err(error("stopped on request"));
            }
            sleep(Duration::from_millis(10));
        }
        if faults.has("crash") {
            eprintln!("panic: injected crash in {call} {name}");
            std::process::exit(2);
        }
        if faults.has("freeze") {
            eprintln!("freezing in {call} {name}");
            // SAFETY: raising a signal touches no memory.
            unsafe { libc::raise(libc::SIGSTOP) };
        }
        if faults.has("fail") {
            return Err(Diagnostic {
                path: Some(path("name")),
                ..error(format!("injected failure in {call} {name}"))
            });
        }
        Ok(faults)
    }

    /// Runs a program that asks on the terminal, as an MFA helper does.
    fn ask(&self, preparation: &str) {
        let script = r#"printf 'code: ' >/dev/tty; read -r code </dev/tty; printf %s "$code""#;
        let script = format!("{preparation} {script}");
        let output = Command::new("sh").args(["-c", &script]).output().unwrap();
        let code = String::from_utf8_lossy(&output.stdout);
        self.append("calls", &format!("answer {code}"));
    }

    /// An id that no object has ever had.
    pub(crate) fn issue_id(&self, name: &str) -> String {
        let unused =
            |id: &String| File::create_new(self.directory.join(format!("issued-{id}"))).is_ok();
        (1..)
            .map(|serial| format!("{name}-{serial}"))
            .find(unused)
            .unwrap()
    }

    pub(crate) fn issued(&self, id: &str) -> bool {
        self.directory.join(format!("issued-{id}")).exists()
    }

    pub(crate) fn ids(&self) -> Vec<String> {
        let files = fs::read_dir(self.directory.join("objects")).unwrap();
        let mut ids: Vec<_> = files
            .map(|file| file.unwrap().file_name().into_string().unwrap())
            .collect();
        ids.sort();
        ids
    }

    /// Null if there is no such object.
    pub(crate) fn get(&self, id: &str) -> Value {
        let bytes = fs::read(self.directory.join("objects").join(id));
        bytes.map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap())
    }

    /// Null deletes. The file `history` keeps every version, in order.
    pub(crate) fn set(&self, id: &str, object: &Value) {
        let file = self.directory.join("objects").join(id);
        if object.is_null() {
            let _ = fs::remove_file(file);
        } else {
            let next = self.directory.join(format!("next-{id}"));
            fs::write(&next, object.to_string()).unwrap();
            fs::rename(next, file).unwrap();
        }
        self.append("history", &json!([id, object]).to_string());
    }
}
