//! The root modules below a directory, and the links between them. Nothing here prints or asks.
#![allow(dead_code, unused)]

mod model;

pub(crate) use model::{Estate, Link, LinkReason, Root, RootId, StatePlace};
