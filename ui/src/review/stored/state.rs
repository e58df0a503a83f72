//! The items of a state, and the one way to their values.

use super::item::{self, IDENTIFIERS, Item, Leaf};
use super::secrets::Secrets;
use crate::address::{Address, split_key};
use crate::document::{self, Change};
use crate::parallel::in_parallel;
use crate::review::data::{Data, Kind};
use crate::review::diff::{self, ChangeContext, Detail, Row};

#[derive(Default)]
pub struct StoredState {
    /// The objects by module and address, then the outputs.
    pub(crate) items: Vec<Item>,
    /// Each with the place of its caller, which comes before it.
    pub(crate) modules: Vec<(Address, Option<usize>)>,
    secrets: Secrets,
}

impl StoredState {
    /// This reads every value, so it is not for the thread that draws.
    pub fn new(document: &document::State) -> Self {
        let mut state = Self::default();
        let Some(values) = &document.values else {
            return state;
        };
        state.add_module(&values.root_module, None);
        let outputs = values.outputs.iter();
        (state.items).extend(outputs.map(|(name, output)| Item::of_output(name, output)));
        state.secrets = Secrets::of(&state.items);
        let summaries = in_parallel(state.items.len(), |at| {
            state.items[at].summarise(&state.data(at))
        });
        for (item, summary) in state.items.iter_mut().zip(summaries) {
            item.summary = summary;
        }
        state
    }

    fn add_module(&mut self, module: &document::Module, place: Option<usize>) {
        let mut resources: Vec<_> = module.resources.iter().collect();
        resources.sort_by_cached_key(|it| (split_key(&it.address).0, it.index.parse::<u64>()));
        (self.items).extend(resources.iter().map(|it| Item::of_object(it, place)));
        for child in &module.child_modules {
            self.modules.push((Address::new(&child.address), place));
            self.add_module(child, Some(self.modules.len() - 1));
        }
    }

    fn data(&self, at: usize) -> Data {
        let item = &self.items[at];
        let mut data = item.data();
        self.secrets.hide_in(&mut data);
        // Only the schema knows which attributes are always secret.
        if item.lacks_schema() {
            match &mut data.kind {
                Kind::Object(fields) => {
                    for (key, value) in fields {
                        value.secret |= !IDENTIFIERS.contains(&key.as_str()) && !value.is_empty();
                    }
                }
                _ => data.secret = true,
            }
        }
        data
    }

    pub(crate) fn rows(&self, at: usize) -> Vec<Row> {
        let options = diff::Options {
            detail: Detail::Full,
            reveal: None,
        };
        diff::of_stored(&self.data(at), options)
    }

    pub(crate) fn leaves(&self, at: usize) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        item::collect_leaves(&self.data(at), "", &mut leaves);
        leaves
    }

    /// What differs in one of this state's objects.
    pub(crate) fn difference(&self, change: &Change) -> Vec<Row> {
        let mut sides = Data::sides(change);
        for side in &mut sides {
            self.secrets.hide_in(side);
        }
        let options = diff::Options {
            detail: Detail::Printed,
            reveal: None,
        };
        diff::of_object(change, &sides, ChangeContext::default(), options)
    }
}
