//! The diff that Terraform's layout draws. Unlike [`super::diff`], it follows the schema, and keeps
//! every part of a value in its place. Values are compared in clear and redacted after.

mod align;
mod blocks;
mod node;
mod pair;
mod paths;
mod quoting;
mod scalars;
mod shape;
mod values;

use rustc_hash::FxHashMap;

pub(crate) use node::{Body, Content, MarkChange, Member, Node};
use pair::Pair;
use paths::Paths;
pub(crate) use quoting::quote;
use shape::Type;

use super::data::{Data, NULL};
use super::{EntryId, Review, copies};
use crate::document::{Action, Json, Mode, Resource, ResourceChange, Shapes, State};
use crate::parallel::in_parallel;

/// The built-in provider's one resource type has only dynamic attributes, besides its id.
const BUILT_IN_TYPE: &str = "terraform_data";

impl Review {
    pub(crate) fn typed_diff(&self, id: EntryId) -> Node {
        self.typed_diff_of(self.resource(id))
    }

    /// For an object that is not among the entries, such as a deferred one.
    pub(crate) fn typed_diff_of(&self, resource: &ResourceChange) -> Node {
        self.compare_object(resource, Data::sides(&resource.change), None)
    }

    /// What changed outside. Unless the plan only refreshes, that is cut down to the attributes
    /// that its changes read.
    pub(crate) fn typed_drift(&self) -> Vec<(&ResourceChange, Node)> {
        let mut relevant: FxHashMap<&str, Paths> = FxHashMap::default();
        for reference in &self.plan.relevant_attributes {
            let paths = relevant.entry(&reference.resource).or_default();
            paths.add(&Data::from_json(reference.attribute.text()));
        }
        let drifted = |id: EntryId| Some((self.entries[id].drift?, id));
        let mut drifted: Vec<_> = self.ids().filter_map(drifted).collect();
        drifted.sort_unstable();
        let diffs = in_parallel(drifted.len(), |at| {
            let (drift, id) = drifted[at];
            let resource = &self.plan.resource_drift[drift];
            let mut paths = None;
            if !self.is_refresh_only() {
                paths = Some(relevant.get(resource.address.as_str())?);
            }
            let sides = Data::drift_sides(&resource.change, &self.resource(id).change);
            let diff = self.compare_object(resource, sides, paths);
            (self.is_refresh_only() || diff.changes()).then_some((resource, diff))
        });
        diffs.into_iter().flatten().collect()
    }

    /// The root module's outputs. One that does not change comes without its value.
    pub(crate) fn typed_outputs(&self) -> Vec<Member> {
        let mut outputs = Vec::new();
        for (name, change) in &self.plan.output_changes {
            let [before, after] = match change.action {
                Action::NoOp => [NULL.clone(), NULL.clone()],
                _ => Data::sides(change),
            };
            let pair = Pair {
                keeps_empty_strings: true,
                ..Pair::new(&before, &after)
            };
            let node = values::compare(pair.unset_if_null(), Type::DYNAMIC);
            let (root, name) = crate::address::split_root(name);
            let root = crate::text::escape(root);
            outputs.push((format!("{root}{}", quoting::name(name)), node));
        }
        outputs
    }

    fn compare_object(
        &self,
        resource: &ResourceChange,
        [before, after]: [Data; 2],
        relevant: Option<&Paths>,
    ) -> Node {
        let change = &resource.change;
        let mut forcing = Paths::default();
        for path in Data::from_json(change.replace_paths.text()).items() {
            forcing.add(path);
        }
        let mut pair = match change.action {
            Action::Forget => Pair::new(&before, &before),
            _ => Pair::new(&before, &after),
        };
        pair.old.forcing = Some(&forcing);
        pair.new.forcing = Some(&forcing);
        pair.relevant = relevant;
        let root = self.estate_root_at(&resource.address);
        let ty = object_type(
            root.map_or(&self.extension.shapes, |root| &root.shapes),
            &resource.provider_name,
            resource.mode,
            &resource.type_name,
        );
        blocks::block(pair, ty)
    }
}

pub(crate) fn stored_object(state: &State, resource: &Resource) -> Node {
    let [value] = stored(&resource.values, &resource.sensitive_values);
    let ty = object_type(
        &state.shapes,
        &resource.provider_name,
        resource.mode,
        &resource.type_name,
    );
    blocks::block(Pair::new(&value, &value), ty)
}

pub(crate) fn stored_outputs(state: &State) -> Vec<Member> {
    let mut outputs = Vec::new();
    for (name, output) in state.values.iter().flat_map(|values| &values.outputs) {
        let value = output.value.clone().unwrap_or_default();
        let [value] = stored(&value, &Json::of(&output.sensitive));
        let ty = Type::at(&state.shapes.table, state.output_shapes.get(name).copied());
        let node = values::compare(Pair::new(&value, &value), ty);
        outputs.push((quoting::name(name), node));
    }
    outputs
}

fn stored(value: &Json, sensitive: &Json) -> [Data; 1] {
    let mut value = [Data::masked(value, &Json::default(), sensitive)];
    copies::hide(&mut value);
    value
}

fn object_type<'a>(shapes: &'a Shapes, provider: &str, mode: Mode, type_name: &str) -> Type<'a> {
    match shapes.find(provider, mode, type_name) {
        None if type_name == BUILT_IN_TYPE => Type::DYNAMIC,
        id => Type::at(&shapes.table, id),
    }
}
