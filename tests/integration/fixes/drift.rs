//! Keeping what was changed outside.

use serde_json::{Value, json};

use crate::support::{Fake, Sandbox};

/// An applied configuration, whose objects were then given other attributes, by their names.
pub(super) fn drifted(files: &[(&str, &str)], drift: Value) -> (Sandbox, Fake) {
    let mut sandbox = Sandbox::new();
    sandbox.env("FAKE_TAGS", "1").env("TF_VAR_given", "old");
    for (name, text) in files {
        sandbox.write(name, text);
    }
    let fake = Fake::install(&mut sandbox, 6);
    sandbox.ok("init");
    sandbox.ok("apply -auto-approve");
    for (id, mut object) in fake.objects() {
        match drift.get(object["name"].as_str().unwrap()) {
            Some(Value::Object(changes)) => object.as_object_mut().unwrap().extend(changes.clone()),
            Some(_) => object = Value::Null,
            None => {}
        }
        fake.set_object(&id, &object);
    }
    (sandbox, fake)
}

/// Each `«old|new»` in the files is text that the fix is to change, after which nothing is left to do.
#[track_caller]
fn assert_kept(files: &[(&str, &str)], drift: Value) -> String {
    let edit = regex::Regex::new("«([^|]*)\\|([^»]*)»").unwrap();
    let before: Vec<_> = files
        .iter()
        .map(|it| edit.replace_all(it.1, "$1"))
        .collect();
    let named: Vec<_> = files
        .iter()
        .zip(&before)
        .map(|(it, text)| (it.0, &**text))
        .collect();
    let (sandbox, _fake) = drifted(&named, drift);
    let output = sandbox.ok("fix drift -write");
    for (name, text) in files {
        assert_eq!(
            sandbox.read(name),
            edit.replace_all(text, "$2"),
            "{}",
            output.stdout
        );
    }
    sandbox.ok("plan -detailed-exitcode");
    output
        .stdout
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

fn object(name: &str, body: &str) -> String {
    format!("resource \"fake_object\" \"{name}\" {{\n  name= \"{name}\"\n  {body}\n}}\n")
}

/// What the fix adds to a block to ignore a path.
fn ignore(path: &str) -> String {
    format!("«|\n\n  lifecycle {{\n    ignore_changes = [{path}]\n  }}»")
}

#[test]
fn a_value_is_followed_to_the_literal_that_gave_it() {
    let table = [
        r#"«"old"|"new"»"#,
        r#"true ? «"old"|"new"» : "old""#,
        r#"try(local.none.x, coalesce("", "${local.a[1].b}"))"#,
        r#"lookup(tomap({ k = «"old"|"new"» }), "k", "old")"#,
        r#"element(concat(["old"], ["old", «"old"|"new"»]), 5)"#,
        r#"{ for it in [{ k = "x", v = «"old"|"new"» }] : it.k => it.v }["x"]"#,
        "local.odd[0]",
        "local.odd[1]",
        "module.m[\"k\"].out",
        "var.default",
        "var.file.b",
        "var.json",
    ];
    let mut main = r#"
locals {
  none = {}
  odd = [for at, it in ["old", «"old"|"new"», "old", «"old"|"new"»] : it if at % 2 == 1]
  a = ["old", { b = «"old"|"new"» }]
}
module "m" {
  source = "./m"
  for_each = { j = "old", k = «"old"|"new"» }
  in = each.value
}
variable "default" { default = «"old"|"new"» }
variable "file" {}
variable "json" {}
"#
    .to_owned();
    let mut drift = json!({});
    for (position, value) in table.iter().enumerate() {
        main += &object(&format!("r{position}"), &format!("value = {value}"));
        drift[format!("r{position}")] = json!({ "value": "new", "output": "new!" });
    }
    let files = [
        ("main.tf", &*main),
        (
            "m/main.tf",
            "variable \"in\" {}\noutput \"out\" { value = var.in }\n",
        ),
        (
            "terraform.tfvars",
            "\u{feff}file = {\r\n  b = «\"old\"|\"new\"» # why\r\n}",
        ),
        ("x.auto.tfvars.json", r#"{"json": «"old"|"new"»}"#),
    ];
    assert_kept(&files, drift);
}

#[test]
fn keys_elements_arguments_and_blocks_come_and_go() {
    let main = [
        object(
            "a",
            r#"tags = merge({ «x = "1", |»y = "2"«|, "a b" = "$${z}"» }, local.none)"#,
        ),
        object("b", "zone = \"z\"«|\n  value = \"set\"»"),
        object(
            "c",
            "value = jsonencode({ list = [local.one«|, 2»], n = «1|5» })",
        ),
        object("d", "rule { port = 1 }\n  rule { port = «2|3» }"),
        object("e", "rule { port = 1 }«|\n\n  rule {\n    port = 2\n  }»"),
        object("f", "rule { port = 1 }«\n  rule { port = 2 }|»"),
        object(
            "g",
            "dynamic \"rule\" {\n for_each = [1, «2|3»]\n content { port = rule.value }\n}",
        ),
        object("h", "settings = { size = «1|2» }"),
        object("i", "tags = var.tags"),
        "locals {\n one = 1\n none = {}\n}\nvariable \"tags\" {}\n".to_owned(),
    ];
    let rules = |ports: &[u8]| {
        let rule = |port| json!({ "port": port, "id": format!("rule-{port}") });
        json!({ "rule": ports.iter().map(rule).collect::<Vec<_>>() })
    };
    let drift = json!({
        "a": { "tags": { "y": "2", "a b": "${z}" } },
        "b": { "value": "set", "output": "set!" },
        "c": { "value": r#"{"list":[1,2],"n":5}"#, "output": r#"{"list":[1,2],"n":5}!"# },
        "d": rules(&[1, 3]),
        "e": rules(&[1, 2]),
        "f": rules(&[1]),
        "g": rules(&[1, 3]),
        "h": { "settings": { "size": 2, "tier": "basic" } },
        "i": { "tags": { "x": "1", "z": "${3}" } },
    });
    let json = "{\"tags\": {\n  \"x\": \"1\",\n  «\"y\": \"2\"|\"z\": \"${3}\"»\n}}";
    assert_kept(
        &[("main.tf", &main.concat()), ("terraform.tfvars.json", json)],
        drift,
    );
}

#[test]
fn an_element_in_the_middle_of_a_list_leaves_the_others_as_they_are() {
    let list = "[\n    \"a\", # first«|\n    \"x\",»\n    # why\n    local.b, # second\n«    \"c\",\n|»    \"d\", # last«|\n    \"y\",»\n  ]";
    let main = object("a", &format!("value = jsonencode({list})")) + "locals { b = \"b\" }\n";
    let value = r#"["a","x","b","d","y"]"#;
    let drift = json!({ "a": { "value": value, "output": format!("{value}!") } });
    assert_kept(&[("main.tf", &main)], drift);
}

#[test]
fn an_element_that_stays_is_not_put_under_another_comment() {
    let list = "[\n«    \"a\", # of a\n|»    \"b\", # of b\n    \"c\", # of c«|\n    \"d\",»\n  ]";
    let main = object("a", &format!("value = jsonencode({list})"));
    let value = r#"["b","c","d"]"#;
    let drift = json!({ "a": { "value": value, "output": format!("{value}!") } });
    assert_kept(&[("main.tf", &main)], drift);
}

#[test]
fn a_changed_block_is_not_written_anew_as_literals() {
    let main = object("a", &format!("rule {{ port = 1 + 1 }}{}", ignore("rule")));
    let drift = json!({ "a": { "rule": [{ "port": 3, "id": "rule-3" }] } });
    assert_kept(&[("main.tf", &main)], drift);
}

#[test]
fn equal_elements_are_all_added_to_a_list() {
    let main = object("a", "value = jsonencode([1, «|0, 5, 0, »2«|, 3, 3»])");
    let value = "[1,0,5,0,2,3,3]";
    let drift = json!({ "a": { "value": value, "output": format!("{value}!") } });
    assert_kept(&[("main.tf", &main)], drift);
}

#[test]
fn a_list_of_one_in_json_is_edited_where_the_provider_minds_it() {
    let main = object("a", "value = jsonencode({ do = «[1]|1», on = «2|3» })");
    let value = r#"{"do":1,"on":3}"#;
    let drift = json!({ "a": { "value": value, "output": format!("{value}!") } });
    assert_kept(&[("main.tf", &main)], drift);
}

const MODULE: &str = r#"
variable "value" { default = null }
variable "tags" { default = {} }
variable "a_tags" { default = {} }
resource "fake_object" "a" {
  name  = "a"
  value = var.value
  tags  = merge({ Name = "a" }, var.tags, var.a_tags)
}
resource "fake_object" "b" {
  name = "b"
  tags = var.tags
}
"#;

#[test]
fn a_module_gets_arguments_that_change_nothing_else() {
    let main = r#"module "m" {
  source = "./m"
  tags   = { Env = "dev"«|, Team = "x"» }«|
  value  = "set"
  a_tags = {
    Env = "prod"
  }»
}
"#;
    let drift = json!({
        "a": { "value": "set", "output": "set!", "tags": { "Name": "a", "Env": "prod", "Team": "x" } },
        "b": { "tags": { "Env": "dev", "Team": "x" } },
    });
    assert_kept(&[("main.tf", main), ("m/main.tf", MODULE)], drift);
}

#[test]
fn what_has_no_single_literal_is_ignored_with_the_reason() {
    let main = [
        object(
            "a",
            &format!("tags = {{ k = upper(\"x\") }}{}", ignore("tags[\"k\"]")),
        ),
        object("b", &format!("zone = var.given{}", ignore("zone"))),
        object("c", &format!("secret = \"hunter2\"{}", ignore("secret"))),
        object("d", &format!("zone = local.name{}", ignore("zone"))),
        object("e", "trigger = local.name"),
        format!(
            "resource \"fake_object\" \"f\" {{\n  count = 2\n  name = \"f${{count.index}}\"\n  zone = \"z\"{}\n}}\n",
            ignore("zone")
        ),
        object("g", "zone = «\"old\"|\"new\"»"),
        "variable \"given\" {}\nlocals { name = \"n\" }\n".to_owned(),
    ];
    let drift = json!({
        "a": { "tags": { "k": "y" } },
        "b": { "zone": "new" },
        "c": { "secret": "swordfish" },
        "d": { "zone": "new" },
        "f0": { "zone": "x" },
        "f1": { "zone": "y" },
        "g": { "zone": "new" },
    });
    let said = assert_kept(&[("main.tf", &main.concat())], drift);
    for reason in [
        "fake_object.a, because its value is computed at main.tf:3",
        "fake_object.b, because TF_VAR_given gives its value",
        "fake_object.c, because its value is a secret",
        "fake_object.d, because the edit would replace fake_object.e",
        "would need different values at once",
        "covers all 2 instances of fake_object.f",
    ] {
        assert!(said.contains(reason), "{reason}: {said}");
    }
    assert!(!said.contains("swordfish") && !said.contains("hunter2"));
}

#[test]
fn a_shared_literal_is_edited_with_a_note_and_ignore_edits_none() {
    let main = [
        object("a", "zone = local.zone"),
        object("b", "zone = local.zone"),
        "locals { zone = \"old\" }\noutput \"zone\" { value = local.zone }\n".to_owned(),
    ];
    let (sandbox, _fake) = drifted(
        &[("main.tf", &main.concat())],
        json!({ "a": { "zone": "new" } }),
    );
    let shown = sandbox.run("fix drift fake_object.a").exits(2);
    shown
        .stdout_has("+locals { zone = \"new\" }")
        .stdout_has("also changes zone of fake_object.b.")
        .stdout_has("also changes output.zone.");
    sandbox
        .ok("fix drift -ignore -write")
        .stdout_has("ignore_changes = [zone]");
    sandbox.ok("plan -detailed-exitcode");
}

#[test]
fn an_edit_of_the_same_argument_and_a_deleted_object_are_left_alone() {
    let main = |zone: &str| object("a", &format!("zone = \"{zone}\"")) + &object("b", "");
    let drift = json!({ "a": { "zone": "theirs" }, "b": null });
    let (sandbox, _fake) = drifted(&[("main.tf", &main("old"))], drift);
    sandbox.write("main.tf", main("mine"));
    let output = sandbox.ok("fix drift -write");
    output
        .stdout_has("Cannot keep zone of fake_object.a")
        .stdout_has("fake_object.b was deleted outside");
    sandbox
        .fails("fix drift -ignore -write fake_object.a")
        .stderr_has("The change cannot be kept");
    assert_eq!(sandbox.read("main.tf"), main("mine"));
}

#[test]
fn secrets_on_changed_lines_are_hidden_and_none_is_copied() {
    let main = [
        "variable \"db\" {}\nvariable \"pin\" { sensitive = true }\nvariable \"token\" { sensitive = true }\n",
        &object(
            "a",
            "zone = var.db.zone\n  secret = var.db.password\n  token_wo = var.db.once",
        ),
        &object(
            "b",
            "zone = \"z\"«|\n\n  lifecycle {\n    ignore_changes = [zone]\n  }»",
        ),
    ];
    let values = r#"{"pin": 712, "token": "swordfish", "other": "letmein", "db": {"zone": «"old"|"new"», "password": "hunter2", "once": "abracadabra"}}"#;
    let drift = json!({ "a": { "zone": "new" }, "b": { "zone": "key: swordfish" } });
    let said = assert_kept(
        &[
            ("main.tf", &main.concat()),
            ("terraform.tfvars.json", values),
        ],
        drift,
    );
    assert!(
        said.contains(r#""zone": "new", "password": (sensitive)"#),
        "{said}"
    );
    for secret in ["712", "swordfish", "letmein", "hunter2", "abracadabra"] {
        assert!(!said.contains(secret), "{secret}: {said}");
    }
}

#[test]
fn a_secret_is_found_in_a_json_string_in_base64_and_inside_a_key() {
    let main = [
        object("a", &format!("zone = \"{{}}\"{}", ignore("zone"))),
        object("b", &format!("zone = jsonencode({{}}){}", ignore("zone"))),
        object("c", &format!("tags = {{}}{}", ignore("tags"))),
        object("d", &format!("zone = \"z\"{}", ignore("zone"))),
        r#"locals { secrets = sensitive(["sword\"<fish>", "hunter2"]) }"#.to_owned(),
    ];
    let drift = json!({
        "a": { "zone": r#"{"key": "sword\"<fish>"}"# },
        "b": { "zone": r#"{"key":"sword\"\u003cfish\u003e"}"# },
        "c": { "tags": { "is hunter2": "x" } },
        "d": { "zone": "aHVudGVyMg==" },
    });
    let said = assert_kept(&[("main.tf", &main.concat())], drift);
    assert!(said.contains(r#"tags["is (sensitive)"]"#), "{said}");
    assert!(!said.contains("sword") && !said.contains("hunter2"));
}

#[test]
fn a_value_that_the_plan_shows_is_kept_though_a_sensitive_argument_shares_it() {
    let main = [
        object("a", "zone = local.zone"),
        object("b", "secret = local.zone"),
        "locals { zone = \"east\" }\n".to_owned(),
    ];
    let drift = json!({ "a": { "zone": "west" } });
    let (sandbox, _fake) = drifted(&[("main.tf", &main.concat())], drift);
    let written = sandbox.ok("fix drift -write");
    written.stdout_has("also changes secret of fake_object.b");
    assert!(sandbox.read("main.tf").contains("west"));
}

#[test]
fn no_fix_writes_a_secret() {
    let variable = "variable \"token\" {\n  sensitive = true\n  default = \"made-by-hand\"\n}\n";
    let (sandbox, fake) = drifted(
        &[("main.tf", variable), ("a.tf", &object("a", ""))],
        json!({}),
    );
    let found = json!({ "id": "x", "name": "b", "zone": "a", "tags": { "made-by-hand": "1" } });
    fake.set_object("x", &found);
    sandbox.write("b.tf", "import {\nto = fake_object.b\nid = \"x\"\n}\n");
    sandbox
        .fails("fix config -write")
        .stderr_has("The fix would write a secret")
        .never_says("made-by-hand");
    assert!(!sandbox.path("generated.tf").exists());
}

#[test]
fn a_value_in_json_configuration_is_edited_and_its_blocks_are_not() {
    let main = r#"{"resource": {"fake_object": {"a": {"name": "a", "zone": "old", "value": "${1 + 1}"}}}}"#;
    let drift = json!({ "a": { "zone": "${new}", "value": "y" } });
    let (sandbox, _fake) = drifted(&[("main.tf.json", main)], drift);
    sandbox
        .ok("fix drift -write")
        .stdout_has("main.tf.json is JSON");
    assert_eq!(sandbox.read("main.tf.json"), main.replace("old", "$${new}"));
}
