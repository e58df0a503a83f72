//! Edits in terms of the syntax tree, gathered so that several can go into one list or block.

use std::collections::BTreeMap;

use super::Editor;
use super::lines::{continued, indentation};
use crate::diag::{Diagnostic, Span};
use crate::syntax::{Block, Expr};

/// An edit that is asked for twice is made once. New text is given without indentation.
#[derive(Default)]
pub struct Draft {
    values: Vec<(Span, String)>,
    containers: BTreeMap<Span, ItemEdits>,
    blocks: BTreeMap<Span, BlockEdits>,
    removed_blocks: Vec<Block>,
}

struct ItemEdits {
    container: Expr,
    removed: Vec<usize>,
    /// Each run of new items, by the position of the item that it comes before. `None` is the end.
    added: BTreeMap<Option<usize>, Vec<Vec<String>>>,
}

struct BlockEdits {
    block: Block,
    arguments: Vec<String>,
    blocks: Vec<String>,
}

impl Draft {
    pub fn replace(&mut self, old: &Expr, new: &str) {
        let source = old.span.file.source();
        // The lines of a heredoc are its value.
        let new = if new.starts_with("<<") {
            new.to_owned()
        } else {
            continued(new, indentation(&source.text, old.span.range().start))
        };
        self.values.push((old.span, new));
    }

    pub fn add_item(&mut self, container: &Expr, item: String) {
        self.add_items(container, None, vec![item]);
    }

    /// Adds items, some of which may be equal, at the end or `before` an element that stays.
    pub fn add_items(&mut self, container: &Expr, before: Option<usize>, items: Vec<String>) {
        let runs = self.items_of(container).added.entry(before).or_default();
        push_once(runs, items);
    }

    pub fn remove_item(&mut self, container: &Expr, position: usize) {
        push_once(&mut self.items_of(container).removed, position);
    }

    pub fn add_argument(&mut self, block: &Block, argument: String) {
        push_once(&mut self.members_of(block).arguments, argument);
    }

    pub fn add_block(&mut self, block: &Block, nested: String) {
        push_once(&mut self.members_of(block).blocks, nested);
    }

    pub fn remove_block(&mut self, nested: &Block) {
        self.removed_blocks.push(nested.clone());
    }

    pub fn apply(self, editor: &mut Editor) -> Result<(), Diagnostic> {
        for (span, new) in &self.values {
            editor.replace(*span, new)?;
        }
        for edits in self.containers.values() {
            let mut at_the_end = Vec::new();
            for (before, runs) in &edits.added {
                match *before {
                    Some(at) => editor.insert_items(&edits.container, at, &runs.concat())?,
                    None => at_the_end = runs.concat(),
                }
            }
            editor.edit_items(&edits.container, &edits.removed, &at_the_end)?;
        }
        for edits in self.blocks.values() {
            editor.extend_block(&edits.block, &edits.arguments, &edits.blocks)?;
        }
        for block in &self.removed_blocks {
            editor.remove_block(block)?;
        }
        Ok(())
    }

    fn items_of(&mut self, container: &Expr) -> &mut ItemEdits {
        self.containers.entry(container.span).or_insert(ItemEdits {
            container: container.clone(),
            removed: Vec::new(),
            added: BTreeMap::new(),
        })
    }

    fn members_of(&mut self, block: &Block) -> &mut BlockEdits {
        self.blocks.entry(block.span).or_insert(BlockEdits {
            block: block.clone(),
            arguments: Vec::new(),
            blocks: Vec::new(),
        })
    }
}

fn push_once<T: PartialEq>(all: &mut Vec<T>, new: T) {
    if !all.contains(&new) {
        all.push(new);
    }
}
