//! What recorded results cannot show: phases, secrets in errors, limits and the disk.

use std::fs;
use std::os::unix::fs::symlink;

use crate::eval::functions::{self, FunctionContext, Phase};
use crate::eval::tfvars;
use crate::value::Value;

use crate::system::Environment;
use crate::test_support::function_context;
use crate::test_support::{Functions, error, value};

fn in_phase(phase: Phase) -> Functions {
    Functions(FunctionContext {
        phase,
        ..function_context()
    })
}

#[test]
fn every_function_is_described_and_has_a_core_name() {
    for function in functions::all() {
        assert!(function.description.ends_with('.'), "{}", function.name);
        assert!(functions::lookup(&format!("core::{}", function.name)).is_some());
    }
}

#[test]
fn random_results_wait_for_the_apply() {
    for call in ["uuid()", "timestamp()", "bcrypt(\"x\", 4)"] {
        assert!(in_phase(Phase::Plan).evaluate(call).unwrap().is_unknown());
        assert!(in_phase(Phase::Apply).evaluate(call).unwrap().is_known());
    }
}

#[test]
fn a_file_that_changes_after_the_plan_fails_the_apply() {
    let directory = tempfile::tempdir().unwrap();
    let planning = FunctionContext {
        phase: Phase::Plan,
        environment: Environment::empty(directory.path()),
        ..function_context()
    };
    let applying = Functions(FunctionContext {
        phase: Phase::Apply,
        ..planning.clone()
    });
    let planning = Functions(planning);
    let calls = [
        r#"file("a")"#,
        r#"filemd5("a")"#,
        r#"templatefile("a", {})"#,
        r#"fileset(".", "*")"#,
    ];
    fs::write(directory.path().join("a"), "planned").unwrap();
    for call in calls {
        assert_eq!(planning.evaluate(call), applying.evaluate(call));
    }
    fs::write(directory.path().join("a"), "edited").unwrap();
    fs::write(directory.path().join("b"), "made by the apply").unwrap();
    for call in calls {
        assert!(
            applying
                .evaluate(call)
                .unwrap_err()
                .to_string()
                .contains("plan again"),
            "{call}"
        );
    }
    assert!(applying.evaluate(r#"file("b")"#).is_ok());
}

#[test]
fn fileset_follows_links_but_not_round_a_loop() {
    let directory = tempfile::tempdir().unwrap();
    let path = |name| directory.path().join(name);
    fs::create_dir(path("real")).unwrap();
    fs::write(path("real/.file"), "").unwrap();
    symlink("real", path("link")).unwrap();
    symlink("..", path("real/up")).unwrap();
    let scope = Functions(FunctionContext {
        environment: Environment::empty(directory.path()),
        ..function_context()
    });
    assert_eq!(
        scope.evaluate(r#"fileset(".", "**")"#).unwrap(),
        value(r#"toset(["link/.file", "real/.file"])"#)
    );
}

#[test]
fn no_error_shows_a_secret() {
    let secrets = [
        "hunter2",
        "/(hunter2/",
        "%hunter2",
        "${hunter2}",
        "!hunter2 x",
        "\"hunter2",
    ];
    for function in functions::all() {
        for secret in secrets.map(|secret| format!("sensitive({})", crate::value::quote(secret))) {
            for arguments in [
                "S",
                "S, S",
                "S, S, S",
                "S, 1",
                "S, {}",
                "{}, S",
                "[S]",
                "\"%d\", S",
                "S, 1, 1",
            ] {
                let call = format!("{}({})", function.name, arguments.replace('S', "s"));
                if let Err(errors) =
                    in_phase(Phase::Plan).evaluate(&format!("[for s in [{secret}] : {call}]"))
                {
                    assert!(
                        !format!("{errors:?}").contains("hunter2"),
                        "{call}: {errors:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn huge_results_are_refused_before_they_are_built() {
    let aliases: String = (1..12)
        .map(|n| format!("a{n}: &a{n} [{}]\\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    for call in [
        r#"format("%999999999999d", 1)"#,
        r#"format("%.999999999999f", 1)"#,
        r#"indent(1e12, "a\nb")"#,
        r#"replace(format("%100000s", ""), " ", format("%100000s", ""))"#,
        r#"join(format("%1000000s", ""), range(1000))"#,
        "setproduct(range(1000), range(1000), range(1000))",
        &format!(r#"yamldecode("a0: &a0 x\n{aliases}")"#),
    ] {
        let message = error(call);
        assert!(
            message.contains("limit") || message.contains("at most"),
            "{call}: {message}"
        );
    }
}

#[test]
fn tfvars_text_reads_back() {
    let object = value(r#"{ a = [1, { "for" = "x\n$${y}", "z z" = null }], long = -1.5 }"#);
    let text = tfvars::encode_tfvars(&object).unwrap();
    assert_eq!(
        text,
        "a = [1, {\n  \"for\" = \"x\\n$${y}\"\n  \"z z\" = null\n}]\nlong = -1.5\n".into()
    );
    assert_eq!(tfvars::decode_tfvars(&text), Ok(object));
    assert!(tfvars::encode_tfvars(&value(r#"{ "a b" = 1 }"#)).is_err());
    for text in ["a = upper(\"x\")", "a = var.x", "b {}", "a ="] {
        assert!(
            tfvars::decode_tfvars(&Value::string(text)).is_err(),
            "{text}"
        );
    }
}
