//! Lets tests of a debug build cause a panic, or change a setting. A release build has no such switch.

use planwalk_lang::system::Environment;

/// Panics if `PLANWALK_PANIC_IN` names this place.
pub(crate) fn failpoint(environment: &Environment, place: &str) {
    if test_setting(environment, "PLANWALK_PANIC_IN") == Some(place) {
        panic!("a test asked for a panic in {place}");
    }
}

/// The value of a variable that only tests set.
pub(crate) fn test_setting<'a>(environment: &'a Environment, name: &str) -> Option<&'a str> {
    environment.get(name).filter(|_| cfg!(debug_assertions))
}
