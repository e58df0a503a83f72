//! How a new plan differs from the one that was under review before it.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entry, EntryId, Review, Styled};
use crate::address;
use crate::document::Change;
use crate::effect::Effect;
use crate::role::Role;
use crate::text::plural;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Gone,
    New,
    /// The same kind of change, with another diff.
    Different,
}

pub(crate) struct Revision {
    /// An object whose kind of change is another is both gone and new.
    changes: Vec<(Effect, Fate)>,
    /// Most dangerous first. A new move stands for the destroy and the create that it ends.
    listed: Vec<(Effect, Fate, String)>,
    /// The objects that only the new plan destroys, at whatever address the old one had them.
    newly_destroyed: Vec<String>,
    /// What has become of each output's change, unless that is the same.
    outputs: Vec<Fate>,
    /// Whether a gate denied the old plan, and the new one.
    denied: (bool, bool),
}

impl Revision {
    pub(crate) fn between(old: &Review, new: &Review) -> Self {
        let lasting = &with_outside_wildcards(old) & &with_outside_wildcards(new);
        let listed = |review: &Review, id: EntryId| match review.entries[id].effect {
            Effect::Unchanged => false,
            // An object can differ from the state though nobody touched it, and an update hides that.
            Effect::Drift if !review.is_refresh_only() => {
                let count = review.entries[id].outside_wildcards.len();
                count > 0 && !lasting.contains(&(review.identity(id), count))
            }
            _ => true,
        };
        let mut earlier = FxHashMap::default();
        for id in old.ids().filter(|id| listed(old, *id)) {
            for effect in effects(&old.entries[id]) {
                earlier.insert((stored_at(old, id), effect), id);
            }
        }
        let name = |review: &Review, id| address::short(&review.name(id));
        let (mut changes, mut lines) = (Vec::new(), Vec::new());
        let mut ended_by_moves = FxHashSet::default();
        for id in new.ids().filter(|id| listed(new, *id)) {
            let entry = &new.entries[id];
            for effect in effects(entry) {
                // A diff belongs to an update, and not to the move that comes with it.
                let differs = |was: &Entry| {
                    (was.effect, entry.effect) == (effect, effect)
                        && was.fingerprint != entry.fingerprint
                };
                let fate = match earlier.remove(&(stored_at(new, id), effect)) {
                    None => Fate::New,
                    Some(was) if effect == Effect::Move && old.address(was) != new.address(id) => {
                        Fate::Different
                    }
                    // A fingerprint covers the address too, and the same change at another one is no news.
                    Some(was)
                        if old.address(was) == new.address(id) && differs(&old.entries[was]) =>
                    {
                        Fate::Different
                    }
                    Some(_) => continue,
                };
                changes.push((effect, fate));
                let mut line = name(new, id);
                if let Some(previous) = &new.resource(id).previous_address
                    && (effect, fate) == (Effect::Move, Fate::New)
                {
                    ended_by_moves.insert((previous.as_str(), Effect::Destroy));
                    ended_by_moves.insert((new.address(id), Effect::Create));
                    line = format!("{line}  was {}", address::short(previous));
                }
                lines.push((effect, fate, line));
            }
        }
        for ((_, effect), id) in earlier {
            changes.push((effect, Fate::Gone));
            if !ended_by_moves.contains(&(old.address(id), effect)) {
                lines.push((effect, Fate::Gone, name(old, id)));
            }
        }
        lines.sort();

        Self {
            changes,
            listed: lines,
            newly_destroyed: newly_destroyed(old, new),
            outputs: output_fates(old, new),
            denied: (old.is_denied(), new.is_denied()),
        }
    }

    fn counts(&self) -> BTreeMap<(Fate, Effect), usize> {
        let mut counts = BTreeMap::new();
        for (effect, fate) in &self.changes {
            *counts.entry((*fate, *effect)).or_insert(0) += 1;
        }
        counts
    }

    /// `2 destroys gone, 1 new update`
    pub(crate) fn summary(&self) -> Styled {
        let parts = self.parts(|_| true);
        if parts.is_empty() {
            return Styled::plain("the plan is the same");
        }
        joined(parts, ", ")
    }

    /// `6 destroys and 6 creates become 6 moves.`
    pub(crate) fn sentence(&self) -> Styled {
        let counts = self.counts();
        let listed = |wanted: Fate| {
            let (mut parts, mut total) = (Vec::new(), 0);
            for (&(_, effect), &count) in counts.iter().filter(|((fate, _), _)| *fate == wanted) {
                let mut part = plural(count, noun(effect));
                // Without this, an update that passes to a neighbour would read as one that is left.
                if (wanted, effect) == (Fate::New, Effect::Update)
                    && counts.contains_key(&(Fate::Gone, effect))
                {
                    part += if count == 1 {
                        " of another object"
                    } else {
                        " of other objects"
                    };
                }
                parts.push((role(effect, wanted), part));
                total += count;
            }
            (joined(parts, " and "), total)
        };
        let (gone, gone_count) = listed(Fate::Gone);
        let (new, new_count) = listed(Fate::New);
        let ending = if gone_count == 1 { "s" } else { "" };
        let mut sentence = match (gone_count, new_count) {
            (0usize, 0usize) => Styled::default(),
            (0, _) => Styled::plain("The plan gains ").then(&new),
            (_, 0) => gone.and(Role::Text, format!(" leave{ending} the plan")),
            _ => (gone.and(Role::Text, format!(" become{ending} "))).then(&new),
        };
        let rest = joined(self.parts(|fate| fate == Fate::Different), ", ");
        match (sentence.is_empty(), rest.is_empty()) {
            (true, true) => sentence.push(Role::Text, "No change comes or goes"),
            (true, false) => sentence.push(Role::Text, "The same objects change; "),
            (false, false) => sentence.push(Role::Text, "; "),
            (false, true) => {}
        }
        sentence.then(&rest).and(Role::Text, ".")
    }

    /// Says so if the new plan destroys what the old one did not.
    pub(crate) fn warning(&self) -> Option<Styled> {
        let (first, others) = self.newly_destroyed.split_first()?;
        let text = match others.len() {
            0 => format!("With this fix the plan also DESTROYS {first}."),
            more => format!("With this fix the plan also DESTROYS {first} and {more} more."),
        };
        Some(Styled::new(Role::Danger, text))
    }

    /// Some words for each kind of change with a wanted fate, for the outputs and for the gates.
    fn parts(&self, is_wanted: impl Fn(Fate) -> bool) -> Vec<(Role, String)> {
        let differ = |count| if count == 1 { "differs" } else { "differ" };
        let mut counts = self.counts();
        counts.retain(|(fate, _), _| is_wanted(*fate));
        let mut parts = Vec::new();
        for ((fate, effect), count) in counts {
            let noun = noun(effect);
            let part = match fate {
                Fate::Gone => format!("{} gone", plural(count, noun)),
                Fate::New => plural(count, &format!("new {noun}")),
                Fate::Different => format!("{} {}", plural(count, noun), differ(count)),
            };
            parts.push((role(effect, fate), part));
        }
        for fate in [Fate::Gone, Fate::New, Fate::Different] {
            let count = self.outputs.iter().filter(|it| **it == fate).count();
            let part = match fate {
                _ if count == 0 => continue,
                Fate::Gone => format!("{} gone", plural(count, "output change")),
                Fate::New => plural(count, "new output change"),
                Fate::Different => format!("{} {}", plural(count, "output"), differ(count)),
            };
            parts.push((role(Effect::Update, fate), part));
        }
        match self.denied {
            (false, true) => parts.push((Role::Error, "now denied".to_owned())),
            (true, false) => parts.push((Role::Text, "no longer denied".to_owned())),
            _ => {}
        }
        parts
    }

    /// A line for each object, and at most `limit` lines.
    pub(crate) fn lines(&self, limit: usize) -> Vec<Styled> {
        let shown = if self.listed.len() > limit {
            limit.saturating_sub(1)
        } else {
            limit
        };
        let mut lines = Vec::new();
        for (effect, fate, name) in self.listed.iter().take(shown) {
            let word = match fate {
                Fate::Gone => "gone",
                Fate::New => "new",
                Fate::Different => "differs",
            };
            let lead = format!("  {word:<7} {:>3} ", effect.symbol());
            lines.push(Styled::new(role(*effect, *fate), lead).and(Role::Text, name));
        }
        if self.listed.len() > shown {
            let more = self.listed.len() - shown;
            lines.push(Styled::new(Role::Dim, format!("  and {more} more")));
        }
        lines
    }
}

fn output_fates(old: &Review, new: &Review) -> Vec<Fate> {
    let mut earlier: FxHashSet<_> = old.changed_outputs().collect();
    let mut fates = Vec::new();
    for name in new.changed_outputs() {
        let changes = [old, new].map(|review| &review.plan.output_changes[name]);
        if !earlier.remove(name) {
            fates.push(Fate::New);
        } else if !is_same(changes[0], changes[1]) {
            fates.push(Fate::Different);
        }
    }
    fates.extend(earlier.iter().map(|_| Fate::Gone));
    fates
}

/// An object stays the same one when a `moved` block gives it another address.
fn stored_at(review: &Review, id: EntryId) -> (&str, Option<&str>) {
    let previous = review.resource(id).previous_address.as_deref();
    (previous.unwrap_or(review.address(id)), review.deposed(id))
}

/// An edit of the state changes addresses without a trace, so objects are also known by their values.
fn newly_destroyed(old: &Review, new: &Review) -> Vec<String> {
    fn destroyed(review: &Review) -> impl Iterator<Item = (EntryId, &str)> {
        let ids = review
            .planned()
            .filter(|id| review.entries[*id].effect.destroys());
        ids.map(|id| (id, review.resource(id).change.before.text()))
    }
    let earlier: FxHashSet<_> = destroyed(old).map(|(_, value)| value).collect();
    let fresh = destroyed(new).filter(|(_, value)| !earlier.contains(value));
    fresh.map(|(id, _)| address::short(&new.name(id))).collect()
}

/// An object that is moved or imported, and changed too, counts for both.
fn effects(entry: &Entry) -> impl Iterator<Item = Effect> {
    std::iter::once(entry.effect).chain(entry.besides)
}

/// With commas between the parts, and `last` before the last.
fn joined(parts: Vec<(Role, String)>, last: &str) -> Styled {
    let mut line = Styled::default();
    for (at, (role, part)) in parts.iter().enumerate() {
        if at > 0 {
            line.push(Role::Text, if at + 1 == parts.len() { last } else { ", " });
        }
        line.push(*role, part);
    }
    line
}

/// The objects that have gained wildcards outside, each with their number.
fn with_outside_wildcards(review: &Review) -> FxHashSet<(u64, usize)> {
    let counts = review
        .ids()
        .map(|id| (id, review.entries[id].outside_wildcards.len()));
    let found = counts.filter(|(_, count)| *count > 0);
    found
        .map(|(id, count)| (review.identity(id), count))
        .collect()
}

fn is_same(old: &Change, new: &Change) -> bool {
    old.action == new.action
        && old.before.text() == new.before.text()
        && old.after.text() == new.after.text()
        && old.after_unknown.text() == new.after_unknown.text()
        && old.after_sensitive.text() == new.after_sensitive.text()
}

fn noun(effect: Effect) -> &'static str {
    match effect {
        Effect::Replace => "replacement",
        Effect::Drift => "outside change",
        effect => effect.verb(),
    }
}

/// A destroy that is gone is no longer a danger, and is not coloured as one.
fn role(effect: Effect, fate: Fate) -> Role {
    if fate == Fate::Gone {
        Role::Text
    } else {
        effect.role()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The refresh finds `found` in the attribute `cidr` of one object, which has this action.
    fn review(action: &str, found: &str) -> Review {
        let object =
            |change| json!([{"address": "a.b", "type": "a", "name": "b", "change": change}]);
        let value = |cidr: &str, size: u8| json!({"cidr": cidr, "size": size});
        let after = value(found, if action == "update" { 2 } else { 1 });
        let plan = json!({
            "resource_drift": object(json!({"actions": ["update"], "before": value("x", 1), "after": value(found, 1)})),
            "resource_changes": object(json!({"actions": [action], "before": value(found, 1), "after": after})),
        });
        Review::new(serde_json::from_str(&plan.to_string()).unwrap())
    }

    #[test]
    fn an_object_is_followed_to_its_new_address() {
        let plan = |changes: &[(&str, Option<&str>, &str, &str)]| {
            let changes = changes.iter().map(|(name, previous, action, id)| {
                json!({
                    "address": format!("a.{name}"), "previous_address": previous, "type": "a", "name": name,
                    "change": {"actions": [action], "before": {"id": id}},
                })
            });
            let plan = json!({"resource_changes": changes.collect::<Vec<_>>()});
            Review::new(serde_json::from_str(&plan.to_string()).unwrap())
        };
        let old = plan(&[
            ("b", None, "delete", "1"),
            ("c", None, "create", ""),
            ("d", None, "delete", "2"),
        ]);
        let new = plan(&[
            ("c", Some("a.b"), "no-op", "1"),
            ("e", Some("a.d"), "delete", "2"),
        ]);
        let revision = Revision::between(&old, &new);
        let sentence = revision.sentence().to_string();
        assert_eq!(sentence, "1 destroy and 1 create become 1 move.");
        let lines: Vec<_> = revision.lines(9).iter().map(Styled::to_string).collect();
        assert_eq!(lines, ["  new      -> a.c  was a.b"]);
        assert!(revision.warning().is_none());

        let [to_c, to_f] = ["c", "f"].map(|name| plan(&[(name, Some("a.b"), "no-op", "1")]));
        let summary = Revision::between(&to_c, &to_f).summary().to_string();
        assert_eq!(summary, "1 move differs");

        let other = plan(&[("d", None, "delete", "3")]);
        let warning = Revision::between(&old, &other).warning().unwrap();
        assert_eq!(
            warning.to_string(),
            "With this fix the plan also DESTROYS a.d."
        );

        let [one, another] = ["b", "c"].map(|name| plan(&[(name, None, "update", "1")]));
        let sentence = Revision::between(&one, &another).sentence().to_string();
        assert_eq!(sentence, "1 update becomes 1 update of another object.");
    }

    #[test]
    fn a_difference_that_an_update_hid_is_no_new_outside_change() {
        let summary = |old, new| Revision::between(&old, &new).summary().to_string();
        for found in ["y", "0.0.0.0/0"] {
            let said = summary(review("update", found), review("no-op", found));
            assert_eq!(said, "1 update gone");
        }
        let said = summary(review("no-op", "y"), review("no-op", "0.0.0.0/0"));
        assert_eq!(said, "1 new outside change");
    }
}
