//! The real binary on a pseudo-terminal, with an emulator to read its screen.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::support::{Sandbox, send_signal, wait_until};

pub(crate) struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    emulator: Arc<Mutex<vt100::Parser>>,
    /// All that was written, since the emulator keeps no clipboard.
    written: Arc<Mutex<Vec<u8>>>,
    reader: Option<JoinHandle<()>>,
    modes_before: String,
}

fn modes(master: &dyn MasterPty) -> String {
    format!("{:?}", master.get_termios().unwrap().local_flags)
}

impl Terminal {
    /// Runs a shell command in which `$PLANWALK` is the binary, at 120x32.
    pub(crate) fn shell(sandbox: &Sandbox, script: &str) -> Self {
        let pair = native_pty_system()
            .openpty(PtySize {
                rows: 32,
                cols: 120,
                ..PtySize::default()
            })
            .unwrap();
        let modes_before = modes(&*pair.master);
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", script]);
        command.cwd(sandbox.dir());
        command.env_clear();
        for (name, value) in sandbox.environment() {
            command.env(name, value);
        }
        command.env("TERM", "xterm-256color");
        command.env("PLANWALK", env!("CARGO_BIN_EXE_planwalk"));
        let child = pair.slave.spawn_command(command).unwrap();
        let size = |cells| NonZeroU16::new(cells).unwrap();
        let emulator = Arc::new(Mutex::new(vt100::Parser::new(size(32), size(120), 0)));
        let (mut output, screen) = (pair.master.try_clone_reader().unwrap(), emulator.clone());
        let written = Arc::<Mutex<Vec<u8>>>::default();
        let log = written.clone();
        let reader = std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                log.lock().extend(&bytes[..count]);
                screen.lock().process(&bytes[..count]);
            }
        });
        let keyboard = pair.master.take_writer().unwrap();
        Self {
            child,
            master: pair.master,
            keyboard,
            emulator,
            written,
            reader: Some(reader),
            modes_before,
        }
    }

    pub(crate) fn run(sandbox: &Sandbox, arguments: &str) -> Self {
        Self::shell(sandbox, &format!("exec \"$PLANWALK\" {arguments}"))
    }

    /// An interactive bash, which has job control, in which the command has been typed.
    pub(crate) fn typed_in_bash(sandbox: &Sandbox, line: &str) -> Self {
        let mut terminal = Self::shell(sandbox, "PS1='ready> ' exec bash --norc --noediting -i");
        terminal.sees("ready>").types(line).types("\r");
        terminal
    }

    pub(crate) fn is_on_full_screen(&self) -> bool {
        self.emulator.lock().screen().alternate_screen()
    }

    pub(crate) fn has_usual_modes(&self) -> bool {
        modes(&*self.master) == self.modes_before
    }

    pub(crate) fn reads_whole_lines(&self) -> bool {
        modes(&*self.master).contains("ICANON")
    }

    /// Signals the foreground job, which the test must have started.
    pub(crate) fn signal_job(&mut self, signal: i32) -> &mut Self {
        send_signal(self.master.process_group_leader().unwrap() as u32, signal);
        self
    }

    pub(crate) fn text(&self) -> String {
        self.emulator.lock().screen().contents()
    }

    #[track_caller]
    pub(crate) fn sees(&mut self, wanted: &str) -> &mut Self {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !self.text().contains(wanted) {
            assert!(
                Instant::now() < deadline,
                "{wanted:?} never showed on\n{}",
                self.text()
            );
            std::thread::sleep(Duration::from_millis(20));
        }
        self
    }

    #[track_caller]
    pub(crate) fn copies(&mut self, text: &str) -> &mut Self {
        let request = format!("\x1b]52;c;{}\x1b\\", BASE64_STANDARD.encode(text));
        wait_until("the copy", || {
            String::from_utf8_lossy(&self.written.lock()).contains(&request)
        });
        self
    }

    pub(crate) fn types(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    pub(crate) fn approves(&mut self, answer: &str) -> &mut Self {
        self.sees("REVIEW")
            .types("a")
            .sees("to apply:")
            .types(answer)
            .types("\r")
    }

    pub(crate) fn signal(&mut self, signal: i32) -> &mut Self {
        send_signal(self.child.process_id().unwrap(), signal);
        self
    }

    /// Waits for the end, and checks that the terminal was given back as it was found.
    #[track_caller]
    pub(crate) fn ends(&mut self) -> &mut Self {
        wait_until("the command has ended", || {
            self.child.try_wait().unwrap().is_some()
        });
        self.reader.take().unwrap().join().unwrap();
        let emulator = self.emulator.lock();
        let screen = emulator.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        drop(emulator);
        assert_eq!(modes(&*self.master), self.modes_before);
        self
    }

    #[track_caller]
    pub(crate) fn exits(&mut self, code: u32) -> &mut Self {
        let status = self.ends().child.wait().unwrap();
        assert_eq!(status.exit_code(), code, "{}", self.text());
        self
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.reader.is_some() && self.child.try_wait().unwrap().is_none() {
            self.signal(libc::SIGKILL);
        }
    }
}
