//! The lock on a local state file, which excludes Terraform's.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

/// False if somebody else has the lock. Unlike Terraform's, it belongs to this open file and not to
/// the process, so it excludes other projects in this process and survives their closing the file.
pub(super) fn try_lock(file: &File) -> io::Result<bool> {
    or_process_lock(set_lock(file, libc::F_OFD_SETLK), file)
}

/// Some network file systems offer only the lock that Terraform takes.
fn or_process_lock(first_attempt: io::Result<bool>, file: &File) -> io::Result<bool> {
    let refusals = [libc::EINVAL, libc::ENOTSUP, libc::EOPNOTSUPP];
    match first_attempt {
        Err(error) if refusals.map(Some).contains(&error.raw_os_error()) => {
            set_lock(file, libc::F_SETLK)
        }
        other => other,
    }
}

/// Whether anybody has either kind of lock.
pub(super) fn is_locked(file: &File) -> io::Result<bool> {
    let mut range = whole_file();
    // SAFETY: the descriptor is open, and `range` outlives the call.
    if unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETLK, &mut range) } != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(range.l_type != libc::F_UNLCK as libc::c_short)
}

fn whole_file() -> libc::flock {
    // SAFETY: `flock` is plain integers, and zero means from the start to the end of the file.
    let mut range: libc::flock = unsafe { std::mem::zeroed() };
    range.l_type = libc::F_WRLCK as libc::c_short;
    range
}

fn set_lock(file: &File, command: libc::c_int) -> io::Result<bool> {
    let range = whole_file();
    // SAFETY: the descriptor is open, and `range` outlives the call.
    if unsafe { libc::fcntl(file.as_raw_fd(), command, &range) } == 0 {
        return Ok(true);
    }
    let error = io::Error::last_os_error();
    match error.raw_os_error() {
        Some(libc::EAGAIN | libc::EACCES) => Ok(false),
        _ => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_system_that_refuses_the_lock_gets_terraforms() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let after = |code| or_process_lock(Err(io::Error::from_raw_os_error(code)), file.as_file());
        assert!(after(libc::EIO).is_err());
        assert!(after(libc::ENOTSUP).unwrap());
        assert!(!try_lock(&file.reopen().unwrap()).unwrap());
    }
}
