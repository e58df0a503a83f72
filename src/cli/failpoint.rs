//! Lets tests of a debug build cause a panic. A release build has no such switch.

use planwalk_lang::system::Environment;

/// Panics if `PLANWALK_PANIC_IN` names this place.
pub(crate) fn failpoint(environment: &Environment, place: &str) {
    if cfg!(debug_assertions) && environment.get("PLANWALK_PANIC_IN") == Some(place) {
        panic!("a test asked for a panic in {place}");
    }
}
