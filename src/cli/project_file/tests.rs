use std::path::Path;

use planwalk_lang::syntax::address::parse_resource_instance;

use super::ProjectFile;
use super::pattern::AddressPattern;

#[test]
fn patterns_match_addresses_step_by_step() {
    #[rustfmt::skip]
    let table: &[(&str, &[&str], &[&str])] = &[
        // pattern, what it covers, what it does not
        ("*", &["a.b", "data.a.b", "module.m.a.b[0]"], &[]),
        ("a.b", &["a.b", "a.b[0]", r#"a.b["x"]"#], &["a.bc", "data.a.b", "module.m.a.b"]),
        ("a.b[*]", &["a.b", "a.b[1]"], &["a.c[1]"]),
        ("a.b[1]", &["a.b[1]"], &["a.b", "a.b[10]", r#"a.b["1"]"#]),
        ("aws_*.db*", &["aws_rds.db", "aws_rds.db_2[0]"], &["aws_rds.my_db", "google_x.db"]),
        ("a.x*x", &["a.xx", "a.xyx"], &["a.x"]),
        ("*.b", &["a.b"], &["module.b.a.c", "module.m.a.b"]),
        ("data.a.*", &["data.a.b"], &["a.b"]),
        ("module.m", &["module.m.a.b", "module.m[0].module.n.data.a.b"], &["module.mm.a.b", "module.n.module.m.a.b", "a.m"]),
        ("module.m.*", &["module.m.a.b", r#"module.m["x"].module.n.a.b"#], &["a.b"]),
        ("module.*.a.b", &["module.m[2].a.b"], &["a.b", "module.m.module.n.a.b"]),
        ("**.a.*", &["a.b", "module.m.module.n.a.b"], &["module.a.c.b"]),
        ("**.module.n", &["module.n.a.b", "module.m.module.n.a.b"], &["module.m.a.n"]),
        (r#"module.m["prod-*"]"#, &[r#"module.m["prod-eu.1"].a.b"#], &[r#"module.m["dev"].a.b["prod-1"]"#]),
        (r#"a.b["x.y[\"]"]"#, &[r#"a.b["x.y[\"]"]"#], &[r#"a.b["x.y"]"#]),
        (r#"a.b["\*.example.com"]"#, &[r#"a.b["*.example.com"]"#], &[r#"a.b["www.example.com"]"#]),
        (r#"a.b["\u00e9\\*"]"#, &[r#"a.b["é\\x"]"#], &[r#"a.b["éx"]"#]),
        ("module.safe", &[], &[r#"a.b["module.safe"]"#, r#"module.m["x\"].module.safe"].a.b"#]),
    ];
    for (text, covered, others) in table {
        let pattern = AddressPattern::parse(text).unwrap();
        let matches = |address| pattern.matches(&parse_resource_instance(address).unwrap());
        for address in *covered {
            assert!(matches(address), "{text} should cover {address}");
        }
        for address in *others {
            assert!(!matches(address), "{text} should not cover {address}");
        }
    }
}

#[test]
fn a_pattern_that_could_match_nothing_is_refused() {
    #[rustfmt::skip]
    let malformed = [
        "", "a", "aws_*", "a.", ".b", "a.b.id", "*.a.b", "module", "module.m.a", "module.m.", "data.a",
        "a[0].b", "a.b[x]", "a.b['x']", "a.b[\"x]", "a.b[0", "a.b[]", "a.b[-1]", "a.b[0][1]", "a.b ",
        "a.b?", "a.{b,c}", "a.**", "a.b[\"\\q\"]", "a.b[\"${x}\"]", "a.b[\"x\"][\"y\"]",
    ];
    for text in malformed {
        assert!(AddressPattern::parse(text).is_err(), "{text}");
    }
}

#[test]
fn each_mistake_is_reported_at_its_line() {
    let gate = |body: &str| format!("version = 1\n[[gate]]\n{body}\n");
    #[rustfmt::skip]
    let table = [
        (String::new(), 1, "which version"),
        ("\nversion = 2\n[estate]".to_owned(), 2, "not 2"),
        ("version = \"1\"".to_owned(), 1, "invalid type"),
        ("version = 1\n[[gates]]".to_owned(), 2, "`gates`"),
        ("version = 1\n[gate]\ndeny = [\"destroy\"]".to_owned(), 2, "invalid type"),
        (gate("deny = [\"destroy\""), 3, "cannot be read"),
        (gate("message = \"No.\""), 2, "exactly one"),
        (gate("deny = [\"destroy\"]\nallow = [\"create\"]"), 2, "exactly one"),
        (gate("deny = [\n\"delete\"]"), 4, "no action named \"delete\""),
        (gate("deny = []"), 3, "empty"),
        (gate("deny = [\"destroy\"]\nadresses = [\"a.b\"]"), 4, "`adresses`"),
        (gate("deny = [\"destroy\"]\naddresses = []"), 4, "empty"),
        (gate("deny = [\"destroy\"]\naddresses = [\"a\"]"), 4, "names a module"),
        (gate("deny = [\"destroy\"]\ntypes = [\"a.b\"]"), 4, "not a name"),
        (gate("deny = [\"destroy\"]\nworkspaces = [\"a/b\"]"), 4, "No workspace"),
        (gate("fail_on = [\"wildcards\"]"), 3, "no notice named"),
        (gate("fail_on = [\"drift\"]\ntypes = [\"a\"]"), 4, "whole plan"),
        ("version = 1\n[[protect]]".to_owned(), 2, "needs `workspaces`"),
        ("version = 1\n[protect]\nworkspaces = ['a']".to_owned(), 2, "invalid type"),
        ("version = 1\n[[protect]]\nworkspace = ['a']".to_owned(), 3, "`workspace`"),
        ("version = 1\n[[protect]]\ndirectories = ['/srv']".to_owned(), 3, "not a directory"),
        ("version = 1\n[[protect]]\ndirectories = ['../a']".to_owned(), 3, "not a directory"),
        ("version = 1\n[[holds_data]]".to_owned(), 2, "needs `types`"),
        ("version = 1\n[[holds_data]]\ntypes = []".to_owned(), 3, "empty"),
        ("version = 1\n[record]\nenable = false".to_owned(), 3, "`enable`"),
    ];
    for (text, line, words) in table {
        for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
            let errors = ProjectFile::parse("p.toml", &text, Path::new(""))
                .err()
                .expect(&text);
            let error = errors.to_string();
            assert!(
                error.starts_with(&format!("p.toml:{line}: ")) && error.contains(words),
                "{text}\n{error}"
            );
        }
    }
}

#[test]
fn the_record_is_kept_unless_it_is_turned_off() {
    let keeps = |text: &str| {
        ProjectFile::parse("p.toml", text, Path::new(""))
            .unwrap()
            .keeps_record
    };
    assert!(ProjectFile::default().keeps_record);
    assert!(keeps("version = 1"));
    assert!(keeps("version = 1\n[record]\nenabled = true"));
    assert!(!keeps("version = 1\n[record]\nenabled = false"));
}

#[test]
fn a_workspace_is_protected_by_its_name_or_its_directory() {
    let text = "version = 1
        [[protect]]
        workspaces = ['prod-*']
        [[protect]]
        directories = ['envs/live/', '**/pci-*']
        [[protect]]
        workspaces = ['blue']
        directories = ['./app']";
    for (directory, workspace, expected) in [
        ("", "prod-eu", Some("prod-eu")),
        ("", "default", None),
        ("envs/live", "default", Some("envs/live")),
        ("envs/live/db", "default", Some("envs/live/db")),
        ("envs/live", "test", Some("test")),
        ("envs/lively", "default", None),
        ("envs", "default", None),
        ("a/b/pci-1", "default", Some("a/b/pci-1")),
        ("app", "blue", Some("blue")),
        ("app", "green", None),
        ("web", "blue", None),
    ] {
        let file = ProjectFile::parse("p.toml", text, Path::new(directory)).unwrap();
        let name = file.protections.name_of(workspace);
        assert_eq!(name.as_deref(), expected, "{directory} {workspace}");
    }
}
