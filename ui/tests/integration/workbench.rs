//! The workbench's screen, with no command behind it.

use std::time::Instant;

use crossterm::event::{Event, KeyCode};
use planwalk_ui::app::workbench::{Answer, Edit, EditPreview, Section, Snapshot, Task};
use planwalk_ui::app::{Request, Settings, Shell, ShellEffect, StateBrowser};
use planwalk_ui::document::{Doubt, State};
use planwalk_ui::review::StoredState;
use serde_json::{Value, json};

use crate::live_screens::draw;

struct Tester {
    shell: Shell,
    browser: StateBrowser,
}

/// Every secret has `hush` in it.
fn state() -> State {
    let object = |address: &str, values: Value, secrets: Value, needs: &[&str]| {
        json!({
            "address": address, "values": values, "sensitive_values": secrets, "depends_on": needs,
            "mode": if address.starts_with("data.") { "data" } else { "managed" },
        })
    };
    let plain = |address: &str, values: Value| object(address, values, json!({}), &[]);
    let mut resources = vec![
        object(
            "aws_db_instance.main",
            json!({
                "id": "db-77", "identifier": "orders", "subnets": ["subnet-8ef2a"],
                "password": "hush-\"password", "pin": "hush", "copy": "hush",
            }),
            json!({"password": true, "pin": true}),
            &["aws_subnet.a"],
        ),
        object(
            "aws_ssm_parameter.subnet",
            json!({"id": "/subnet", "value": "subnet-8ef2a"}),
            json!({"value": true}),
            &["aws_subnet.a"],
        ),
        plain(
            "aws_subnet.a",
            json!({"id": "subnet-8ef2a", "tags": {"Name": "private-a"}}),
        ),
        plain("data.aws_subnet.found", json!({"id": "subnet-8ef2a"})),
        plain(
            "aws_instance.web",
            json!({
                "id": "hush-output-token", "url": "db://u:hush-\"password@h",
                "policy": json!(["hush-\"password"]).to_string(), "by_key": {"hush-\"password": "a"},
            }),
        ),
    ];
    let mut deposed = plain("aws_instance.web", json!({"id": "i-old\u{1b}[31m"}));
    deposed["deposed_key"] = json!("00000001");
    resources.push(deposed);
    let outputs = json!({
        "token": {"value": "hush-output-token", "sensitive": true},
        "whole": {"value": {"name": "private-a", "key": "hush-in-object"}, "sensitive": true},
        "subnet": {"value": "subnet-8ef2a"},
    });
    let state = json!({"values": {"outputs": outputs, "root_module": {"resources": resources}}});
    serde_json::from_str(&state.to_string()).unwrap()
}

impl Tester {
    fn new() -> Self {
        let doubt = |address: &str| Doubt {
            address: address.to_owned(),
            message: format!("{address} is in doubt."),
            ..Doubt::default()
        };
        let browser = StateBrowser::new(Snapshot {
            doubts: vec![doubt("aws_subnet.a"), doubt("aws_subnet.new")],
            sources: Err(Vec::new()),
            ..Snapshot::of(StoredState::new(&state()))
        });
        let shell = Shell::new(Settings::default(), "network · prod");
        Self { shell, browser }
    }

    /// Returns what the last key asked for. No screen on the way may show a secret.
    fn keys(&mut self, keys: &str) -> Option<Request> {
        let mut request = None;
        for key in keys.chars() {
            let code = match key {
                '\r' => KeyCode::Enter,
                '\x1b' => KeyCode::Esc,
                key => KeyCode::Char(key),
            };
            request =
                (self.shell).input(&Event::Key(code.into()), &mut self.browser, Instant::now());
            let screen = self.screen((120, 32)).replace("/hush", "");
            assert!(
                !screen.contains("hush-") && !screen.contains("\"hush"),
                "{screen}"
            );
        }
        request
    }

    fn screen(&mut self, size: (u16, u16)) -> String {
        draw(&mut self.shell, &mut self.browser, None, size)
    }

    fn address(&mut self) -> Option<Request> {
        self.keys("y")
    }
}

fn copied(text: &str) -> Option<Request> {
    Some(ShellEffect::Copy(text.to_owned()).into())
}

#[test]
fn rows_have_names_ids_and_marks_and_an_owner_ranks_apart() {
    let mut tester = Tester::new();
    tester.keys("jj");
    insta::assert_snapshot!("workbench_120x32", tester.screen((120, 32)));
    tester.keys("/SUBNET-8ef2\rjj");
    insta::assert_snapshot!("workbench_search_80x24", tester.screen((80, 24)));
}

#[test]
fn no_secret_and_no_copy_of_one_is_shown_or_found() {
    let mut tester = Tester::new();
    tester.keys(&"jY\x1b".repeat(12));
    tester.keys("/hush");
    assert!(tester.screen((120, 32)).contains("Nothing matches"));
}

#[test]
fn a_secret_is_copied_only_after_a_second_question() {
    let mut tester = Tester::new();
    assert_eq!(tester.keys("jjY\r"), copied("db-77"));
    assert_eq!(tester.keys("Yjj\r"), None);
    assert_eq!(tester.keys("\r"), None);
    assert_eq!(tester.keys("Yjj\rj\r"), copied("hush-\"password"));
}

#[test]
fn links_are_followed_both_ways_and_back() {
    let mut tester = Tester::new();
    tester.keys("jjd\r");
    assert_eq!(tester.address(), copied("aws_subnet.a"));
    tester.keys("dj\r");
    assert_eq!(tester.address(), copied("aws_ssm_parameter.subnet"));
    tester.keys("\x1b\x1b");
    assert_eq!(tester.address(), copied("aws_db_instance.main"));
}

#[test]
fn keys_typed_before_a_preview_store_nothing() {
    let mut tester = Tester::new();
    tester.keys("jjmj\ryes\r");
    let removal = Edit::Remove("aws_db_instance.main".into());
    assert_eq!(tester.browser.take_task(), Some(Task::Preview(removal)));
    let objects = (0..40).map(|at| format!("aws_db_instance.main[{at}]"));
    tester
        .browser
        .answer(Answer::Previewed(Box::new(EditPreview {
            title: "Remove aws_db_instance.main from the state".into(),
            sections: vec![
                Section::new("Forgets 40 objects, and destroys nothing.")
                    .listing("Forgotten", objects.collect()),
                Section::warning("A plan creates them again."),
            ],
            protected_name: Some("prod".into()),
            ..EditPreview::default()
        })));
    tester.keys("\ryes\rpro");
    assert_eq!(tester.browser.take_task(), None);
    insta::assert_snapshot!("workbench_preview_80x24", tester.screen((80, 24)));
    tester.keys("d\r");
    assert_eq!(tester.browser.take_task(), Some(Task::Store));
}

#[test]
fn the_menu_of_a_deposed_object_says_that_the_current_one_goes_too() {
    let mut tester = Tester::new();
    tester.keys("/i-old\rm");
    let screen = tester.screen((120, 32));
    let remove = "Remove   the current and deposed objects of aws_instance.web";
    assert!(
        screen.contains(remove) && !screen.contains("Taint"),
        "{screen}"
    );
}

#[test]
fn a_secret_is_hidden_as_a_key_in_a_list_and_as_jsonencode_spells_it() {
    let state = json!({"values": {"root_module": {"resources": [
        {
            "address": "a.copy",
            "values": {"keys": [{"hush-a&b<c": 1}], "json": r#"["hush-a\u0026b\u003cc"]"#},
        },
        {"address": "a.own", "values": {"key": "hush-a&b<c"}, "sensitive_values": {"key": true}},
    ]}}});
    let state = serde_json::from_str(&state.to_string()).unwrap();
    let mut tester = Tester::new();
    tester.browser = StateBrowser::new(Snapshot::of(StoredState::new(&state)));
    tester.keys("Y");
    let screen = tester.screen((120, 32));
    assert!(screen.contains("keys[0]  (sensitive)"), "{screen}");
    assert!(screen.contains("json     (sensitive)"), "{screen}");
}
