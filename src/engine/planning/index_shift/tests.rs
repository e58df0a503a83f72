use crate::plan::Action;
use crate::test_support::{TestProject, actions};
use crate::{MoveSearch, PlanOptions};

/// Applies `blocks` with the first list as `local.names`, and gives the project with the second.
fn edited(blocks: &str, [before, after]: [&str; 2]) -> TestProject {
    let main = |names: &str, tag: u32| {
        format!("locals {{\n names = split(\" \", \"{names}\")\n tag = {tag}\n}}\n{blocks}")
    };
    let mut project = TestProject::new(&main(before, 1));
    project.apply();
    project.edit(&main(after, 2));
    project
}

fn checking() -> PlanOptions {
    PlanOptions {
        move_search: MoveSearch::IndexShifts,
        ..PlanOptions::default()
    }
}

#[track_caller]
fn check(blocks: &str, lists: [&str; 2], expected: &[&str]) {
    let plan = edited(blocks, lists).plan_with(&checking());
    let moves = plan.index_shift_moves.unwrap().into_iter();
    let moves = moves.map(|it| format!("{} {}", it.from, it.to.key).replace("terraform_data.", ""));
    assert_eq!(moves.collect::<Vec<_>>(), expected);
}

fn counted(name: &str, arguments: &str) -> String {
    format!(
        "resource \"terraform_data\" \"{name}\" {{\n count = length(local.names)\n {arguments}\n}}\n"
    )
}

const BY_NAME: &str = "triggers_replace = local.names[count.index]";
const BY_INDEX_TOO: &str = "triggers_replace = [local.names[count.index], count.index]";
const IN_PLACE: &str = "input = { name = local.names[count.index], tag = local.tag }";
const REMOVAL: [&str; 2] = ["a b c", "a c"];

#[test]
fn moves_are_found_for_elements_that_leave_or_join() {
    let block = counted("x", BY_NAME);
    check(&block, REMOVAL, &["x[1] [3]", "x[2] [1]"]);
    check(&block, ["a b c", "a n b c"], &["x[2] [3]", "x[1] [2]"]);
    check(&block, ["a b", "a n b"], &["x[1] [2]"]);
    let expected = ["x[0] [5]", "x[2] [6]", "x[1] [0]", "x[3] [1]", "x[4] [2]"];
    check(&block, ["a b c d e", "b d e"], &expected);
    for lists in [["a b c", "a b"], ["a b", "a b c"], ["a b c", "a n"]] {
        check(&block, lists, &[]);
    }
}

#[test]
fn the_moves_can_be_made_in_order_and_leave_only_the_destroy() {
    let mut project = edited(&counted("x", BY_NAME), ["a b c d", "a c d"]);
    for step in project.plan_with(&checking()).index_shift_moves.unwrap() {
        let provider = project.state.resources[&step.from.resource]
            .provider
            .clone();
        assert!(project.state.instance(&step.to).is_none());
        let instance = project.state.remove_instance(&step.from).unwrap();
        project.state.set_instance(&step.to, &provider, instance);
    }
    let expected = [("terraform_data.x[4]".to_owned(), Action::Delete)];
    assert_eq!(actions(&project.plan()), expected);
}

#[test]
fn an_argument_that_comes_from_the_index_makes_the_move_useless() {
    check(&counted("x", BY_INDEX_TOO), REMOVAL, &[]);
    // Nobody should edit a state to save an update beside a replacement that remains.
    let blocks = counted("x", BY_INDEX_TOO) + &counted("y", IN_PLACE);
    check(&blocks, REMOVAL, &[]);
    let blocks = counted("x", BY_INDEX_TOO) + &counted("y", BY_NAME);
    check(&blocks, REMOVAL, &["y[1] [3]", "y[2] [1]"]);
}

#[test]
fn an_unrelated_edit_in_the_same_plan_does_not_hide_a_shift() {
    let expected = ["x[1] [3]", "x[2] [1]"];
    let replaced = counted("x", &format!("{BY_NAME}\n input = local.tag"));
    check(&replaced, REMOVAL, &expected);
    check(&counted("x", IN_PLACE), REMOVAL, &expected);
}

#[test]
fn related_resources_move_together() {
    let blocks = counted("address", "")
        + &counted(
            "gateway",
            "triggers_replace = [local.names[count.index], terraform_data.address[count.index].id]",
        )
        + &counted(
            "route",
            "triggers_replace = terraform_data.gateway[count.index].id",
        )
        + &counted("unrelated", "");
    let expected = [
        "address[1] [3]",
        "address[2] [1]",
        "gateway[1] [3]",
        "gateway[2] [1]",
        "route[1] [3]",
        "route[2] [1]",
    ];
    check(&blocks, REMOVAL, &expected);
}

#[test]
fn a_move_that_would_replace_something_else_is_not_advised() {
    let user = r#"resource "terraform_data" "user" { triggers_replace = terraform_data.x[1].id }"#;
    check(&(counted("x", IN_PLACE) + user), REMOVAL, &[]);
}

#[test]
fn moves_that_cannot_be_planned_leave_the_question_open() {
    let condition = "lifecycle {\n postcondition {\n condition = count.index == 0 || self.id == \"\"\n error_message = \"Known.\"\n }\n }";
    let mut project = edited(&counted("x", BY_NAME), REMOVAL);
    project.edit(&format!(
        "locals {{ names = [\"a\", \"c\"] }}\n{}",
        counted("x", &format!("{BY_NAME}\n{condition}"))
    ));
    assert_eq!(project.plan_with(&checking()).index_shift_moves, None);
}
