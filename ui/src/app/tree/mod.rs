//! The tree and filter that every screen uses.
//!
//! A screen lists its [`Nodes`] and gives the text of a row. [`TreeView`] does the rest, with
//! tui-tree-widget: folding, the cursor, scrolling, clicks, ranges and filtering.

mod draw;
mod filter;
mod nodes;
mod view;

pub(crate) use draw::{Offscreen, RowPainter};
pub(crate) use filter::{Filter, Words};
pub(crate) use nodes::Nodes;
pub(crate) use view::{Direction, TreeView};

#[cfg(test)]
mod tests;
