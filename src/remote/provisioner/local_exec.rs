//! `local-exec`: runs a command on this machine.

use std::io::{self, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use planwalk_lang::system::Environment;

use self::guard::Guard;
use super::{Arguments, Transcript};

mod guard;
#[cfg(test)]
mod tests;

/// How often a silent command is checked for cancellation.
const TICK: Duration = Duration::from_millis(50);
/// How long a cancelled command has to clean up.
const GRACE: Duration = Duration::from_secs(2);

pub(super) fn run(
    config: Arguments<'_>,
    environment: &Environment,
    transcript: &mut Transcript<'_>,
    cancelled: &AtomicBool,
) -> Result<(), String> {
    let mut words = config.texts("interpreter")?;
    if words.is_empty() {
        words = vec!["/bin/sh", "-c"];
    }
    words.push(config.required("command")?);
    if config.flag("quiet") == Some(true) {
        transcript.note("Executing a quiet command");
    } else {
        let quoted: Vec<_> = words.iter().map(|word| format!("{word:?}")).collect();
        transcript.note(&format!("Executing: [{}]", quoted.join(" ")));
    }

    let mut command = environment.command(words[0]);
    command.args(&words[1..]);
    if let Some(directory) = config.non_empty("working_dir") {
        if !environment.path(directory).is_dir() {
            return Err(format!(
                "`working_dir` {} is not a directory.",
                transcript.quote(directory)
            ));
        }
        command.current_dir(environment.path(directory));
    }
    if let Some(variables) = config.get("environment").and_then(|map| map.entries()) {
        command.envs(
            variables
                .iter()
                .filter_map(|(name, value)| Some((&**name, value.as_str()?))),
        );
    }

    let guard = Guard::start(environment)
        .inspect_err(|error| {
            tracing::warn!("a command may outlive a crash, as /bin/sh cannot be run: {error}")
        })
        .ok();
    let (mut child, pipe) = spawn(command, guard.as_ref())
        .map_err(|error| format!("Cannot start {}: {error}.", transcript.quote(words[0])))?;
    let ended = follow(&mut child, pipe, transcript, cancelled);
    if !matches!(ended, Ok(Some(_))) {
        stop(&mut child);
    }
    match ended {
        Ok(Some(status)) if status.success() => Ok(()),
        Ok(Some(status)) => Err(match status.code() {
            Some(code) => format!("The command exited with status {code}."),
            None => format!("The command was ended by {status}."),
        }),
        Ok(None) => Err("The command was interrupted.".to_owned()),
        Err(error) => Err(format!("Cannot read the command's output: {error}.")),
    }
}

/// Takes the command by value: it holds the pipe's writing end, which must close for output to end.
fn spawn(mut command: Command, guard: Option<&Guard>) -> io::Result<(Child, PipeReader)> {
    let (reader, writer) = io::pipe()?;
    command
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer);
    // In a session of its own, the command and all it starts can be stopped together, and none of
    // them can draw on our screen or stall waiting for the terminal.
    // SAFETY: setsid is async-signal-safe and touches no memory.
    unsafe {
        command.pre_exec(|| match libc::setsid() {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        });
    }
    if let Some(guard) = guard {
        guard.watch(&mut command);
    }
    Ok((command.spawn()?, reader))
}

/// Passes output on until it ends and the command exits. `None` if cancelled first.
fn follow(
    child: &mut Child,
    mut pipe: PipeReader,
    transcript: &mut Transcript<'_>,
    cancelled: &AtomicBool,
) -> io::Result<Option<ExitStatus>> {
    let mut buffer = [0; 8192];
    let mut open = true;
    let mut pause = Duration::from_micros(100);
    while !cancelled.load(Ordering::Relaxed) {
        if !open {
            if let Some(status) = child.try_wait()? {
                return Ok(Some(status));
            }
            std::thread::sleep(pause);
            pause = TICK.min(pause * 2);
        } else if becomes_readable(&pipe) {
            let length = pipe.read(&mut buffer)?;
            transcript.write(&buffer[..length]);
            open = length > 0;
        }
    }
    Ok(None)
}

fn becomes_readable(pipe: &PipeReader) -> bool {
    let mut wanted = libc::pollfd {
        fd: pipe.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    };
    // SAFETY: the pointer is to one pollfd that outlives the call.
    unsafe { libc::poll(&mut wanted, 1, TICK.as_millis() as libc::c_int) > 0 }
}

fn stop(child: &mut Child) {
    let group = child.id() as libc::pid_t;
    // SAFETY: killpg takes no pointers. The group is the one that `spawn` created.
    let signal = |signal| unsafe { libc::killpg(group, signal) == 0 };
    signal(libc::SIGTERM);
    let deadline = Instant::now() + GRACE;
    while matches!(child.try_wait(), Ok(None)) || signal(0) {
        if Instant::now() >= deadline {
            signal(libc::SIGKILL);
            break;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let _ = child.wait();
}
