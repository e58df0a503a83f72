//! The record of what we have changed in the terminal. A signal handler can undo it all.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering};

use super::{device, signals};

#[derive(Clone, Copy)]
pub(super) enum Change {
    /// Raw mode and the alternate screen, perhaps with the mouse and bracketed paste on and the cursor hidden.
    Screen = 1,
    HiddenInput = 2,
    /// Raw mode and bracketed paste.
    LineEditor = 4,
    /// Another process group is in the foreground.
    Lent = 8,
}

#[derive(Clone, Copy)]
pub(super) struct Changes(u8);

pub(super) const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1015l\x1b[?1003l\x1b[?1002l\x1b[?1000l";
pub(super) const PASTE_ON: &str = "\x1b[?2004h";
const PASTE_OFF: &str = "\x1b[?2004l";
const SCROLL_ALL_ROWS: &str = "\x1b[r";
/// Plain text, the main screen, and a visible cursor.
const LEAVE_SCREEN: &str = "\x1b[0m\x1b[?1049l\x1b[?25h";

static CURRENT: AtomicU8 = AtomicU8::new(0);
static ORIGINAL_MODES: OnceLock<Option<libc::termios>> = OnceLock::new();

impl Changes {
    pub(super) fn has(self, change: Change) -> bool {
        self.0 & change as u8 != 0
    }
}

pub(super) fn current() -> Changes {
    Changes(CURRENT.load(Ordering::SeqCst))
}

/// Call it in the foreground, before making the change.
pub(super) fn record(change: Change) {
    ORIGINAL_MODES.get_or_init(|| {
        let modes = device::modes();
        signals::install_handlers();
        modes
    });
    CURRENT.fetch_or(change as u8, Ordering::SeqCst);
}

/// For a change that its maker has undone.
pub(super) fn forget(change: Change) {
    CURRENT.fetch_and(!(change as u8), Ordering::SeqCst);
}

pub(super) fn original_modes() -> Option<libc::termios> {
    *ORIGINAL_MODES.get()?
}

/// Puts the terminal back as it was found, and says what that undid.
pub(super) fn undo() -> Changes {
    let changes = Changes(CURRENT.swap(0, Ordering::SeqCst));
    if changes.has(Change::Lent) {
        device::set_foreground_group(device::own_group());
    }
    if changes.has(Change::Screen) {
        if changes.has(Change::Lent) {
            device::write(SCROLL_ALL_ROWS);
        }
        device::write(MOUSE_OFF);
        device::write(PASTE_OFF);
        device::write(LEAVE_SCREEN);
    }
    if changes.has(Change::LineEditor) {
        device::write(PASTE_OFF);
    }
    // A shell that has already taken the terminal has set the modes that it wants.
    if changes.0 != 0
        && device::is_foreground()
        && let Some(modes) = original_modes()
    {
        device::set_modes(&modes);
    }
    changes
}
