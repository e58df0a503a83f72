//! Which failures are tried again, and after what pause.
//!
//! Every method is retried, so a caller must be able to repeat each of its requests. A lock request,
//! for example, has to recognise its own ID in the refusal of a second attempt.

use std::time::Duration;

use reqwest::header::RETRY_AFTER;

use super::{Failure, Response};

#[derive(Clone, Copy)]
pub(crate) struct Retries {
    /// How many attempts may follow the first.
    pub count: u64,
    /// Each further pause is twice as long.
    pub first_pause: Duration,
    /// Also limits what a server asks for with `Retry-After`.
    pub longest_pause: Duration,
}

impl Default for Retries {
    fn default() -> Self {
        Retries::at_most(4)
    }
}

impl Retries {
    pub(crate) fn at_most(count: u64) -> Self {
        Retries {
            count,
            first_pause: Duration::from_millis(500),
            longest_pause: Duration::from_secs(30),
        }
    }

    /// How long to wait before the next attempt, or `None` if `result` is final.
    pub(super) fn pause_after(
        &self,
        attempts: u64,
        result: &Result<Response, Failure>,
    ) -> Option<Duration> {
        if attempts > self.count {
            return None;
        }
        let requested = match result {
            Ok(response) if is_transient(response) => retry_after(response),
            Err(failure) if failure.is_transient() => None,
            Ok(_) | Err(_) => return None,
        };
        let backoff = self.first_pause.saturating_mul(1 << (attempts - 1).min(16));
        Some(requested.unwrap_or(backoff).min(self.longest_pause))
    }
}

impl Failure {
    pub(crate) fn is_transient(&self) -> bool {
        matches!(
            self,
            Failure::Connection(_) | Failure::TimedOut(_) | Failure::Interrupted(_)
        )
    }
}

fn is_transient(response: &Response) -> bool {
    // 501 says that the server lacks the method, which waiting does not change.
    matches!(response.status.as_u16(), 408 | 429 | 500 | 502..=599)
}

fn retry_after(response: &Response) -> Option<Duration> {
    let seconds = response.header(RETRY_AFTER.as_str())?.parse().ok()?;
    Some(Duration::from_secs(seconds))
}
