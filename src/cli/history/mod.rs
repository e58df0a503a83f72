//! The history of a workspace's applies. Those made here are kept in the user's state directory,
//! where no repository, cache clean-up or Terragrunt copy touches them. The last few from anywhere
//! travel in the state.

mod entry;
mod folder;
mod listing;
mod recording;

pub(crate) use listing::{History, Lack};
pub(crate) use recording::Recording;
