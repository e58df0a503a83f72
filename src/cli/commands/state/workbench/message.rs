//! What a task's thread tells the screen's.

use planwalk_lang::diag::Diagnostics;
use planwalk_ui::app::workbench::Answer;

use super::edits::Draft;
use super::reading::Reading;
use super::storing::Written;

pub(super) enum Message {
    Answer(Answer),
    Read(Reading),
    Drafted(Draft, Answer),
    /// Nothing was written, because another run has the lock.
    Locked(Diagnostics),
    Written(Written, Result<Reading, Diagnostics>),
}
