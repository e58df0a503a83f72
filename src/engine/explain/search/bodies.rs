//! Following the arguments and blocks of a body.

use super::{Findings, Focus, Place, Search, Step};
use crate::record::block_type;
use planwalk_lang::eval;
use planwalk_lang::syntax::{Block, Body};
use planwalk_lang::system::with_stack;

impl Search<'_> {
    /// Goes on in a body whose own part has been compared.
    pub(super) fn body(&mut self, body: &Body, focus: &Focus, place: &Place, out: &mut Findings) {
        let (step, rest) = focus.split();
        let is_wanted = |name: &str| !matches!(&step, Step::At(wanted) if **wanted != *name);
        for attribute in body.attributes.iter().filter(|it| is_wanted(&it.name)) {
            let mut read = Findings::default();
            self.expr(&attribute.value, &rest, place, &mut read);
            self.add_through_argument(&attribute.name, &attribute.value, read, place, out);
        }
        let mut names: Vec<_> = body.blocks.iter().map(block_type).collect();
        names.sort_unstable();
        names.dedup();
        for name in names.into_iter().filter(|name| is_wanted(name)) {
            let blocks = body.blocks.iter().filter(|it| block_type(it) == name);
            let blocks: Vec<_> = blocks.collect();
            with_stack(|| self.blocks(name, &blocks, &rest, place, out));
        }
    }

    /// All the blocks of one type.
    fn blocks(
        &mut self,
        name: &str,
        blocks: &[&Block],
        focus: &Focus,
        place: &Place,
        out: &mut Findings,
    ) {
        let place = self.enter_child(name, &Focus::whole(), place, out);
        let is_written_out = blocks.iter().all(|block| block.labels.is_empty());
        // A single block's value is an object, and that of any other kind is a collection.
        let (position, rest) = match focus.split() {
            (Step::At(name), _) if name.parse::<usize>().is_err() => {
                let is_map = blocks
                    .iter()
                    .any(|it| &*it.name != "dynamic" && !it.labels.is_empty());
                (
                    None,
                    if is_map {
                        Focus::whole()
                    } else {
                        focus.clone()
                    },
                )
            }
            (step, rest) => (step.as_position().filter(|_| is_written_out), rest),
        };
        for (at, block) in blocks.iter().enumerate() {
            if position.is_some_and(|position| position != at) {
                continue;
            }
            if &*block.name == "dynamic" {
                self.dynamic_block(at, block, &rest, &place, out);
            } else {
                let place = self.enter_child(&at.to_string(), &rest, &place, out);
                self.body(&block.body, &rest, &place, out);
            }
        }
    }

    fn dynamic_block(
        &mut self,
        at: usize,
        block: &Block,
        focus: &Focus,
        place: &Place,
        out: &mut Findings,
    ) {
        let place = self.enter_child(&at.to_string(), &Focus::whole(), place, out);
        let Some((collection, iterator, content)) = eval::dynamic_parts(block) else {
            return;
        };
        self.expr(collection, &Focus::size(), &place, out);
        for element in self.some_elements(collection, &place) {
            let inner = element.bind_iterator(&iterator, collection, &place);
            let inner = self.enter_child("content", &Focus::whole(), &inner, out);
            let inner = self.enter_child("0", focus, &inner, out);
            self.body(&content.body, focus, &inner, out);
        }
    }

    fn enter_child(
        &mut self,
        name: &str,
        focus: &Focus,
        place: &Place,
        out: &mut Findings,
    ) -> Place {
        let child = place.part.as_ref().and_then(|it| it.children.get(name));
        match child {
            Some(child) => self.enter(child, focus, place, out),
            None => place.in_part(None),
        }
    }
}
