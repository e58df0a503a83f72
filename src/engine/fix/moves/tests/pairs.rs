//! Which objects are paired, and which are asked about.

use super::*;

#[test]
fn a_rename_is_found_among_real_changes() {
    let fix = check(
        &["a { input = 1 }", "gone { input = \"gone\" }"],
        &["b { input = 1 }", "new { input = \"new\" }"],
        &["a > b"],
    );
    let expected = [
        ("terraform_data.gone".to_owned(), Action::Delete),
        ("terraform_data.new".to_owned(), Action::Create),
    ];
    assert_eq!(actions(&fix.plan.unwrap()), expected);
}

#[test]
fn one_move_makes_the_next_known() {
    check(
        &[
            "a { input = 1 }",
            "b { input = @a.id }",
            "c { triggers_replace = @b.id }",
        ],
        &[
            "z { input = 1 }",
            "y { input = @z.id }",
            "x { triggers_replace = @y.id }",
        ],
        &["a > z", "b > y", "c > x"],
    );
}

#[test]
fn an_edited_object_moves_only_if_something_identifies_it() {
    let edited = |old: &str, new: &str, expected: &[&str]| {
        check(
            &[&format!("a {{ {old} }}")],
            &[&format!("b {{ {new} }}")],
            expected,
        );
    };
    let (db, other) = ("triggers_replace = \"db\"", "triggers_replace = \"other\"");
    edited(
        &format!("{db}; input = 1"),
        &format!("{db}; input = 2"),
        &["a > b"],
    );
    edited(
        &format!("{db}; input = 1"),
        &format!("{other}; input = 1"),
        &[],
    );
    edited(
        "input = {name = \"x\", size = 1}",
        "input = {name = \"x\", size = 2}",
        &["a > b"],
    );
    edited(
        "input = {zone = \"x\", size = 1}",
        "input = {zone = \"x\", size = 2}",
        &["a ? b"],
    );
    edited("input = \"x\"", "input = \"y\"", &[]);
    edited(
        "input = \"x\"",
        "input = \"y\"; lifecycle { ignore_changes = all }",
        &[],
    );
    edited("input = \"x\"", "", &[]);
}

#[test]
fn keys_are_matched_by_value_and_a_renamed_block_keeps_its_own() {
    let counted = "a { count = 2; input = [\"y\", \"x\"][count.index] }";
    let keyed = "a { for_each = toset([\"x\", \"y\"]); input = each.key }";
    check(
        &[counted],
        &[keyed],
        &["a[0] > a[\"y\"]", "a[1] > a[\"x\"]"],
    );
    check(
        &[keyed],
        &[counted],
        &["a[\"x\"] > a[1]", "a[\"y\"] > a[0]"],
    );
    check(&["a { count = 3 }"], &["b { count = 3 }"], &["a > b"]);
    check(&["a { input = \"x\" }"], &[keyed], &["a > a[\"x\"]"]);
}

#[test]
fn twins_are_asked_about_and_an_answer_settles_their_dependents() {
    let before = ["a {}", "b {}", "uses_b { triggers_replace = @b.id }"];
    let after = ["c {}", "d {}", "uses_c { triggers_replace = @c.id }"];
    check(&before, &after, &["a b ? c d"]);
    let [from, to] = ["b", "c"].map(|it| format!("terraform_data.{it}").parse().unwrap());
    let chosen = vec![StateMove { from, to }];
    let fix = propose(
        &refactored([&before, &[]], [&after, &[]]),
        Request::Moves {
            chosen,
            new: vec![],
        },
    );
    assert_eq!(summary(&fix), ["a > d", "b > c", "uses_b > uses_c"]);
}

#[test]
fn twins_are_told_apart_by_what_uses_them() {
    let user = |repeat: &str, name: &str, key: &str| {
        format!("user {{ {repeat}; input = {{name = {name}, key = @key[{key}].id}} }}")
    };
    let each = "for_each = toset([\"ann\", \"bob\"])";
    check(
        &[
            "key { count = 2 }",
            &user(
                "count = 2",
                "[\"bob\", \"ann\"][count.index]",
                "count.index",
            ),
        ],
        &[
            &format!("key {{ {each} }}"),
            &user(each, "each.key", "each.key"),
        ],
        &[
            "key[0] > key[\"bob\"]",
            "key[1] > key[\"ann\"]",
            "user[0] > user[\"bob\"]",
            "user[1] > user[\"ann\"]",
        ],
    );
}

#[test]
fn a_new_tenant_does_not_get_the_password_of_one_that_leaves() {
    let (old, new) = (
        call("t", "for_each = toset([\"ann\"]); name = each.key"),
        "bob",
    );
    let fix = propose(
        &refactored([&[&old], TENANT], [&[&old.replace("ann", new)], TENANT]),
        Request::Moves {
            chosen: vec![],
            new: vec![],
        },
    );
    assert!(fix.edits.is_empty());
    let keyed = |key: &str| format!("password {{ for_each = toset([\"{key}\"]) }}");
    let expected = ["password[\"ann\"] ? password[\"bob\"]"];
    check(&[&keyed("ann")], &[&keyed("bob")], &expected);
}

#[test]
fn a_rename_does_not_hide_that_a_tenant_is_exchanged() {
    let keyed = |name: &str, key: &str| format!("{name} {{ for_each = toset([\"{key}\"]) }}");
    check(
        &[&keyed("password", "ann")],
        &[&keyed("secret", "bob")],
        &["password[\"ann\"] ? secret[\"bob\"]"],
    );
    let user = "user { triggers_replace = \"admin\" }";
    check_with_module(
        [&[&call("old", "")], &[user, &keyed("password", "ann")]],
        [&[&call("new", "")], &[user, &keyed("password", "bob")]],
        &[
            "module.old.user > module.new.user",
            "module.old.password[\"ann\"] ? module.new.password[\"bob\"]",
        ],
    );
    let tenant = |name: &str, key: &str| call(name, &format!("for_each = toset([\"{key}\"])"));
    check_with_module(
        [&[&tenant("old", "ann")], &["password {}"]],
        [&[&tenant("new", "bob")], &["password {}"]],
        &["module.old[\"ann\"].password ? module.new[\"bob\"].password"],
    );
}

#[test]
fn each_element_of_a_renamed_list_of_modules_is_judged_by_itself() {
    let calls = |call_name: &str, names: &str| {
        call(
            call_name,
            &format!("count = length({names}); name = {names}[count.index]"),
        )
    };
    // Those that stay outnumber the one that is exchanged, and its password is still asked about.
    check_with_module(
        [&[&calls("old", "[\"a\", \"b\", \"c\"]")], &TENANT[..3]],
        [&[&calls("new", "[\"x\", \"b\", \"c\"]")], &TENANT[..3]],
        &[
            "module.old[1] > module.new[1]",
            "module.old[2] > module.new[2]",
            "module.old[0].password ? module.new[0].password",
        ],
    );
    // The one that stays is outnumbered, and still moves.
    check_with_module(
        [&[&calls("old", "[\"a\", \"b\", \"c\"]")], &TENANT[..2]],
        [&[&calls("new", "[\"x\", \"y\", \"c\"]")], &TENANT[..2]],
        &["module.old[2] > module.new[2]"],
    );
}

#[test]
fn in_a_renamed_list_each_password_stays_with_its_user() {
    let blocks = |password: &str, user: &str, names: &str| {
        [
            format!("{password} {{ count = 3 }}"),
            format!(
                "{user} {{ count = 3; input = @{password}[count.index].id; triggers_replace = {names}[count.index] }}"
            ),
        ]
    };
    let old = blocks("p", "u", r#"["a", "b", "c"]"#);
    let old = old.each_ref().map(String::as_str);
    let shifted = blocks("q", "v", r#"["b", "c", "d"]"#);
    check(
        &old,
        &shifted.each_ref().map(String::as_str),
        &[
            "p[1] > q[0]",
            "p[2] > q[1]",
            "u[1] > v[0]",
            "u[2] > v[1]",
            "p[0] ? q[2]",
        ],
    );
    let exchanged = blocks("q", "v", r#"["a", "b", "d"]"#);
    check(
        &old,
        &exchanged.each_ref().map(String::as_str),
        &["u > v", "p[0] > q[0]", "p[1] > q[1]", "p[2] ? q[2]"],
    );
    // The question stays open once the other blocks are written.
    let written = [
        &exchanged[0],
        &exchanged[1],
        "moved { from = @u; to = @v }",
        "moved { from = @p[0]; to = @q[0] }",
        "moved { from = @p[1]; to = @q[1] }",
    ];
    check(&old, &written, &["p[2] ? q[2]"]);
}

#[test]
fn in_a_renamed_list_of_modules_each_password_stays_with_its_neighbours() {
    let calls = |call_name: &str, names: &str| {
        call(
            call_name,
            &format!("count = length({names}); name = {names}[count.index]"),
        )
    };
    check_with_module(
        [&[&calls("old", r#"["a", "b"]"#)], &TENANT[..3]],
        [&[&calls("new", r#"["b", "a"]"#)], &TENANT[..3]],
        &[
            "module.old[0] > module.new[1]",
            "module.old[1] > module.new[0]",
        ],
    );
    check_with_module(
        [&[&calls("old", r#"["a", "b", "c"]"#)], &TENANT[..3]],
        [&[&calls("new", r#"["c", "x"]"#)], &TENANT[..3]],
        &[
            "module.old[2] > module.new[0]",
            "module.old[0].password module.old[1].password ? module.new[1].password",
        ],
    );
}

#[test]
fn a_setting_that_any_successor_would_share_identifies_nothing() {
    let key = |name: &str, input: &str| {
        format!("key {{ for_each = {{ {name} = \"x\" }}; input = {input} }}")
    };
    let (asked, moved) = ("key[\"ann\"] ? key[\"bob\"]", "key[\"ann\"] > key[\"bob\"]");
    check(
        &[&key("ann", "\"RSA\"")],
        &[&key("bob", "\"RSA\"")],
        &[asked],
    );
    check(
        &[&key("ann", "each.value")],
        &[&key("bob", "each.value")],
        &[moved],
    );

    let module = [
        TENANT[0],
        "a { input = \"a\" }",
        "b { input = \"b\" }",
        "user { input = {name = var.name} }",
    ];
    let [ann, bob] = ["ann", "bob"].map(|it| call(it, &format!("name = \"{it}\"")));
    let expected = ["module.ann.a ? module.bob.a", "module.ann.b ? module.bob.b"];
    check_with_module([&[&ann], &module], [&[&bob], &module], &expected);
}

#[test]
fn a_lookalike_is_asked_about_if_its_users_leave() {
    for settings in ["", "input = \"RSA\""] {
        check(
            &[
                &format!("ann_key {{ {settings} }}"),
                "ann { triggers_replace = [1, @ann_key.id] }",
            ],
            &[
                &format!("bob_key {{ {settings} }}"),
                "bob { triggers_replace = [2, @bob_key.id] }",
            ],
            &["ann_key ? bob_key"],
        );
    }
    check(
        &["a { input = \"net\" }", "user { input = @a.id }"],
        &["b { input = \"net\" }"],
        &["a > b"],
    );
}

#[test]
fn the_last_twin_is_not_handed_to_a_newcomer() {
    let each = "for_each = toset([\"ann\", \"dan\"])";
    check(
        &[
            "key { count = 2 }",
            "user { count = 2; triggers_replace = [[\"ann\", \"bob\"][count.index], @key[count.index].id] }",
        ],
        &[
            &format!("key {{ {each} }}"),
            &format!("user {{ {each}; triggers_replace = [each.key, @key[each.key].id] }}"),
        ],
        &[
            "key[0] > key[\"ann\"]",
            "user[0] > user[\"ann\"]",
            "key[1] ? key[\"dan\"]",
        ],
    );
}

#[test]
fn only_an_input_that_comes_from_the_key_shows_a_module_to_be_the_same() {
    let module = [
        TENANT[0],
        "locals { it = var.name }",
        "a { input = local.it }",
    ];
    let check = |name: &str, expected: &str| {
        let [old, new] = ["ann", "bob"].map(|key| {
            call(
                "t",
                &format!("for_each = {{ {key} = \"x\" }}; name = {name}"),
            )
        });
        check_with_module([&[&old], &module], [&[&new], &module], &[expected]);
    };
    check("each.value", "module.t[\"ann\"] > module.t[\"bob\"]");
    check("\"x\"", "module.t[\"ann\"].a ? module.t[\"bob\"].a");
}

#[test]
fn a_constant_beside_the_key_in_an_input_identifies_nothing() {
    let module = [TENANT[0], "a { input = var.name.size }"];
    let [old, new] = ["ann", "bob"].map(|key| {
        let name = "{ of = each.key, size = \"big\" }";
        call(
            "t",
            &format!("for_each = toset([\"{key}\"]); name = {name}"),
        )
    });
    let expected = ["module.t[\"ann\"].a ? module.t[\"bob\"].a"];
    check_with_module([&[&old], &module], [&[&new], &module], &expected);
}

#[test]
fn a_password_stays_with_a_user_in_another_module() {
    let module = [
        TENANT[0],
        "variable \"password\" {}",
        "user { triggers_replace = var.name; input = var.password }",
    ];
    let root = |password: &str, user: &str, names: &str| {
        let arguments = format!(
            "count = 2; name = {names}[count.index]; password = @{password}[count.index].id"
        );
        [
            format!("{password} {{ count = 2 }}"),
            call(user, &arguments),
        ]
    };
    let (old, new) = (
        root("p", "u", r#"["a", "b"]"#),
        root("q", "v", r#"["b", "c"]"#),
    );
    check_with_module(
        [&old.each_ref().map(String::as_str), &module],
        [&new.each_ref().map(String::as_str), &module],
        &["module.u[1] > module.v[0]", "p[1] > q[0]", "p[0] ? q[1]"],
    );
}

#[test]
fn a_renamed_list_of_passwords_is_asked_about_where_its_users_change_names() {
    let users = |password: &str, names: &str| {
        format!(
            "u {{ count = 2; input = {{ name = {names}[count.index], password = @{password}[count.index].id }} }}"
        )
    };
    check(
        &["p { count = 2 }", &users("p", r#"["a", "b"]"#)],
        &["q { count = 2 }", &users("q", r#"["a", "c"]"#)],
        &["p[0] > q[0]", "p[1] ? q[1]"],
    );
}

#[test]
fn a_key_that_nothing_uses_is_asked_about_where_its_neighbours_shift() {
    check(
        &["p { count = 1 }", "u { count = 1; input = \"ann\" }"],
        &[
            "q { count = 2 }",
            "v { count = 2; input = [\"new\", \"ann\"][count.index] }",
        ],
        &["u[0] > v[1]", "p[0] ? q[0] q[1]"],
    );
    let calls = |names: &str| call("t", &format!("count = 2; name = {names}[count.index]"));
    check_with_module(
        [&[&calls("[1, 2]")], &[TENANT[0], TENANT[1], "old {}"]],
        [&[&calls("[1, 3]")], &[TENANT[0], TENANT[1], "new {}"]],
        &[
            "module.t[0].old > module.t[0].new",
            "module.t[1].old ? module.t[1].new",
        ],
    );
}

#[test]
fn a_password_that_is_renamed_in_its_module_stays_in_its_instance() {
    let root = [call("a", "name = \"a\""), call("b", "name = \"b\"")];
    let root = root.each_ref().map(String::as_str);
    check_with_module(
        [&root, &[TENANT[0], "old {}"]],
        [&root, &[TENANT[0], "new { count = 1 }"]],
        &["m/old > new[0]"],
    );
}

#[test]
fn a_job_that_is_replaced_does_not_part_a_database_from_its_password() {
    let module = |version: u8| {
        [
            TENANT[0].to_owned(),
            "password {}".to_owned(),
            "db { input = { name = \"db${var.name}\", password = @password.id } }".to_owned(),
            format!("job {{ triggers_replace = {version}; depends_on = [@db] }}"),
        ]
    };
    let [old, new] = ["old", "new"].map(|it| call(it, "count = 2; name = count.index"));
    check_with_module(
        [&[&old], &module(1).each_ref().map(String::as_str)],
        [&[&new], &module(2).each_ref().map(String::as_str)],
        &["module.old > module.new"],
    );
}

#[test]
fn a_plan_finds_thousands_of_moves_by_itself() {
    let project = refactored(
        [&["a { count = 2000; input = \"n${count.index}\" }"], &[]],
        [
            &[
                "a { for_each = toset(concat([for i in range(1000) : \"n${i}\"], [for i in range(1000, 2000) : \"n${i}\"])); input = each.key }",
            ],
            &[],
        ],
    );
    let plan = project.plan_with(&PlanOptions {
        move_search: MoveSearch::Quick,
        ..PlanOptions::default()
    });
    assert_eq!(plan.found_moves.pairs.len(), 2000);
    assert!(plan.found_moves.twins.is_empty());
}
