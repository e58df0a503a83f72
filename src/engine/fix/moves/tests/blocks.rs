//! Which `moved` blocks say the moves.

use super::*;

#[test]
fn a_whole_module_takes_one_block() {
    let ann = "name = \"ann\"";
    let (old, new) = (call("old", ann), call("new", ann));
    check_with_module(
        [&[&old], TENANT],
        [&[&new], TENANT],
        &["module.old > module.new"],
    );
    let keyed = call("old", "for_each = toset([\"ann\"]); name = each.key");
    let expected = ["module.old > module.old[\"ann\"]"];
    check_with_module([&[&old], TENANT], [&[&keyed], TENANT], &expected);
}

#[test]
fn a_rename_inside_a_module_is_written_there_once() {
    let root = call("t", "count = 3; name = count.index");
    let renamed: Vec<_> = TENANT
        .iter()
        .map(|it| it.replace("user", "account"))
        .collect();
    let renamed: Vec<_> = renamed.iter().map(String::as_str).collect();
    check_with_module(
        [&[&root], TENANT],
        [&[&root], &renamed],
        &["m/user > account"],
    );
}

#[test]
fn what_is_replaced_in_a_renamed_module_goes_with_it() {
    let module = |version: u32| {
        [
            "a { input = \"a\" }".to_owned(),
            "b { input = \"b\" }".to_owned(),
            format!("c {{ triggers_replace = {version} }}"),
        ]
    };
    let (before, after) = (module(1), module(2));
    let fix = check_with_module(
        [&[&call("old", "")], &before.each_ref().map(String::as_str)],
        [&[&call("new", "")], &after.each_ref().map(String::as_str)],
        &["module.old > module.new"],
    );
    assert!(fix.notes[0].contains("module.new.terraform_data.c moves with"));
}

#[test]
fn a_move_that_was_implied_is_written_once_a_block_names_its_resource() {
    let root = |key: &str| {
        call(
            "t",
            &format!("for_each = {{ a = 1, {key} = 2 }}; name = each.value"),
        )
    };
    let module = |count: &str| format!("r {{ {count}; input = \"n${{var.name}}\" }}");
    check_with_module(
        [&[&root("b")], &[TENANT[0], &module("")]],
        [&[&root("c")], &[TENANT[0], &module("count = 1")]],
        &[
            "module.t[\"a\"].r > module.t[\"a\"].r[0]",
            "module.t[\"b\"].r > module.t[\"c\"].r[0]",
        ],
    );
}

#[test]
fn an_object_that_an_implied_move_would_mislead_is_named_where_it_is() {
    let module = |count: &str| {
        let counted = format!("r {{ {count}; input = \"r${{var.name}}\" }}");
        code(&[TENANT[0], &counted, TENANT[1]])
    };
    let root = |names: &str| call("t", &format!("for_each = toset({names}); name = each.key"));
    let mut project = TestProject::with_files(&[
        ("main.tf", &code(&[&root(r#"["a", "b"]"#)])),
        ("m/main.tf", &module("count = 1")),
    ]);
    project.apply();
    // One caller stays on a copy of the module as it was.
    let stays = call("u", "name = \"b\"").replace("./m", "./copy");
    project.edit_files(&[
        ("main.tf", &code(&[&root(r#"["a"]"#), &stays])),
        ("m/main.tf", &module("")),
        ("copy/main.tf", &module("count = 1")),
    ]);
    let (chosen, new) = (vec![], vec![]);
    assert_eq!(
        summary(&propose(&project, Request::Moves { chosen, new })),
        [
            "module.t[\"b\"].r > module.u.r",
            "module.t[\"b\"].user > module.u.user",
            "module.t[\"a\"].r[0] > module.t[\"a\"].r",
        ]
    );
}

#[test]
fn no_block_forms_a_cycle_with_an_earlier_one() {
    let module = [TENANT[0], "user { count = 1; input = var.name }"];
    let earlier = "moved { from = module.t[0].@user; to = module.t[\"a\"].@user[0] }";
    // A block for the whole module would have to come both before and after the earlier one.
    check_with_module(
        [
            &[
                &call("t", "for_each = toset([\"a\"]); name = each.key"),
                earlier,
            ],
            &module,
        ],
        [&[&call("t", "count = 1; name = \"a\""), earlier], &module],
        &["module.t[\"a\"].user[0] > module.t[0].user[0]"],
    );
}

#[test]
fn what_a_removed_block_names_stays_removed() {
    check(
        &["a { input = 1 }"],
        &["b { input = 1 }", "removed { from = @a }"],
        &[],
    );
}

#[test]
fn what_a_removed_block_names_does_not_go_with_its_module() {
    let module = ["a { input = 1 }", "b { input = 2 }", "c { input = 3 }"];
    check_with_module(
        [&[&call("old", "")], &module],
        [
            &[&call("new", ""), "removed { from = module.old.@c }"],
            &module[..2],
        ],
        &["module.old.a > module.new.a", "module.old.b > module.new.b"],
    );
}

#[test]
fn no_two_blocks_lead_to_one_address() {
    let (a, z_to_a) = ("a { input = 1 }", "moved { from = @z; to = @a }");
    check(&["c { input = 1 }"], &[a, z_to_a], &["c > z"]);
    let (old, new) = (call("old", ""), call("new", ""));
    check_with_module([&[a], &[]], [&[&new], &[a, z_to_a]], &["a > module.new.z"]);
    let others = ["b { input = 2 }", "c { input = 3 }"];
    check_with_module(
        [&[&old], &["z { input = 1 }", others[0], others[1]]],
        [&[&new], &[a, z_to_a, others[0], others[1]]],
        &["module.old > module.new"],
    );
    // The other block may be a new one too.
    let module = |name: &str| {
        [
            TENANT[0].to_owned(),
            format!("{name} {{ input = var.name }}"),
        ]
    };
    let (kept, old, new) = (
        call("kept", "name = 1"),
        call("old", "name = 2"),
        call("new", "name = 2"),
    );
    check_with_module(
        [&[&kept, &old], &module("z").each_ref().map(String::as_str)],
        [&[&kept, &new], &module("a").each_ref().map(String::as_str)],
        &["m/z > a", "module.old.z > module.new.z"],
    );
}
