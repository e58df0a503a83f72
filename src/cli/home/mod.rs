//! What a bare `planwalk` opens above several roots. It takes no lock, and changes nothing itself.

mod checks;
mod visits;

pub(crate) use visits::{WITHOUT_SCREEN, is_wanted, run};
