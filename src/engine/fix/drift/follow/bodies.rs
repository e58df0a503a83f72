//! Following a goal into the arguments and nested blocks of a body.

use super::{Follower, Found, Goal, Place, all_of, any_of, computed, gives};
use crate::fix::drift::parts::differences;
use crate::fix::drift::remedy::{Edit, Site};
use crate::fix::drift::sameness::{is_same, may_become};
use crate::generate::nested_block;
use crate::record::block_type;
use planwalk_lang::eval;
use planwalk_lang::schema::{self, Attribute, Nesting};
use planwalk_lang::syntax::{Block, Body, Expr};
use planwalk_lang::value::{Step, Value};

/// A block, and what the plan makes of it.
#[derive(Clone, Copy)]
pub(super) struct Written<'w> {
    /// Where an argument would be added.
    pub block: &'w Block,
    /// With its overrides.
    pub body: &'w Body,
    /// It is absent for an attribute that is written as blocks.
    pub schema: Option<&'w schema::Block>,
    pub planned: &'w Value,
    pub place: &'w Place,
}

/// A nested block, or one turn of a dynamic one.
struct Nested<'w> {
    block: &'w Block,
    place: Place,
    /// For a dynamic block, the collection, and the key of this turn.
    turn: Option<(&'w Expr, Step)>,
}

impl Nested<'_> {
    /// Whether more than half of its arguments are the same in both objects.
    fn mostly_stays(&self, planned: &Value, real: &Value) -> bool {
        let arguments = &self.block.body.attributes;
        let same =
            (arguments.iter()).filter(|it| is_same(planned.get(&it.name), real.get(&it.name)));
        same.count() * 2 > arguments.len()
    }
}

impl<'w> Written<'w> {
    fn inner_schema(self, name: &str) -> Option<&'w schema::Block> {
        Some(self.schema?.child(name)?.1)
    }

    fn inner(self, name: &str, nested: &'w Nested, planned: &'w Value) -> Self {
        Self {
            block: nested.block,
            body: &nested.block.body,
            schema: self.inner_schema(name),
            planned,
            place: &nested.place,
        }
    }
}

impl Follower<'_> {
    pub(super) fn body(&mut self, written: Written, goal: &Goal) -> Found {
        let give_up = || computed(written.block.span);
        let (step, rest) = goal.split().ok_or_else(give_up)?;
        let name = step.name().ok_or_else(give_up)?;
        if let Some(argument) = written.body.attribute(name) {
            return self.expr(&argument.value, &rest, written.place);
        }
        let planned = written.planned.get(name).ok_or_else(give_up)?;
        let nested = written.schema.and_then(|schema| schema.blocks.get(name));
        if nested.is_none() && !written.body.blocks.iter().any(|it| block_type(it) == name) {
            let site = Site::NewArgument(written.block.clone(), name.into());
            return self.set(site, planned.unknown_as_null(), &rest, written.place);
        }
        let blocks = self.expand(written, name);
        let nesting = nested.map_or(Nesting::List, |it| it.nesting);
        let (block, planned, rest) = match (nesting, rest.split()) {
            (Nesting::Map, None) => return Err(give_up()),
            (_, None) => {
                let real = rest.value.as_ref().ok_or_else(give_up)?;
                let [planned, real] = [planned, real].map(|it| nesting.objects(it));
                return self.all_blocks(written, name, &blocks, planned, real);
            }
            (Nesting::Single | Nesting::Group, _) => (blocks.first(), Some(planned), rest.clone()),
            (_, Some((step, rest))) => {
                let label = |it: &Nested| it.block.labels.first().map(|it| it.text.clone());
                let block = match step.position() {
                    Some(position) => blocks.get(position),
                    None => blocks.iter().find(|it| label(it).as_deref() == step.name()),
                };
                (block, planned.get_step(step), rest)
            }
        };
        match (block, planned) {
            (Some(block), Some(planned)) => self.body(written.inner(name, block, planned), &rest),
            _ => Err(format!(
                "no {name} block at {} gives it",
                written.block.span
            )),
        }
    }

    fn expand<'w>(&self, written: Written<'w>, name: &str) -> Vec<Nested<'w>> {
        let mut all = Vec::new();
        for block in written
            .body
            .blocks
            .iter()
            .filter(|it| block_type(it) == name)
        {
            if &*block.name != "dynamic" {
                let place = written.place.clone();
                all.push(Nested {
                    block,
                    place,
                    turn: None,
                });
                continue;
            }
            let Some((collection, iterator, content)) = eval::dynamic_parts(block) else {
                continue;
            };
            for (key, mut element) in self.elements(collection, &iterator, written.place) {
                element.value = Value::object([("key", key.clone()), ("value", element.value)]);
                element.is_iterator = true;
                all.push(Nested {
                    block: content,
                    place: written.place.with(element),
                    turn: Some((collection, Step::Index(key))),
                });
            }
        }
        all
    }

    /// Where blocks have come or gone, or are a set, in which a changed one looks like both.
    fn all_blocks(
        &mut self,
        written: Written,
        name: &str,
        blocks: &[Nested],
        planned: Vec<&Value>,
        mut added: Vec<&Value>,
    ) -> Found {
        let mut gone = Vec::new();
        let is_sole = planned.len() == 1 && added.len() == 1;
        for object in planned {
            if let Some(position) = added.iter().position(|it| may_become(it, object)) {
                added.remove(position);
                continue;
            }
            let sources = blocks.iter().filter(|it| self.makes(it, object));
            let source = sources.max_by_key(|it| it.block.body.attributes.len());
            gone.push((source.ok_or_else(|| computed(written.block.span))?, object));
        }
        // The block that has changed least has the first pick.
        gone.sort_by_cached_key(|(_, object)| {
            added
                .iter()
                .map(|real| differences(object, real).len())
                .min()
        });
        let mut ways = Vec::new();
        if gone.len() == added.len() {
            let mut needs = Vec::new();
            let mut unpaired = added.clone();
            for (block, object) in &gone {
                unpaired.sort_by_cached_key(|real| differences(object, real).len());
                let inner = written.inner(name, block, object);
                needs.push(self.argument_by_argument(inner, unpaired.remove(0)));
            }
            ways.push(all_of(needs));
        }
        let mut needs = Vec::new();
        for (nested, object) in gone {
            // Written anew, a block that has only changed would lose its references and comments.
            added.sort_by_cached_key(|real| differences(object, real).len());
            if (added.first()).is_some_and(|real| is_sole || nested.mostly_stays(object, real)) {
                let inner = written.inner(name, nested, object);
                needs.push(self.argument_by_argument(inner, added.remove(0)));
                continue;
            }
            let Nested { block, turn, .. } = nested;
            needs.push(match turn {
                Some((collection, key)) => {
                    let goal = Goal::new(std::slice::from_ref(key), None);
                    self.expr(collection, &goal, written.place)
                }
                None => self.edit(
                    Edit::RemoveBlock((*block).clone()),
                    block.span,
                    written.place,
                ),
            });
        }
        for object in added {
            let text = block_text(name, written.inner_schema(name), object);
            let edit = Edit::AddBlock(written.block.clone(), text);
            needs.push(self.edit(edit, written.block.span, written.place));
        }
        ways.push(all_of(needs));
        any_of(ways)
    }

    fn makes(&self, nested: &Nested, planned: &Value) -> bool {
        nested.block.body.attributes.iter().all(|argument| {
            let value = self.evaluate(&argument.value, &nested.place);
            value.is_null() || (planned.get(&argument.name)).is_some_and(|it| gives(&value, it))
        })
    }

    fn argument_by_argument(&mut self, written: Written, real: &Value) -> Found {
        let mut needs = Vec::new();
        for path in differences(written.planned, real) {
            let attribute = written.schema.and_then(|it| it.attribute_at(path.steps()));
            let is_left_to_provider = attribute.is_some_and(|it| it.is_read_only())
                || (written.planned.get_path(&path)).is_some_and(Value::is_unknown);
            if !is_left_to_provider {
                needs.push(self.body(written, &Goal::new(path.steps(), real.get_path(&path))));
            }
        }
        all_of(needs)
    }
}

/// An attribute that is written as blocks has no schema, and all in it is optional.
fn block_text(name: &str, schema: Option<&schema::Block>, object: &Value) -> String {
    let entries = object.entries().into_iter().flatten();
    let optional = entries.map(|(name, it)| (name.clone(), Attribute::optional(it.ty().clone())));
    let implied = schema::Block::of_attributes(optional);
    nested_block(name, schema.unwrap_or(&implied), object)
}
