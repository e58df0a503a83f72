//! Index shifts and swaps.

use super::*;

#[test]
fn a_tag_that_names_the_index_does_not_keep_a_module_from_shifting() {
    let module = [
        TENANT[0],
        "variable \"slot\" {}",
        TENANT[1],
        "tag { input = var.slot }",
    ];
    let calls = |names: &str| {
        call(
            "t",
            &format!("count = length({names}); name = {names}[count.index]; slot = count.index"),
        )
    };
    let project = refactored(
        [&[&calls("[1, 2, 3]")], &module],
        [&[&calls("[2, 3]")], &module],
    );
    let plan = propose(&project, Request::StateMoves).plan.unwrap();
    assert!(!plan.changes.iter().any(|it| it.action.is_replace()));
}

#[test]
fn a_swap_in_one_input_leaves_the_rest_of_a_module_where_it_is() {
    let module = [
        TENANT[0],
        "variable \"zone\" {}",
        "db { input = var.name }",
        "ip { triggers_replace = var.zone }",
    ];
    let keyed = |zones: &str| {
        call(
            "t",
            &format!("for_each = {zones}; name = each.key; zone = each.value"),
        )
    };
    check_in_state(
        [&[&keyed("{a = 1, b = 2}")], &module],
        [&[&keyed("{a = 2, b = 1}")], &module],
        &[
            "module.t[\"a\"].ip > module.t[\"b\"].ip",
            "module.t[\"b\"].ip > module.t[\"a\"].ip",
        ],
        0,
    );
    let counted = |zones: &str| {
        call(
            "t",
            &format!("count = 2; name = count.index; zone = {zones}[count.index]"),
        )
    };
    let project = refactored(
        [&[&counted("[1, 2]")], &module],
        [&[&counted("[2, 1]")], &module],
    );
    assert!(propose(&project, Request::StateMoves).edits.is_empty());
}

#[track_caller]
fn check_in_state(before: [&[&str]; 2], after: [&[&str]; 2], expected: &[&str], destroys: usize) {
    let fix = propose(&refactored(before, after), Request::StateMoves);
    let [StateEdit::Move(moves)] = &fix.edits.state[..] else {
        panic!("{:?}", fix.edits.state);
    };
    let moves = moves
        .iter()
        .map(|(from, to)| short(format!("{from} > {to}")));
    assert_eq!(moves.collect::<Vec<_>>(), expected);
    assert_eq!(
        crate::test_support::destroy_count(&fix.plan.unwrap()),
        destroys
    );
}

#[test]
fn swaps_and_shifts_are_made_in_the_state() {
    let list = |names: &str| {
        format!("a {{ count = length({names}); triggers_replace = {names}[count.index] }}")
    };
    let uses = "b { count = length(@a); triggers_replace = @a[count.index].id }";
    check_in_state(
        [&[&list("[1, 2]"), uses], &[]],
        [&[&list("[2, 1]"), uses], &[]],
        &["a[0] > a[1]", "a[1] > a[0]", "b[0] > b[1]", "b[1] > b[0]"],
        0,
    );
    check_in_state(
        [&[&list("[1, 2, 3]")], &[]],
        [&[&list("[1, 3]")], &[]],
        &["a[1] > a[3]", "a[2] > a[1]"],
        1,
    );
}

#[test]
fn a_shift_among_module_instances_takes_all_that_they_hold() {
    let calls = |names: &str| {
        call(
            "t",
            &format!("count = length({names}); name = {names}[count.index]"),
        )
    };
    check_in_state(
        [&[&calls("[1, 2]")], &TENANT[..3]],
        [&[&calls("[2]")], &TENANT[..3]],
        &[
            "module.t[0].password > module.t[1].password",
            "module.t[0].user > module.t[1].user",
            "module.t[1].password > module.t[0].password",
            "module.t[1].user > module.t[0].user",
        ],
        2,
    );
}

#[test]
fn a_shift_gives_a_newcomer_nothing_of_one_that_leaves() {
    let calls = |names: &str| call("t", &format!("count = 3; name = {names}[count.index]"));
    let moves = [(0, 3), (1, 0), (2, 1)].map(|(from, to)| {
        ["password", "user"].map(|name| format!("module.t[{from}].{name} > module.t[{to}].{name}"))
    });
    let moves: Vec<_> = moves.iter().flatten().map(String::as_str).collect();
    check_in_state(
        [&[&calls("[1, 2, 3]")], &TENANT[..3]],
        [&[&calls("[2, 3, 4]")], &TENANT[..3]],
        &moves,
        2,
    );
}

#[test]
fn what_a_block_could_move_is_not_moved_in_the_state() {
    let blocks = |name: &str, key: &str| {
        [
            format!("password {{ for_each = toset([\"{name}\"]) }}"),
            format!("other {{ triggers_replace = {key} }}"),
        ]
    };
    let (old, new) = (blocks("ann", "1"), blocks("bob", "2"));
    let project = refactored(
        [&old.each_ref().map(String::as_str), &[]],
        [&new.each_ref().map(String::as_str), &[]],
    );
    assert!(propose(&project, Request::StateMoves).edits.is_empty());
}

#[test]
fn a_user_that_changes_places_takes_its_password_along() {
    let users = |names: &str| {
        format!(
            "u {{ count = 2; triggers_replace = {{ name = {names}[count.index], password = @p[count.index].id }} }}"
        )
    };
    check_in_state(
        [&["p { count = 2 }", &users(r#"["a", "b"]"#)], &[]],
        [&["p { count = 2 }", &users(r#"["b", "a"]"#)], &[]],
        &["p[0] > p[1]", "p[1] > p[0]", "u[0] > u[1]", "u[1] > u[0]"],
        0,
    );
}

#[test]
fn what_all_elements_share_or_only_wait_for_stays_where_it_is() {
    for link in ["input = @ca[*].id", "depends_on = [@ca]"] {
        let servers = |names: &str| {
            format!("s {{ count = 3; triggers_replace = {names}[count.index]; {link} }}")
        };
        check_in_state(
            [&["ca { count = 2 }", &servers("[1, 2, 3]")], &[]],
            [&["ca { count = 2 }", &servers("[2, 3, 4]")], &[]],
            &["s[0] > s[3]", "s[1] > s[0]", "s[2] > s[1]"],
            1,
        );
    }
}

#[test]
fn a_list_that_loses_nothing_is_not_moved_along_with_one_that_does() {
    let lists = |names: &str, servers: &str| {
        [
            format!("n {{ count = 3; input = {{ name = {names}[count.index] }} }}"),
            format!("s {{ count = 2; triggers_replace = {servers}[count.index] }}"),
        ]
    };
    let (old, new) = (
        lists(r#"["a", "b", "c"]"#, "[1, 2]"),
        lists(r#"["b", "c", "d"]"#, "[2, 1]"),
    );
    check_in_state(
        [&old.each_ref().map(String::as_str), &[]],
        [&new.each_ref().map(String::as_str), &[]],
        &["s[0] > s[1]", "s[1] > s[0]"],
        0,
    );
}

#[test]
fn a_shift_of_modules_is_found_where_it_plans_as_updates() {
    let module = [TENANT[0], "user { input = { name = var.name } }"];
    let calls = |names: &str| {
        call(
            "t",
            &format!("count = length({names}); name = {names}[count.index]"),
        )
    };
    check_in_state(
        [&[&calls(r#"["a", "b"]"#)], &module],
        [&[&calls(r#"["b"]"#)], &module],
        &[
            "module.t[0].user > module.t[1].user",
            "module.t[1].user > module.t[0].user",
        ],
        1,
    );
}

#[test]
fn a_shift_in_one_list_does_not_excuse_a_harmful_swap_in_another() {
    let module = [
        TENANT[0],
        "variable \"slot\" {}",
        TENANT[1],
        "disk { input = var.slot }",
    ];
    let root = |names: &str, others: &str| {
        [
            call(
                "t",
                &format!("count = 2; name = {names}[count.index]; slot = count.index"),
            ),
            format!("z {{ count = length({others}); triggers_replace = {others}[count.index] }}"),
        ]
    };
    let (old, new) = (root("[1, 2]", "[3, 4]"), root("[2, 1]", "[4, 5, 3]"));
    check_in_state(
        [&old.each_ref().map(String::as_str), &module],
        [&new.each_ref().map(String::as_str), &module],
        &["z[0] > z[2]", "z[1] > z[0]"],
        2,
    );
}
