//! The queue from the screen, the prompt and signals to the command's thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use planwalk_ui::app::Decision;

/// The one receiver of a command's decisions.
pub(super) struct Decisions {
    sender: DecisionSender,
    receiver: Receiver<Decision>,
}

#[derive(Clone)]
pub(crate) struct DecisionSender {
    queue: Sender<Decision>,
    is_quitting: Arc<AtomicBool>,
}

impl Decisions {
    pub(crate) fn new() -> Self {
        let (queue, receiver) = mpsc::channel();
        Self {
            sender: DecisionSender {
                queue,
                is_quitting: Arc::default(),
            },
            receiver,
        }
    }

    pub(crate) fn sender(&self) -> DecisionSender {
        self.sender.clone()
    }

    pub(crate) fn is_quitting(&self) -> bool {
        self.sender.is_quitting.load(Ordering::SeqCst)
    }

    /// Waits for a decision. Quitting is final, and overtakes whatever is still in the queue.
    pub(crate) fn next(&self) -> Decision {
        if self.is_quitting() {
            return Decision::Quit;
        }
        self.receiver.recv().unwrap_or(Decision::Quit)
    }

    /// Like [`Self::next`], but gives up after a time.
    pub(crate) fn next_within(&self, limit: Duration) -> Option<Decision> {
        if self.is_quitting() {
            return Some(Decision::Quit);
        }
        self.receiver.recv_timeout(limit).ok()
    }

    /// Empties the queue. Quitting is not lost by that.
    pub(crate) fn take_queued(&self) -> Vec<Decision> {
        self.receiver.try_iter().collect()
    }
}

impl DecisionSender {
    pub(crate) fn send(&self, decision: Decision) {
        if decision == Decision::Quit {
            self.mark_quitting();
        }
        _ = self.queue.send(decision);
    }

    /// Makes the next decision `Quit`, without waking a command that is already waiting for one.
    pub(super) fn mark_quitting(&self) {
        self.is_quitting.store(true, Ordering::SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quitting_overtakes_a_queued_approval() {
        let decisions = Decisions::new();
        let approval = Decision::Approve { plan: "a".into() };
        decisions.sender().send(approval.clone());
        assert_eq!(decisions.next(), approval);

        decisions.sender().send(approval);
        decisions.sender().send(Decision::Quit);
        assert_eq!(decisions.next(), Decision::Quit);
    }
}
