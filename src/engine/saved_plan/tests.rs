use std::collections::BTreeMap;

use super::file::{MAGIC, wrap};
use super::version_2;
use crate::plan::{Action, LeftOutReason, Plan, Step};
use crate::test_support::{TestProject, destroy_count};
use crate::{PlanOptions, explain};
use planwalk_lang::addr::ResourceInstance;

const VERSION_1: &[u8] = include_bytes!("../../../tests/integration/engine/samples/version-1.plan");
const VERSION_1_MODULES: &[u8] =
    include_bytes!("../../../tests/integration/engine/samples/modules-version-1.plan");

/// The length of the version line and the checksum.
const PREFIX: usize = "planwalk plan 2\n".len() + 4;

fn root(generation: u32) -> String {
    format!(
        r#"locals {{ generation = {generation} }}
        module "m" {{
          source     = "./m"
          for_each   = toset(["a", "b\"c"])
          generation = local.generation
        }}
        resource "terraform_data" "base" {{ triggers_replace = local.generation }}
        resource "terraform_data" "top" {{ input = terraform_data.base.id }}
        output "ids" {{ value = [for m in module.m : m.id] }}"#
    )
}

const CHILD: &str = r#"variable "generation" {}
    resource "terraform_data" "first" {
      count            = 2
      input            = { keys = ["public", sensitive("secret")] }
      triggers_replace = var.generation
      lifecycle { create_before_destroy = true }
    }
    output "id" { value = terraform_data.first[0].id }"#;

struct NoRepository;

impl explain::Repository for NoRepository {
    fn changed_since(
        &self,
        _: &str,
        _: &[std::path::PathBuf],
    ) -> std::collections::BTreeSet<std::path::PathBuf> {
        Default::default()
    }

    fn read(&self, _: &str, _: &std::path::Path) -> Option<Vec<u8>> {
        None
    }
}

/// A plan with modules, replacements, secrets, causes and objects that are left out.
fn rich_plan() -> (TestProject, Plan) {
    let mut project = TestProject::with_files(&[("main.tf", &root(1)), ("m/main.tf", CHILD)]);
    project.apply();
    project.edit(&root(2));
    let outcome = project.try_plan(&PlanOptions {
        excludes: vec!["terraform_data.top".parse().unwrap()],
        ..PlanOptions::default()
    });
    let mut plan = outcome.plan.unwrap();
    explain::explain(
        &mut plan,
        &project.context,
        &outcome.inspector.unwrap(),
        &project.state,
        &NoRepository,
        None,
    );
    (project, plan)
}

#[track_caller]
fn refusal(bytes: &[u8]) -> String {
    Plan::decode(bytes).unwrap_err().to_string()
}

#[track_caller]
fn assert_same(a: &Plan, b: &Plan) {
    assert_eq!(a.changes, b.changes);
    assert_eq!(a.outputs, b.outputs);
    assert_eq!(a.module_outputs, b.module_outputs);
    assert_eq!(a.left_out, b.left_out);
    assert_eq!(a.steps, b.steps);
    assert_eq!(a.causes, b.causes);
    assert_eq!(a.modules, b.modules);
    assert_eq!(a.excludes, b.excludes);
    assert_eq!(a.sources, b.sources);
    assert_eq!(a.origin, b.origin);
    assert_eq!(a.encode().unwrap(), b.encode().unwrap());
}

#[test]
fn a_plan_is_read_back_whole_and_applies() {
    let (mut project, plan) = rich_plan();
    assert!(!plan.left_out.is_empty() && !plan.causes.hops.is_empty());
    let read = Plan::decode(&plan.encode().unwrap()).unwrap();
    assert_same(&plan, &read);
    project.apply_plan(&read);
    // Only `base` was held back.
    assert_eq!(destroy_count(&project.plan()), 1);
}

#[test]
fn version_1_is_given_steps_and_typed_causes() {
    let plan = Plan::decode(VERSION_1_MODULES).unwrap();
    let object = |address: &str| address.parse::<ResourceInstance>().unwrap().current();
    assert_eq!(
        plan.why_left_out(&object("terraform_data.base")),
        Some(&LeftOutReason::NeededBy(object("terraform_data.top")))
    );
    let first = plan.change(&object(r#"module.m["a"].terraform_data.first"#));
    assert_eq!(first.unwrap().action, Action::CreateThenDelete);
    assert_eq!(plan.operations().flatten().count(), 8);
    assert!(
        plan.causes
            .hops
            .iter()
            .any(|hop| hop.subject == "var.generation")
    );
    assert_same(&plan, &Plan::decode(&plan.encode().unwrap()).unwrap());
}

#[test]
fn version_1_with_causes_that_do_not_parse_is_refused() {
    let mut contents = VERSION_1[PREFIX..].to_vec();
    let start = contents
        .windows(8)
        .position(|bytes| bytes == br#"{"hops":"#);
    contents[start.unwrap()] = b'?';
    assert!(refusal(&wrap(MAGIC, 1, &contents)).contains("its causes"));
}

#[test]
fn any_cut_or_changed_byte_is_refused() {
    let version_2 = Plan::decode(VERSION_1).unwrap().encode().unwrap();
    for bytes in [VERSION_1, &version_2] {
        for at in 0..bytes.len() {
            let mut changed = bytes.to_vec();
            changed[at] ^= 1;
            assert!(
                Plan::decode(&bytes[..at]).is_err() && Plan::decode(&changed).is_err(),
                "at {at}"
            );
        }
    }
}

#[test]
fn a_changed_byte_under_a_true_checksum_does_not_panic() {
    let contents = version_2::write(&Plan::decode(VERSION_1).unwrap()).unwrap();
    for at in 0..contents.len() {
        let mut changed = contents.clone();
        changed[at] ^= 4;
        if let Ok(plan) = Plan::decode(&wrap(MAGIC, 2, &changed)) {
            assert_eq!(plan.stages().len(), plan.changes.len());
        }
    }
}

/// The plan as a later planwalk might write it: with these features, and one more field in its body.
fn from_later_writer(plan: &Plan, requires: &[&str], field: &[u8]) -> Vec<u8> {
    let header =
        |requires: &[&str]| rmp_serde::to_vec(&BTreeMap::from([("requires", requires)])).unwrap();
    let mut body = version_2::write(plan).unwrap().split_off(header(&[]).len());
    // The body is a map with a 16-bit length.
    assert_eq!(body[..2], [0xde, 0]);
    body[2] += 1;
    body.extend(rmp_serde::to_vec("added_later").unwrap());
    body.extend(field);
    wrap(MAGIC, 2, &[header(requires), body].concat())
}

#[test]
fn an_unknown_field_is_ignored_unless_its_feature_is_required() {
    let (_, plan) = rich_plan();
    let field = rmp_serde::to_vec(&BTreeMap::from([("list", [1, 2])])).unwrap();
    assert_same(
        &plan,
        &Plan::decode(&from_later_writer(&plan, &[], &field)).unwrap(),
    );
    let message = refusal(&from_later_writer(&plan, &["time-travel"], &field));
    assert!(message.contains(r#"lacks: "time-travel""#), "{message}");
    assert!(refusal(b"planwalk plan 3\n").contains("version 3"));
}

#[test]
fn only_a_plan_with_a_sensitive_import_id_requires_that_feature() {
    for (id, required) in [
        (r#""x""#, &[][..]),
        (r#"sensitive("x")"#, &["sensitive-imports"]),
    ] {
        let config = format!(
            "resource \"terraform_data\" \"a\" {{}}\nimport {{\nto = terraform_data.a\nid = {id}\n}}"
        );
        let project = TestProject::with_files(&[("main.tf", &config)]);
        let bytes = version_2::write(&project.plan()).unwrap();
        let header: BTreeMap<String, Vec<String>> = rmp_serde::from_slice(&bytes).unwrap();
        assert_eq!(header["requires"], required);
        Plan::decode(&wrap(MAGIC, 2, &bytes)).unwrap();
    }
}

#[test]
fn an_endlessly_nested_field_is_refused() {
    let arrays_in_arrays = vec![0x91; 1_000_000];
    assert!(
        refusal(&from_later_writer(&Plan::default(), &[], &arrays_in_arrays)).contains("damaged")
    );
}

#[test]
fn damaged_steps_are_refused() {
    let (_, plan) = rich_plan();
    let check = |damage: &dyn Fn(&mut Plan), expected: &str| {
        let mut damaged = plan.clone();
        damage(&mut damaged);
        let message = refusal(&damaged.encode().unwrap());
        assert!(message.contains(expected), "{message}");
    };
    let destroy = plan
        .steps
        .steps
        .iter()
        .position(|step| matches!(step, Step::Destroy { .. }))
        .unwrap();
    let (first, then) = plan.steps.edges[0];
    check(&|plan| plan.steps.edges.push((then, first)), "in a cycle");
    check(&|plan| plan.steps.edges.push((0, 9999)), "names a step");
    check(
        &|plan| plan.steps.declarations.clear(),
        "names a declaration",
    );
    check(&|plan| plan.modules.clear(), "module instance");
    check(&|plan| plan.changes.swap(0, 1), "out of order");
    check(
        &|plan| plan.steps.steps[destroy] = Step::Gate,
        "do not fit its change",
    );
    check(
        &|plan| plan.steps.steps.push(plan.steps.steps[destroy]),
        "do not fit its change",
    );
    check(
        &|plan| plan.steps.steps[destroy] = Step::Destroy { change: 9999 },
        "names a change",
    );
}
