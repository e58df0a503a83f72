//! A name for a plan's changes, so that folded text still tells two plans apart.

use sha2::{Digest, Sha256};

use super::Review;
use super::data::Data;
use crate::document::{Action, Change};
use crate::parallel::in_parallel;

impl Review {
    /// Equal for plans that make the same changes, whenever they were made.
    ///
    /// Whoever reads a digest could try guesses at a secret in it. So secrets count only together
    /// with the state's lineage, which only those know who can read the state.
    pub(crate) fn digest(&self) -> String {
        if let Some(digest) = &self.digest_when_marked {
            return digest.clone();
        }
        let lineage = &self.extension.lineage;
        let with_secrets = !lineage.is_empty();
        let mut whole = Sha256::new();
        let mut has_secret = false;
        let mut add = |(part, is_secret): (Sha256, bool)| {
            whole.update(part.finalize());
            has_secret |= is_secret;
        };
        let ids: Vec<_> = self.planned().collect();
        let objects = in_parallel(ids.len(), |at| {
            let resource = self.resource(ids[at]);
            let subject = (
                &resource.address,
                &resource.deposed,
                &resource.previous_address,
            );
            let import = (self.is_imported(ids[at]), self.public_import_id(ids[at]));
            of_change(
                &format!("{subject:?} {import:?}"),
                &resource.change,
                with_secrets,
            )
        });
        for object in objects {
            add(object);
        }
        if self.is_refresh_only() {
            for drift in &self.plan.resource_drift {
                add(of_change(&drift.address, &drift.change, with_secrets));
            }
        }
        for name in self.changed_outputs() {
            add(of_change(
                name,
                &self.plan.output_changes[name],
                with_secrets,
            ));
        }
        if has_secret {
            whole.update(lineage);
        }
        hex::encode(&whole.finalize()[..16])
    }
}

/// The hash of one change, and whether it has a secret.
fn of_change(subject: &str, change: &Change, with_secrets: bool) -> (Sha256, bool) {
    let mut hash = Sha256::new();
    hash.update(format!("{subject:?} {:?}\n", change.action));
    // With nothing to leave out, the JSON need not be parsed, which would slow a large plan.
    if change.action != Action::Update && !change.has_sensitive() {
        for part in [&change.before, &change.after, &change.after_unknown] {
            hash.update(part.compact());
            hash.update("\n");
        }
        return (hash, false);
    }
    let [before, after] = Data::sides(change);
    let mut add = |name: &str, old: &Data, new: &Data| {
        hash.update(format!("{name:?} {} {}\n", old.secret, new.secret));
        if with_secrets || !(old.has_secret() || new.has_secret()) {
            hash.update(format!(
                "{}\n{}\n",
                old.inline_revealed(),
                new.inline_revealed()
            ));
        }
    };
    let is_object = !before.fields().is_empty() || !after.fields().is_empty();
    if is_object && !before.secret && !after.secret {
        let only_before = (before.fields().iter()).filter(|(name, _)| after.get(name).is_none());
        for (name, _) in after.fields().iter().chain(only_before) {
            let (old, new) = (before.field(name), after.field(name));
            // What an update leaves alone may be a size or a time, which differs at each refresh.
            if change.action != Action::Update || name == "id" || !old.same(new) {
                add(name, old, new);
            }
        }
    } else {
        add("", &before, &after);
    }
    (hash, before.has_secret() || after.has_secret())
}
