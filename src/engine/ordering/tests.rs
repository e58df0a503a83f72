use std::collections::BTreeMap;

use crate::plan::{Action, DeclarationName, Plan, Step};
use crate::test_support::{TestProject, actions};
use planwalk_lang::addr::ResourceInstance;

/// Whether the step named `then`, such as `Create a`, waits for the one named `first`.
fn is_ordered(plan: &Plan, first: &str, then: &str) -> bool {
    let mut steps = BTreeMap::new();
    for (step, operation) in (0_u32..).zip(plan.operations()) {
        if let Some((change, operation)) = operation {
            let name = format!("{operation:?} {}", plan.changes[change].address);
            steps.insert(name.replace("terraform_data.", ""), step);
        }
    }
    let mut pending = vec![steps[first]];
    while let Some(step) = pending.pop() {
        if step == steps[then] {
            return true;
        }
        pending.extend(
            plan.steps
                .edges
                .iter()
                .filter(|edge| edge.0 == step)
                .map(|edge| edge.1),
        );
    }
    false
}

#[track_caller]
fn assert_chain(plan: &Plan, steps: &[&str]) {
    for pair in steps.windows(2) {
        assert!(is_ordered(plan, pair[0], pair[1]), "{pair:?}");
    }
}

fn pair(generation: u32, lifecycle: &str) -> String {
    format!(
        r#"resource "terraform_data" "a" {{ triggers_replace = {generation} }}
        resource "terraform_data" "b" {{
          triggers_replace = terraform_data.a.id
          lifecycle {{ {lifecycle} }}
        }}"#
    )
}

fn plan_after(before: &str, after: &str) -> Plan {
    let mut project = TestProject::new(before);
    project.apply();
    project.edit(after);
    project.plan()
}

#[test]
fn replacements_destroy_dependents_first_and_create_them_last() {
    let plan = plan_after(&pair(1, ""), &pair(2, ""));
    assert_chain(&plan, &["Delete b", "Delete a", "Create a", "Create b"]);
    assert_eq!(plan.stages(), [2, 3]);
}

#[test]
fn create_before_destroy_propagates_to_dependencies() {
    let lifecycle = "create_before_destroy = true";
    let plan = plan_after(&pair(1, lifecycle), &pair(2, lifecycle));
    assert_chain(&plan, &["Create a", "Create b", "Delete b", "Delete a"]);
}

#[test]
fn create_before_destroy_propagates_from_an_orphan() {
    let plan = plan_after(
        &pair(1, "create_before_destroy = true"),
        r#"resource "terraform_data" "a" { triggers_replace = 2 }"#,
    );
    assert_eq!(
        actions(&plan),
        [
            ("terraform_data.a".to_owned(), Action::CreateThenDelete),
            ("terraform_data.b".to_owned(), Action::Delete)
        ]
    );
    assert_chain(&plan, &["Create a", "Delete b", "Delete a"]);
}

#[test]
fn a_literal_index_orders_and_marks_only_that_instance() {
    let mut project = TestProject::new(
        r#"resource "terraform_data" "a" { count = 2 }
        resource "terraform_data" "b" {
          input = terraform_data.a[0].id
          lifecycle { create_before_destroy = true }
        }"#,
    );
    let plan = project.plan();
    assert!(is_ordered(&plan, "Create a[0]", "Create b"));
    assert!(!is_ordered(&plan, "Create a[1]", "Create b"));
    project.apply_plan(&plan);
    let stored = ["a[0]", "a[1]", "b"].map(|name| {
        let address: ResourceInstance = format!("terraform_data.{name}").parse().unwrap();
        project
            .state
            .current(&address)
            .unwrap()
            .create_before_destroy
    });
    assert_eq!(stored, [true, false, true]);
}

#[test]
fn instances_of_a_module_do_not_wait_for_each_other() {
    let project = TestProject::with_files(&[
        (
            "main.tf",
            "module \"m\" {\n source = \"./m\"\n count = 2\n}",
        ),
        ("m/main.tf", &pair(1, "")),
    ]);
    let plan = project.plan();
    assert!(is_ordered(
        &plan,
        "Create module.m[1].a",
        "Create module.m[1].b"
    ));
    assert!(!is_ordered(
        &plan,
        "Create module.m[0].a",
        "Create module.m[1].b"
    ));
}

#[test]
fn an_apply_follows_the_stored_order_and_not_one_of_its_own() {
    let mut project = TestProject::new(
        "resource \"terraform_data\" \"a\" {}\nresource \"terraform_data\" \"b\" {}",
    );
    let started = std::sync::Arc::new(parking_lot::Mutex::new(Vec::new()));
    let mut plan = project.plan();
    let step_of = |index| {
        plan.operations()
            .position(|it| it.is_some_and(|(change, _)| change == index))
            .unwrap() as u32
    };
    let b_before_a = (step_of(1), step_of(0));
    plan.steps.edges.push(b_before_a);
    let log = started.clone();
    project.context.parallelism = 1;
    project.context.hooks = crate::Hooks::new(move |event| {
        if let crate::EventKind::Started { object, .. } = event.kind {
            log.lock().push(object.to_string());
        }
    });
    project.apply_plan(&plan);
    assert_eq!(*started.lock(), ["terraform_data.b", "terraform_data.a"]);
}

#[test]
fn steps_that_do_not_fit_the_configuration_are_refused_before_any_change() {
    let mut project =
        TestProject::new("locals { x = 1 }\nresource \"terraform_data\" \"a\" { input = local.x }");
    let plan = project.plan();
    let mut uncovered = plan.clone();
    let first = uncovered
        .steps
        .steps
        .iter_mut()
        .find(|step| matches!(step, Step::Evaluate(_)));
    *first.unwrap() = Step::Gate;
    let mut undeclared = plan;
    undeclared.steps.declarations[0].name = DeclarationName::Local("y".into());
    for (plan, message) in [
        (uncovered, "does not evaluate local.x"),
        (undeclared, "not declared"),
    ] {
        let diagnostics = project.try_apply(&plan).diagnostics;
        assert!(diagnostics.to_string().contains(message), "{diagnostics}");
        assert!(project.state.is_empty());
    }
}
