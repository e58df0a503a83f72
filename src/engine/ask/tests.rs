use super::*;
use crate::PlanOptions;
use crate::test_support::TestProject;
use planwalk_lang::addr::ModuleInstance;

const MAIN: &str = r#"
variable "names" { default = { a = "one", "b c" = "two" } }
locals {
  greeting = "hello ${terraform_data.single.input}"
  last_id  = terraform_data.counted[1].id
}
resource "terraform_data" "single" { input = "world" }
resource "terraform_data" "counted" {
  count = 2
  input = count.index * 10
}
module "child" {
  source   = "./child"
  for_each = var.names
  size     = each.value
}
"#;

const CHILD: &str = r#"
variable "size" {}
resource "terraform_data" "keyed" {
  for_each = { x = "ex" }
  input    = "${var.size}-${each.value}"
}
output "made" { value = terraform_data.keyed["x"].input }
"#;

const SECRETS: &str = r#"
variable "password" {
  default   = "hush-hush-hush"
  sensitive = true
}
variable "vault" {
  default   = { hush_key = "v" }
  sensitive = true
}
variable "token" {
  default   = "hush-token"
  ephemeral = true
}
variable "salt" { default = "hush" }
resource "terraform_data" "db" { input = { password = var.password, port = 1 } }
resource "terraform_data" "vault" { input = var.vault }
locals {
  url    = "db://${nonsensitive(var.password)}@host"
  keys   = nonsensitive(var.vault)
  salted = sensitive("${var.salt}!")
}
"#;

const KEYED: &str = r#"module.child["a"].terraform_data.keyed["x"]"#;

fn project() -> TestProject {
    TestProject::with_files(&[("main.tf", MAIN), ("child/main.tf", CHILD)])
}

fn questions(project: &TestProject, options: PlanOptions) -> Questions {
    let outcome = project.try_plan(&options);
    assert!(!outcome.diagnostics.has_errors(), "{}", outcome.diagnostics);
    let (plan, inspector) = (outcome.plan.unwrap(), outcome.inspector.unwrap());
    Questions::new(&project.context, plan.into(), inspector, Arc::default())
}

fn target(address: &str) -> Target {
    (address.parse()).unwrap_or(Target::Module(ModuleInstance::root()))
}

/// The value or the whole error, and then the notes.
fn said(questions: &Questions, place: &str, text: &str) -> String {
    let answer = questions.ask(&target(place), text);
    let result = match answer.result {
        Ok(value) => value.to_string(),
        Err(error) => format!("{error} {:?} {:?}", error.values, error.help),
    };
    [vec![result], answer.notes].concat().join(" | ")
}

#[track_caller]
fn check(questions: &Questions, cases: &[(&str, &str, &str)]) {
    for (place, text, wanted) in cases {
        let said = said(questions, place, text);
        let is_right = match wanted.strip_prefix('…') {
            Some(part) => said.contains(part),
            None => said == *wanted,
        };
        assert!(is_right, "{text} in {place:?} gave {said}");
    }
}

#[test]
fn names_mean_what_they_do_in_the_selected_block() {
    let questions = questions(&project(), PlanOptions::default());
    let counted = "terraform_data.counted[1]";
    check(
        &questions,
        &[
            ("", "local.greeting", r#""hello world""#),
            ("", "local.last_id", "(known after apply)"),
            ("", "timestamp()", "(known after apply)"),
            ("", r#"module.child["b c"].made"#, r#""two-ex""#),
            ("", "keys(module.child)", r#"["a", "b c"]"#),
            ("", "self", "…self is not available"),
            ("", "var.size", "…var.size"),
            (counted, "[count.index, self.input]", "[1, 10]"),
            (counted, "each.key", "…not available"),
            (KEYED, "[var.size, each.value]", r#"["one", "ex"]"#),
            (KEYED, "self.input", r#""one-ex""#),
            (r#"module.child["b c"]"#, "var.size", r#""two""#),
        ],
    );
}

#[test]
fn a_destroyed_object_is_self_as_it_was_even_if_its_module_is_gone() {
    let mut project = project();
    project.apply();
    project.edit(r#"variable "size" { default = "the root's" }"#);
    let before = r#""one-ex" | self is the object as it is before this plan."#;
    check(
        &questions(&project, PlanOptions::default()),
        &[
            (KEYED, "self.input", before),
            (KEYED, "each.key", r#""x""#),
            (KEYED, "var.size", "…no values in module.child"),
        ],
    );
}

#[test]
fn what_a_partial_plan_leaves_out_is_stored_or_refused_and_never_unknown() {
    let mut project = project();
    let excludes = |addresses: &[&str]| PlanOptions {
        excludes: addresses.iter().map(|it| target(it)).collect(),
        ..PlanOptions::default()
    };
    let options = || excludes(&["terraform_data.single", "terraform_data.counted[1]"]);
    check(
        &questions(&project, options()),
        &[
            ("", "terraform_data.counted[0].input", "0"),
            ("", "terraform_data.counted[1].id", "…No value for"),
            ("", "length(terraform_data.counted)", "…No value for"),
            ("", "try(terraform_data.single.id, 1)", "…No value for"),
            ("", "local.greeting", "…No value for local.greeting"),
            (KEYED, "self.input", r#""one-ex""#),
        ],
    );

    project.apply();
    project.edit(&MAIN.replace("world", "there").replace("* 10", "+ 5"));
    let targeted = PlanOptions {
        targets: vec![target("terraform_data.counted[0]")],
        ..PlanOptions::default()
    };
    for options in [options(), targeted.clone()] {
        check(
            &questions(&project, options),
            &[
                ("", "terraform_data.counted[0].input", "5"),
                ("", "var.names.a", r#""one""#),
                (
                    "",
                    "terraform_data.counted[*].input",
                    "…[5, 10] | terraform_data.counted[1] is left out",
                ),
                (
                    "",
                    "local.greeting",
                    r#"…"hello world" | local.greeting is left out"#,
                ),
            ],
        );
    }
    let output = r#"module.child["a"].made"#;
    let stored = format!(r#"…"one-ex" | {output} is left out"#);
    check(&questions(&project, targeted), &[("", output, &stored)]);
}

#[test]
fn a_destroy_or_refresh_answers_from_the_objects_that_exist() {
    let mut project = project();
    project.apply();
    project.edit(&format!(
        "{}\nresource \"terraform_data\" \"new\" {{}}",
        MAIN.replace("world", "there")
    ));
    for (mode, note) in [
        (Mode::Destroy, "their values from before this destroy"),
        (Mode::RefreshOnly, "their refreshed values"),
    ] {
        let options = PlanOptions {
            mode,
            ..PlanOptions::default()
        };
        let noted = |value| format!("{value:?} | Objects have {note}.");
        check(
            &questions(&project, options),
            &[
                ("", "local.greeting", &noted("hello world")),
                (KEYED, "self.input", &noted("one-ex")),
                ("", "terraform_data.new.id", "…No value for"),
            ],
        );
    }
}

#[test]
fn no_secret_shows_in_a_value_an_error_or_a_completion_unless_asked_for() {
    let mut project = TestProject::with_files(&[
        ("main.tf", SECRETS),
        ("notes.txt", "password: hush-hush-hush"),
    ]);
    project.apply();
    let questions = questions(&project, PlanOptions::default());
    let root = target("");
    let secrets = [
        "var.password",
        "var.vault",
        "var.token",
        "var.salt",
        "nonsensitive(var.token)",
        "terraform_data.db",
        "terraform_data.db.output.password",
        "terraform_data.vault.output",
        "local.url",
        "local.keys",
    ];
    let uses = [
        "X",
        "[X]",
        "upper(X)",
        "keys(X)",
        "jsonencode(X)",
        "tonumber(X)",
        "X.hush_ky",
        "file(X)",
        "{ a = 1 }[X]",
        "[for key, value in X : tonumber(key)]",
    ];
    let mut texts = vec![r#"file("notes.txt")"#.to_owned()];
    texts.push(r#"tonumber(file("notes.txt"))"#.to_owned());
    for secret in secrets {
        texts.extend(uses.map(|text| text.replace('X', secret)));
        for end in [".", "[", "[\""] {
            let completion = questions.complete(&root, &format!("{secret}{end}"));
            assert!(!completion.candidates.concat().contains("hush"), "{secret}");
        }
    }
    for text in texts {
        let said = said(&questions, "", &text).replace("hush_ky", "");
        assert!(!said.to_lowercase().contains("hush"), "{text} gave {said}");
    }
    check(
        &questions,
        &[
            ("", "terraform_data.db.output.port", "1"),
            ("", "type(var.vault)", "…Secret type"),
            ("", "nonsensitive(local.keys)", r#"{ hush_key = "v" }"#),
        ],
    );
    assert!(questions.ask(&root, "[nonsensitive(var.salt)]").reveals);
    let revealed = questions.complete(&root, "nonsensitive(var.vault).");
    assert_eq!(revealed.candidates, [""; 0]);
}

#[test]
fn a_secret_is_hidden_in_json_and_base64_and_a_long_number_inside_text() {
    let project = TestProject::with_files(&[(
        "main.tf",
        r#"
        resource "terraform_data" "db" { input = sensitive(["hush&\"hush", 12345678, "hush"]) }
        locals {
          json = jsonencode({ password = nonsensitive(terraform_data.db.input)[0] })
          pin  = "pin=${nonsensitive(terraform_data.db.input)[1]}"
          long  = base64encode(local.json)
          short = base64encode(nonsensitive(terraform_data.db.input)[2])
        }"#,
    )]);
    let questions = questions(&project, PlanOptions::default());
    let hidden = "…(sensitive value) | What repeats a secret";
    let names = ["local.json", "local.pin", "local.long", "local.short"];
    check(&questions, &names.map(|name| ("", name, hidden)));
}

#[test]
fn a_question_is_bounded_and_leaves_no_trace_in_the_plan() {
    let project = TestProject::with_files(&[("main.tf", ""), ("a.txt", "text")]);
    let questions = questions(&project, PlanOptions::default());
    let cube = "[for a in range(200) : [for b in range(200) : [for c in range(200) : c]]]";
    let wide = r#"[for text in [format("%9000000s", "")] : [for a in range(99) : text]]"#;
    check(
        &questions,
        &[
            ("", r#"file("a.txt")"#, r#""text""#),
            ("", r#"file("/dev/null")"#, "…special file"),
            ("", cube, "…loops may take"),
            ("", wide, "…loop may build"),
        ],
    );
    let results = &questions.planned.0.function_context.results;
    assert!(results.digests().is_empty());

    questions.function_context.guard.as_ref().unwrap().cancel();
    check(&questions, &[("", "[for a in [1] : a]", "…withdrawn")]);
}

#[test]
fn completion_follows_names_keys_and_attributes() {
    let questions = questions(&project(), PlanOptions::default());
    let cases = [
        (
            "",
            "",
            "local. module. path. terraform. terraform_data. var.",
        ),
        ("", "1 + upp", "upper("),
        ("", "x ? 1:va", "values( var."),
        ("", "local.", ".greeting .last_id"),
        ("", "\"é $${ ${1-local.g", ".greeting"),
        ("", "\"local.", ""),
        ("", "terraform_data.s", ".single"),
        ("", "terraform_data.single.i", ".id .input"),
        ("", "terraform_data.counted", "[0] [1]"),
        ("", "terraform_data.counted[*].o", ".output"),
        ("", "module.child.", r#"["a"] ["b c"]"#),
        ("", "keys(module.child[\"b", r#"["b c"]"#),
        ("", "module.child[\"b c\"].", ".made"),
        ("", "var.names.", r#".a ["b c"]"#),
        ("", "merge(var.names, { ab = 1 }).a", ".a .ab"),
        ("", "var.names[local.l", ".last_id"),
        ("", "each.", ""),
        (KEYED, "each.", ".key .value"),
        (KEYED, "self.inp", ".input"),
        (KEYED, "var.", ".size"),
        ("terraform_data.counted[0]", "count.", ".index"),
    ];
    for (place, text, wanted) in cases {
        let completion = questions.complete(&target(place), text);
        assert_eq!(completion.candidates.join(" "), wanted, "{text}");
        for (end, _) in text.char_indices() {
            let start = questions.complete(&target(place), &text[..end]).start;
            assert!(start <= end && text.is_char_boundary(start), "{text}");
        }
    }
    assert_eq!(questions.complete(&target(""), "f(local.g").start, 7);
}
