//! Fixes: edits that mend a plan. Each is drafted from the plan, and then checked by planning it.
//! Nothing here writes a file or the state.

mod adopt;
mod check;
mod config;
mod dispatch;
mod drift;
mod forget;
mod menu;
mod moves;
mod offers;
mod planned;
mod protect;
mod replace;
mod request;
mod secret_texts;
mod secrets;

pub use crate::plan::Twins;
pub use config::{ConfigFix, propose_config};
pub use dispatch::propose;
pub use menu::{Menu, menu, reverted_drift};
pub use offers::{drift_offer, found_offers};

pub use planned::Planned;
pub use request::{Edits, Fix, Request};
