use crate::fix::{self, Fix, Planned, Request};
use crate::plan::{Action, StateMove};
use crate::test_support::{TestProject, actions};
use crate::{MoveSearch, PlanOptions};
use planwalk_lang::patch::DiffLine;
use planwalk_lang::state::StateEdit;

/// `NAME { … }` stands for a `terraform_data` block, and `;` for a line break.
fn code(short: &[&str]) -> String {
    let mut text = String::new();
    for block in short {
        let (name, body) = block.split_once(" {").unwrap();
        let header = match name.split(' ').next() {
            Some("module" | "variable" | "locals" | "moved" | "removed") => name.to_owned(),
            _ => format!("resource \"terraform_data\" \"{name}\""),
        };
        let body = body.strip_suffix('}').unwrap().replace(';', "\n");
        text += &format!("{header} {{\n{body}\n}}\n");
    }
    text.replace('@', "terraform_data.")
}

/// Each version is the root's blocks, and those of the module in `./m`.
fn refactored(before: [&[&str]; 2], after: [&[&str]; 2]) -> TestProject {
    let [main, module] = before.map(code);
    let mut project = TestProject::with_files(&[("main.tf", &main), ("m/main.tf", &module)]);
    project.apply();
    let [main, module] = after.map(code);
    project.edit_files(&[("main.tf", &main), ("m/main.tf", &module)]);
    project
}

fn propose(project: &TestProject, request: Request) -> Fix {
    let options = PlanOptions::default();
    let outcome = project.try_plan(&options);
    assert!(!outcome.diagnostics.has_errors(), "{}", outcome.diagnostics);
    let planned = Planned {
        context: &project.context,
        state: &project.state,
        options: &options,
        plan: outcome.plan.as_ref().unwrap(),
        inspector: outcome.inspector.as_ref().unwrap(),
    };
    fix::propose(planned, &request).unwrap_or_else(|errors| panic!("{errors}"))
}

fn short(address: impl ToString) -> String {
    address.to_string().replace("terraform_data.", "")
}

/// `FROM > TO` for each block, after its file if that is not the root's, and then the twins.
fn summary(fix: &Fix) -> Vec<String> {
    let mut lines = Vec::new();
    for file in fix.edits.patch.diff() {
        let place = file.path.to_str().unwrap().replace("moved.tf", "");
        for line in file.hunks.iter().flat_map(|hunk| &hunk.lines) {
            let DiffLine::Added(line) = line else {
                panic!("a line was removed");
            };
            if let Some(from) = line.trim().strip_prefix("from = ") {
                lines.push(format!("{place}{}", short(from)));
            } else if let Some(to) = line.trim().strip_prefix("to   = ") {
                *lines.last_mut().unwrap() += &format!(" > {}", short(to));
            }
        }
    }
    for twins in &fix.twins {
        let list = |side: &[_]| side.iter().map(short).collect::<Vec<_>>().join(" ");
        lines.push(format!("{} ? {}", list(&twins.from), list(&twins.to)));
    }
    lines
}

#[track_caller]
fn check_with_module(before: [&[&str]; 2], after: [&[&str]; 2], expected: &[&str]) -> Fix {
    let fix = propose(
        &refactored(before, after),
        Request::Moves {
            chosen: vec![],
            new: vec![],
        },
    );
    assert_eq!(summary(&fix), expected);
    fix
}

#[track_caller]
fn check(before: &[&str], after: &[&str], expected: &[&str]) -> Fix {
    check_with_module([before, &[]], [after, &[]], expected)
}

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

const TENANT: &[&str] = &[
    "variable \"name\" {}",
    "user { triggers_replace = var.name }",
    "password {}",
    "salt { count = 2 }",
];

fn call(name: &str, arguments: &str) -> String {
    format!("module \"{name}\" {{ source = \"./m\"; {arguments} }}")
}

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
