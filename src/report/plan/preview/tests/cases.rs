//! Single choices whose dialogs are spelt out.

use planwalk_ui::review::{Choice, EntryId, Preview};

use super::project::{Project, Reviewed, changes, target};
use planwalk_engine::PlanOptions;
use planwalk_engine::plan::Mode;

fn stack(version: u32) -> [(&'static str, String); 1] {
    let main = format!(
        r#"
        resource "terraform_data" "base" {{ triggers_replace = {version} }}
        resource "terraform_data" "user" {{ input = terraform_data.base.id }}
        resource "terraform_data" "beside" {{ input = terraform_data.base.id }}
        resource "terraform_data" "other" {{ input = {version} }}
        "#
    );
    [("main.tf", main)]
}

/// `base` is to be replaced, and the others updated.
fn edited_stack() -> Project {
    let mut project = Project::new(&stack(1));
    project.apply();
    project.edit(&stack(2));
    project
}

fn nested_modules() -> Project {
    let root = "module \"m\" {\n source = \"./m\"\n for_each = toset([\"a\", \"b\"])\n}";
    let outer = r#"
        module "n" { source = "./n" }
        resource "terraform_data" "outer" {
          input = module.n.id
          lifecycle {
            precondition {
              condition     = module.n.id != ""
              error_message = "The id is empty."
            }
          }
        }"#;
    let inner = r#"
        resource "terraform_data" "inner" {}
        output "id" { value = terraform_data.inner.id }"#;
    Project::new(&[
        ("main.tf", root),
        ("m/main.tf", outer),
        ("m/n/main.tf", inner),
    ])
}

fn targeting(names: &[&str]) -> PlanOptions {
    let targets = names
        .iter()
        .map(|name| target(&format!("terraform_data.{name}")));
    PlanOptions {
        targets: targets.collect(),
        ..PlanOptions::default()
    }
}

/// The dialog's rows, and the next plan. Addresses are without their resource type.
fn choose(
    project: &Project,
    current: &Reviewed,
    choice: fn(Vec<EntryId>) -> Choice,
    names: &[&str],
) -> (Vec<String>, Reviewed) {
    let short = |text: &str| text.replace("terraform_data.", "");
    let review = project.review(&current.plan);
    let chosen = review
        .planned()
        .filter(|id| names.contains(&&*short(review.address(*id))));
    let (shown, next) = project.choose(current, choice(chosen.collect()));
    let Preview::Planned(dialog) = shown else {
        panic!("{shown:?}");
    };
    let lists = [
        ("joins", dialog.appearing),
        ("differs", dialog.differing),
        ("stays", dialog.staying),
        ("leaves", dialog.leaving),
    ];
    let mut lines = Vec::new();
    for (verb, rows) in lists {
        for row in rows {
            lines.push(short(&format!("{} {verb}: {}", row.address, row.reason)));
        }
    }
    (lines, next.unwrap())
}

fn planned(reviewed: &Reviewed) -> Vec<String> {
    let keys = changes(&reviewed.plan).into_keys();
    keys.map(|(address, _)| address.replace("terraform_data.", ""))
        .collect()
}

#[test]
fn a_skip_holds_back_what_the_skipped_object_depends_on() {
    let project = edited_stack();
    let whole = project.plan(PlanOptions::default()).unwrap();
    let (rows, next) = choose(&project, &whole, Choice::Skip, &["user"]);
    let expected = [
        "base leaves: held back: user still depends on it",
        "beside leaves: depends on base",
        "user leaves: skipped",
    ];
    assert_eq!(rows, expected);
    assert_eq!(planned(&next), ["other"]);
    let command = project.command(&next).unwrap();
    assert_eq!(command.excludes, [target("terraform_data.user")]);
}

#[test]
fn a_skip_holds_nothing_back_for_objects_that_the_targets_never_covered() {
    let project = edited_stack();
    let targeted = project.plan(targeting(&["base", "other"])).unwrap();
    let (rows, next) = choose(&project, &targeted, Choice::Skip, &["other"]);
    assert_eq!(rows, ["other leaves: skipped"]);
    let command = project.command(&next).unwrap();
    assert_eq!(command.targets, [target("terraform_data.base")]);

    // No flags select nothing.
    let (_, last) = choose(&project, &next, Choice::Skip, &["base"]);
    assert_eq!(planned(&last), [""; 0]);
    assert!(project.command(&last).is_none());
}

#[test]
fn keeping_never_takes_more_of_a_needed_block_than_the_targets_do() {
    let main = r#"
        resource "terraform_data" "a" { count = 3 }
        resource "terraform_data" "b" { depends_on = [terraform_data.a] }
        resource "terraform_data" "c" {}"#;
    let project = Project::new(&[("main.tf", main)]);
    let targeted = project.plan(targeting(&["a[0]", "b", "c"])).unwrap();
    let (rows, next) = choose(&project, &targeted, Choice::Keep, &["b"]);
    assert_eq!(rows, ["a[0] stays: needed by b", "c leaves: not kept"]);
    assert_eq!(planned(&next), ["a[0]", "b"]);
}

#[test]
fn a_resource_is_named_whole_only_if_it_has_no_other_instance() {
    let project = Project::new(&[("main.tf", r#"resource "terraform_data" "a" { count = 3 }"#)]);
    let whole = project.plan(PlanOptions::default()).unwrap();
    let (_, next) = choose(&project, &whole, Choice::Skip, &["a[0]", "a[1]", "a[2]"]);
    assert_eq!(next.options.choices.skipped, [target("terraform_data.a")]);

    let targeted = project.plan(targeting(&["a[0]", "a[1]"])).unwrap();
    let (_, next) = choose(&project, &targeted, Choice::Keep, &["a[0]", "a[1]"]);
    assert_eq!(next.options.choices.kept, targeted.options.targets);
}

#[test]
fn a_choice_stays_within_its_module_instance() {
    let project = nested_modules();
    let whole = project.plan(PlanOptions::default()).unwrap();
    let (inner, outer) = (r#"module.m["a"].module.n.inner"#, r#"module.m["a"].outer"#);
    let (rows, _) = choose(&project, &whole, Choice::Skip, &[inner]);
    let expected = [
        format!("{outer} leaves: depends on m[\"a\"] › n › inner"),
        format!("{inner} leaves: skipped"),
    ];
    assert_eq!(rows, expected);

    let (rows, next) = choose(&project, &whole, Choice::Keep, &[outer]);
    assert_eq!(
        rows[0],
        format!("{inner} stays: needed by m[\"a\"] › outer")
    );
    assert_eq!(planned(&next), [inner, outer]);
}

#[test]
fn keeping_a_destroy_keeps_those_of_its_dependents() {
    let project = edited_stack();
    let options = PlanOptions {
        mode: Mode::Destroy,
        ..PlanOptions::default()
    };
    let (rows, _) = choose(
        &project,
        &project.plan(options).unwrap(),
        Choice::Keep,
        &["base"],
    );
    let expected = [
        "beside stays: depends on base, which is destroyed",
        "user stays: depends on base, which is destroyed",
        "other leaves: not kept",
    ];
    assert_eq!(rows, expected);
}

#[test]
fn a_move_that_is_not_kept_is_left_for_later() {
    let mut project = Project::new(&[("main.tf", r#"resource "terraform_data" "a" {}"#)]);
    project.apply();
    let main = r#"
        resource "terraform_data" "b" {}
        resource "terraform_data" "c" {}
        moved {
          from = terraform_data.a
          to   = terraform_data.b
        }"#;
    project.edit(&[("main.tf", main)]);
    let whole = project.plan(PlanOptions::default()).unwrap();
    let (rows, next) = choose(&project, &whole, Choice::Keep, &["c"]);
    assert_eq!(rows, ["b leaves: not kept"]);
    project.state = project.state_after(&next.plan).unwrap();
    assert_eq!(
        planned(&project.plan(PlanOptions::default()).unwrap()),
        ["b"]
    );
}

#[test]
fn an_import_that_has_no_block_yet_can_be_skipped() {
    let main = "import {\n to = terraform_data.a\n id = \"x\"\n}";
    let project = Project::new(&[("main.tf", main)]);
    let options = PlanOptions {
        generate_config: true,
        ..PlanOptions::default()
    };
    let (rows, _) = choose(
        &project,
        &project.plan(options).unwrap(),
        Choice::Skip,
        &["a"],
    );
    assert_eq!(rows, ["a leaves: skipped"]);
}

#[test]
fn a_choice_that_cannot_be_planned_shows_the_error() {
    let mut project = edited_stack();
    let whole = project.plan(PlanOptions::default()).unwrap();
    let (_, skipped) = choose(&project, &whole, Choice::Skip, &["other"]);
    let broken = "resource \"terraform_data\" \"other\" {\n triggers_replace = 1\n lifecycle { prevent_destroy = true }\n}";
    project.edit(&[("main.tf", broken)]);
    let current = project.plan(skipped.options).unwrap();
    let undo = Choice::Undo(vec!["terraform_data.other".to_owned()]);
    let (Preview::Refused(errors), None) = project.choose(&current, undo) else {
        panic!("the replacement is forbidden");
    };
    assert_eq!(errors[0].0, "Instance cannot be destroyed (main.tf:1)");
}

#[test]
fn a_keep_updates_only_the_outputs_whose_resources_are_planned_whole() {
    let main = r#"
        resource "terraform_data" "a" { count = 2 }
        resource "terraform_data" "b" { input = terraform_data.a[1].id }
        output "all" { value = terraform_data.a[*].id }
        output "one" { value = terraform_data.b.id }"#;
    let project = Project::new(&[("main.tf", main)]);
    let whole = project.plan(PlanOptions::default()).unwrap();
    let (_, next) = choose(&project, &whole, Choice::Keep, &["b"]);
    assert_eq!(planned(&next), ["output.one", "a[1]", "b"]);
    project.state_after(&next.plan).unwrap();
}

#[test]
fn a_dependent_is_put_down_to_the_skip_and_not_to_what_that_holds_back() {
    let main = |version: u32| {
        let extra = r#"resource "terraform_data" "top" {
          depends_on = [terraform_data.base, terraform_data.other]
          input      = terraform_data.base.id
        }"#;
        [("main.tf", format!("{}{extra}", stack(version)[0].1))]
    };
    let mut project = Project::new(&main(1));
    project.apply();
    project.edit(&main(2));
    let whole = project.plan(PlanOptions::default()).unwrap();
    let (rows, next) = choose(&project, &whole, Choice::Skip, &["other"]);
    assert_eq!(rows[0], "base leaves: held back: top still depends on it");
    assert_eq!(rows[2], "top leaves: depends on other");

    let review = project.review(&next.plan);
    let names = review
        .left_out()
        .iter()
        .map(|it| it.name.replace("terraform_data.", ""));
    assert_eq!(
        names.collect::<Vec<_>>(),
        ["base", "other", "beside", "top", "user"]
    );
}

#[test]
fn a_keep_checks_conditions_only_in_the_module_instances_that_it_planned() {
    let project = nested_modules();
    let whole = project.plan(PlanOptions::default()).unwrap();
    let (_, next) = choose(&project, &whole, Choice::Keep, &[r#"module.m["a"].outer"#]);
    let state = project.state_after(&next.plan).unwrap();
    assert_eq!(state.instances().count(), 2);
}

#[test]
fn a_dependency_between_instances_of_a_module_is_only_possible() {
    let mut project = nested_modules();
    project.apply();
    let inner = |key| format!("module.m[\"{key}\"].module.n.inner");
    let destroy = PlanOptions {
        mode: Mode::Destroy,
        ..PlanOptions::default()
    };
    let whole = project.plan(destroy).unwrap();
    let (rows, _) = choose(&project, &whole, Choice::Keep, &[&inner("a")]);
    let cause = "m[\"a\"] › n › inner, which is destroyed";
    let expected = [
        format!("module.m[\"a\"].outer stays: depends on {cause}"),
        format!("module.m[\"b\"].outer stays: may depend on {cause}"),
    ];
    assert_eq!(rows[..2], expected);

    let outer = "module.m[\"a\"].outer";
    let (rows, _) = choose(&project, &whole, Choice::Skip, &[outer]);
    let held = |key, verb| format!("{} leaves: held back: m[\"a\"] › outer {verb}", inner(key));
    assert!(rows.contains(&held("a", "still depends on it")), "{rows:?}");
    assert!(rows.contains(&held("b", "may depend on it")), "{rows:?}");
}
