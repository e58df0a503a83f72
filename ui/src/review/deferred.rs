//! What a plan leaves for a later round, with as much of its diff as is known.

use rustc_hash::FxHashMap;

use super::data::Data;
use super::diff::{self, ChangeContext, Row};
use super::{Notice, NoticeKind, Review, Styled};
use crate::address;
use crate::document::{self, Action, Deferral, PlanExtension, ResourceChange};
use crate::effect::Effect;
use crate::role::Role;

/// One deferred thing, or instances of one resource with the same reason and the same diff.
pub(crate) struct DeferredGroup {
    /// Their addresses in a few words, as in `a.b[0-2]`.
    pub name: String,
    pub count: usize,
    pub explanation: String,
    /// What is expected to happen, if it is an object or an output.
    pub action: Option<Action>,
    /// It is a block with stored instances, which may all stay. Its diff is that of a new one.
    is_diff_an_example: bool,
    subject: Subject,
}

enum Subject {
    /// An index into the document's deferred changes.
    Object(usize),
    Output(String),
    Other,
}

impl DeferredGroup {
    /// The expected action's symbol with a space after it, if anything is known to change.
    pub(crate) fn sign(&self) -> Styled {
        match self.action {
            None | Some(Action::NoOp) => Styled::default(),
            Some(action) => {
                let effect = Effect::of_action(action);
                Styled::new(effect.role(), format!("{} ", effect.symbol_for(action)))
            }
        }
    }

    /// `DEFERRED create: its instances are not known; waits for a.b`
    pub(crate) fn headline(&self) -> Styled {
        Styled::new(Role::Warning, "DEFERRED").and(
            Role::Text,
            format!("{}: {}", self.expectation(), self.explanation),
        )
    }

    /// What must be said above its diff.
    pub(crate) fn caption(&self) -> Option<&'static str> {
        (self.is_diff_an_example).then_some("A new instance, if any is needed, would have:")
    }

    /// What follows the word "deferred".
    pub(crate) fn expectation(&self) -> String {
        match self.action {
            None => String::new(),
            Some(Action::NoOp) => ", with no change known yet".to_owned(),
            Some(action) => format!(" {}", Effect::of_action(action).verb()),
        }
    }
}

/// The last word on a plan with a further round, and on its apply.
pub(crate) fn deferred_line(count: usize) -> Option<String> {
    match count {
        0 => None,
        1 => Some("DEFERRED: 1 more change waits for a later round.".to_owned()),
        _ => Some(format!(
            "DEFERRED: {count} more changes wait for a later round."
        )),
    }
}

impl Review {
    pub(crate) fn deferred(&self) -> &[DeferredGroup] {
        &self.deferred
    }

    /// A block whose instances are unknown counts as one.
    pub(crate) fn deferred_count(&self) -> usize {
        self.deferred.iter().map(|group| group.count).sum()
    }

    pub(crate) fn deferred_line(&self) -> Option<String> {
        deferred_line(self.deferred_count()).filter(|_| !self.is_errored())
    }

    pub(crate) fn deferred_object(&self, group: &DeferredGroup) -> Option<&ResourceChange> {
        match group.subject {
            Subject::Object(at) => Some(&self.plan.deferred_changes[at].resource_change),
            _ => None,
        }
    }

    pub(crate) fn deferred_diff(&self, group: &DeferredGroup, options: diff::Options) -> Vec<Row> {
        if let Subject::Output(name) = &group.subject {
            let change = &self.extension.deferred_outputs[name];
            return diff::of_values([(name.as_str(), change)].into_iter(), options);
        }
        let Some(resource) = self.deferred_object(group) else {
            return Vec::new();
        };
        let declarations = &self.extension.declarations;
        let block = declarations.get(&address::declaration(&resource.address));
        let context = ChangeContext {
            arguments: block.and_then(|block| block.arguments.as_deref()),
            public_keys: self.extension.public_keys.get(&resource.address),
            ..ChangeContext::default()
        };
        let change = &resource.change;
        diff::of_object(change, &Data::sides(change), context, options)
    }
}

pub(super) fn notice(review: &Review) -> Option<Notice> {
    review.deferred_line()?;
    let text = format!(
        "This plan is one round of several: it defers {}, to be planned and reviewed after this is applied.",
        crate::text::plural(review.deferred_count(), "change"),
    );
    Some(Notice::new(NoticeKind::Deferred, &text, None))
}

/// Another tool's plan has only the word for its reason.
fn inferred(change: &document::DeferredChange) -> Deferral {
    let message = match change.reason.as_str() {
        "instance_count_unknown" => "its instances are not known",
        "resource_config_unknown" => "its arguments are not known",
        "provider_config_unknown" => "its provider's configuration is not known",
        "absent_prereq" => "something that it needs does not exist",
        "deferred_prereq" => "it depends on something that is deferred",
        _ => "no reason is given",
    };
    Deferral {
        address: change.resource_change.address.clone(),
        deposed: change.resource_change.deposed.clone(),
        reason: change.reason.clone(),
        message: message.to_owned(),
        ..Deferral::default()
    }
}

/// Gives each deferred change that lacks one its entry in the extension.
pub(super) fn complete(plan: &document::Plan, extension: &mut PlanExtension) {
    if extension.deferred.is_empty() {
        extension.deferred = plan.deferred_changes.iter().map(inferred).collect();
    }
}

pub(super) fn group(plan: &document::Plan, extension: &PlanExtension) -> Vec<DeferredGroup> {
    let changes = plan.deferred_changes.iter().map(|it| &it.resource_change);
    let changes: FxHashMap<_, _> = (changes.enumerate())
        .map(|(at, it)| ((&it.address, &it.deposed), (at, &it.change)))
        .collect();
    let change_of = |it: &Deferral| changes.get(&(&it.address, &it.deposed)).copied();
    let contents = |it: &Deferral| {
        let (_, change) = change_of(it)?;
        let sides = [&change.before, &change.after, &change.after_unknown];
        Some((change.action, sides.map(|side| side.text())))
    };
    let belong_together = |a: &Deferral, b: &Deferral| {
        address::split_key(&a.address).0 == address::split_key(&b.address).0
            && (a.deposed.is_none() && b.deposed.is_none())
            && a.message == b.message
            && contents(a) == contents(b)
    };
    let mut groups = Vec::new();
    for members in extension.deferred.chunk_by(belong_together) {
        let first = &members[0];
        let name = match (members, &first.deposed) {
            (_, Some(key)) => format!("{} (deposed {key})", first.address),
            ([only], None) => only.address.clone(),
            _ => address::compress(members.iter().map(|it| it.address.as_str())).join(", "),
        };
        let output = extension.deferred_outputs.get(&first.address);
        let (subject, action) = match (change_of(first), output) {
            (Some((at, change)), _) => (Subject::Object(at), Some(change.action)),
            (None, Some(change)) => (Subject::Output(first.address.clone()), Some(change.action)),
            (None, None) => (Subject::Other, None),
        };
        let is_diff_an_example = first.stored_instances > 0 && action == Some(Action::Create);
        groups.push(DeferredGroup {
            name,
            count: members.len(),
            explanation: first.message.clone(),
            action: action.filter(|_| !is_diff_an_example),
            is_diff_an_example,
            subject,
        });
    }
    groups
}
