//! Finding the objects of one root that refer to what another root destroys.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::AhoCorasick;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::plan::{Change, Plan};
use crate::record::{SHORT_NUMBER, is_whole_word};
use planwalk_lang::addr::{self, ConfigResource, Mode};
use planwalk_lang::state::State;
use planwalk_lang::value::Value;

/// Providers have agreed that these name an object, whichever others repeat them.
const NAMING_ATTRIBUTES: [&str; 3] = ["id", "arn", "self_link"];

/// An object that is destroyed while objects of a root downstream still refer to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StillUsed {
    pub root: String,
    pub address: String,
    pub user_root: String,
    pub users: Vec<String>,
    /// The users' root is not in this run, or its plan leaves them as they are. Otherwise they let
    /// go of the object later in the same apply.
    pub is_left_broken: bool,
}

/// The texts in a root's outputs that name an object which its plan destroys.
pub struct PublishedIds {
    finder: AhoCorasick,
    /// By pattern of the finder.
    owners: Vec<addr::Object>,
}

impl PublishedIds {
    /// `None` if there are none.
    pub fn of(plan: &Plan) -> Option<Self> {
        let mut destroyed = plan.changes.iter().filter(|it| it.action.destroys());
        destroyed.clone().next()?;
        let mut published = FxHashSet::default();
        for output in plan.outputs.values() {
            output.before.walk(&mut |_, part| {
                published.extend(part.as_name().cloned());
                true
            });
        }
        let mut holders = FxHashMap::<&str, usize>::default();
        for change in &plan.changes {
            let texts: BTreeSet<_> = texts_of(&change.before).map(|(_, text)| text).collect();
            for text in texts {
                *holders.entry(text).or_default() += 1;
            }
        }
        let (mut texts, mut owners) = (Vec::new(), Vec::new());
        for change in &mut destroyed {
            for (name, text) in texts_of(&change.before) {
                let names_it = NAMING_ATTRIBUTES.contains(&name) || holders[text] == 1;
                if names_it && published.contains(text) && !survives(change, name) {
                    texts.push(text);
                    owners.push(change.address.clone());
                }
            }
        }
        let finder = AhoCorasick::new(&texts).ok()?;
        (!texts.is_empty()).then_some(Self { finder, owners })
    }

    /// For each destroyed object, those in `state` that hold its name and depend on one of `readers`.
    pub fn users(
        &self,
        state: &State,
        readers: &[ConfigResource],
    ) -> BTreeMap<&addr::Object, BTreeSet<addr::Object>> {
        let mut users = BTreeMap::<_, BTreeSet<_>>::new();
        for (address, instance) in state.instances() {
            let Some(object) = &instance.current else {
                continue;
            };
            let reads = object.dependencies.iter().any(|it| readers.contains(it));
            if address.mode() != Mode::Managed || !reads {
                continue;
            }
            object.untyped_attributes().walk(&mut |_, part| {
                let text = part.as_str().unwrap_or_default();
                for found in self.finder.find_overlapping_iter(text) {
                    if is_whole_word(&text[..found.start()], &text[found.end()..]) {
                        let owner = &self.owners[found.pattern().as_usize()];
                        users.entry(owner).or_default().insert(address.current());
                    }
                }
                true
            });
        }
        users
    }
}

/// An object's own attributes that are long enough to tell it by.
fn texts_of(object: &Value) -> impl Iterator<Item = (&str, &str)> {
    let attributes = object.entries().into_iter().flatten();
    attributes
        .filter_map(|(name, value)| Some((&**name, value.as_str()?)))
        .filter(|(_, text)| text.len() > SHORT_NUMBER)
}

/// Whether the replacement goes by the same name.
fn survives(change: &Change, attribute: &str) -> bool {
    change.after.get(attribute) == change.before.get(attribute)
}
