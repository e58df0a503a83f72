//! References from the root module, in place of the ids and ARNs of objects that a plan knows.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::{Level, can_be_set};
use crate::Context;
use crate::plan::{Action, Change, Plan};
use planwalk_lang::addr::{ModuleInstance, Name, ProviderConfig, ResourceInstance};
use planwalk_lang::schema::Block;
use planwalk_lang::syntax::is_identifier;
use planwalk_lang::value::{Kind, Step, Value, quote};

/// The attributes by which one object points to another.
const IDENTIFIERS: [&str; 3] = ["id", "arn", "self_link"];

pub(crate) struct References<'a> {
    context: &'a Context,
    plan: &'a Plan,
    /// By the value of one of their identifiers.
    owners: FxHashMap<&'a str, Vec<Owner<'a>>>,
    /// What each generated block refers to. No other block can refer to one, so only these can
    /// make a cycle.
    made: BTreeMap<ResourceInstance, BTreeSet<&'a ResourceInstance>>,
}

struct Owner<'a> {
    change: &'a Change,
    attribute: &'static str,
    /// Whether the value may turn up elsewhere by chance: a name, a number or another object's id.
    is_common: bool,
}

impl<'a> References<'a> {
    /// Nothing refers to the imports that stay `undeclared`.
    pub(crate) fn new(
        context: &'a Context,
        plan: &'a Plan,
        undeclared: &[ResourceInstance],
    ) -> Self {
        let mut owners: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for change in &plan.changes {
            let resource = &change.address.instance.resource.local;
            if !matches!(change.action, Action::NoOp | Action::Update)
                || undeclared.contains(&change.address.instance)
            {
                continue;
            }
            let Some(schema) = context.resource_schema(&change.provider.provider, resource) else {
                continue;
            };
            for attribute in IDENTIFIERS {
                let value = change.after.get(attribute).filter(|it| !it.is_marked());
                let Some(text) = value.and_then(Value::as_str).filter(|it| !it.is_empty()) else {
                    continue;
                };
                let same = owners.entry(text).or_default();
                let owner = Owner {
                    change,
                    attribute,
                    is_common: is_common(text, &schema.block, &change.after),
                };
                // An id that is also the ARN has one owner.
                same.retain(|other: &Owner| other.change.address != change.address);
                same.push(owner);
            }
        }
        Self {
            context,
            plan,
            owners,
            made: BTreeMap::new(),
        }
    }

    /// An expression for `text`, which is a part of one of the arguments of `user`.
    pub(crate) fn find(&mut self, user: &Change, argument: &str, text: &str) -> Option<String> {
        if let Some(arn) = text.strip_suffix("/*").filter(|it| it.starts_with("arn:")) {
            return Some(format!("\"${{{}}}/*\"", self.find(user, argument, arn)?));
        }
        let owners = self.owners.get(text)?.iter();
        let mut owners = owners.filter(|owner| owner.is_meant_by(argument, &user.provider));
        let owner = owners.next().filter(|_| owners.next().is_none())?;
        let (from, to) = (&user.address.instance, &owner.change.address.instance);
        if self.leads(to, from) {
            return None;
        }
        let expression = if to.module().is_root() {
            format!("{to}.{}", owner.attribute)
        } else {
            self.through_output(to.module(), argument, text)?
        };
        self.made.entry(from.clone()).or_default().insert(to);
        Some(expression)
    }

    fn leads(&self, from: &ResourceInstance, to: &ResourceInstance) -> bool {
        let mut seen = BTreeSet::new();
        let mut next = vec![from];
        while let Some(instance) = next.pop() {
            if seen.insert(instance) {
                next.extend(self.made.get(instance).into_iter().flatten());
            }
        }
        seen.contains(to)
    }

    /// The best place for `text` in the outputs of the call that `module` is in.
    fn through_output(
        &self,
        module: &ModuleInstance,
        argument: &str,
        text: &str,
    ) -> Option<String> {
        let call: ModuleInstance = module.steps().iter().take(1).cloned().collect();
        let declared = &self.context.config.module(&call.path())?.outputs;
        let mut found: Vec<(bool, usize, String)> = Vec::new();
        for (name, value) in self.plan.module_outputs.get(&call)? {
            if declared.get(name).is_none_or(|it| it.deprecated.is_some()) {
                continue;
            }
            value.walk(&mut |path, part| {
                if part.is_marked() {
                    return false;
                }
                if part.as_str() == Some(text) {
                    let steps: String = path.steps().iter().map(step_text).collect();
                    found.push((
                        **name != *argument,
                        path.len(),
                        format!("{call}.{name}{steps}"),
                    ));
                }
                // An element of a set has no index.
                !matches!(part.kind(), Kind::Set(_))
            });
        }
        found.into_iter().min().map(|(.., expression)| expression)
    }
}

impl Owner<'_> {
    /// A common value counts only in an argument that is named after the owner's type, as `role`
    /// and `role_name` are after `aws_iam_role`.
    fn is_meant_by(&self, argument: &str, provider: &ProviderConfig) -> bool {
        if !self.is_common {
            return true;
        }
        let singular = argument.strip_suffix('s').unwrap_or(argument);
        let noun = (singular
            .strip_suffix("_name")
            .or(singular.strip_suffix("_id")))
        .unwrap_or(singular);
        let type_name = self.change.address.instance.type_name();
        self.change.provider == *provider && type_name.ends_with(&format!("_{noun}"))
    }
}

fn is_common(text: &str, schema: &Block, object: &Value) -> bool {
    let is_argument = |name: &Name| {
        let attribute = schema.attributes.get(name);
        attribute.is_none_or(|attribute| can_be_set(name, attribute, Level::Resource))
    };
    // What a provider makes up to tell objects apart has digits and something else.
    let mut is_common = text.chars().all(|c| c.is_ascii_digit())
        || !text.contains(|c: char| c.is_ascii_digit() || c == ':' || c == '/');
    for (name, value) in object.entries().into_iter().flatten() {
        if is_argument(name) && !name.starts_with("tags") {
            is_common |= value.has_string(|it| it == text);
        }
    }
    is_common
}

fn step_text(step: &Step) -> String {
    match (step.name(), step) {
        (Some(name), Step::Attr(_)) if is_identifier(name) => format!(".{name}"),
        (Some(name), _) => format!("[{}]", quote(name)),
        (None, _) => step.to_string(),
    }
}
