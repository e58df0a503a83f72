//! The project file, `planwalk.toml`. Each kind of section has a file of its own here.

mod document;
mod estate;
mod gate;
mod holds_data;
mod lists;
mod pattern;
mod protect;
mod source;
#[cfg(test)]
mod tests;

pub(crate) use document::{ProjectFile, source_directory};
pub(crate) use estate::{EstateSections, LinkSection, Located, WorkspaceSection};
pub(crate) use gate::{ActionRule, Gate, GatedAction, Rule};
pub(crate) use holds_data::HoldsData;
pub(crate) use pattern::RootPattern;
pub(crate) use protect::Protections;
