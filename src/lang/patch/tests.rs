use std::fs;

use super::*;
use crate::addr::ModulePath;
use crate::config::Config;
use crate::diag::Diagnostics;
use crate::test_support::Project;

fn load(project: &Project) -> Config {
    project.load(&mut Diagnostics::new()).unwrap()
}

/// Gives the local `a` the value `new`.
fn patch(project: &Project, new: &str) -> Patch {
    let (config, environment) = (load(project), project.environment());
    let mut editor = Editor::new(&environment, &config);
    let span = config.root().locals["a"].value.span;
    editor.replace(span, new).unwrap();
    editor.finish()
}

fn text(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap()
}

#[test]
fn an_edit_keeps_the_mark_the_line_ends_the_comments_and_the_layout() {
    #[rustfmt::skip]
    let table = [
        ("locals {\n  a = 1 # one\n  b = 2 # two\n}\n", "600", "locals {\n  a = 600 # one\n  b = 2   # two\n}\n"),
        ("locals {\n\ta=1 # one\n\tb  = 2\n}", "600", "locals {\n\ta=600 # one\n\tb  = 2\n}"),
        ("\u{feff}locals {\r\n  a = 1\r\n}\r\n", "[\n2,\n]", "\u{feff}locals {\r\n  a = [\r\n    2,\r\n  ]\r\n}\r\n"),
    ];
    for (before, value, after) in table {
        let project = Project::with_config(before);
        let patch = patch(&project, value);
        patch.write(&project.environment()).unwrap();
        assert_eq!(text(&project, "main.tf"), after);
        patch.reversed().write(&project.environment()).unwrap();
        assert_eq!(text(&project, "main.tf"), before);
    }
}

#[test]
fn a_file_that_has_changed_is_not_written() {
    let project = Project::with_config("locals {\n  a = 1\n}\n");
    let patch = patch(&project, "2");
    project.write("main.tf", "# mine\n");
    let error = patch.write(&project.environment()).unwrap_err();
    assert_eq!(error.summary, "A file has changed meanwhile");
    assert_eq!(text(&project, "main.tf"), "# mine\n");
}

#[test]
fn blocks_are_added_after_a_blank_line_and_a_new_file_is_removed_by_the_undo() {
    let project = Project::with_config("locals {}\r\n# no line break");
    let (config, environment) = (load(&project), project.environment());
    let mut editor = Editor::new(&environment, &config);
    for stem in ["main", "other", "other"] {
        let block = "locals {\n}\n";
        editor.append(&ModulePath::root(), stem, block).unwrap();
    }
    let patch = editor.finish();
    patch.write(&environment).unwrap();
    assert_eq!(
        text(&project, "main.tf"),
        "locals {}\r\n# no line break\r\n\r\nlocals {\r\n}\r\n"
    );
    assert_eq!(text(&project, "other.tf"), "locals {\n}\n\nlocals {\n}\n");
    patch.reversed().write(&environment).unwrap();
    assert!(!project.path("other.tf").exists());
}

#[test]
fn a_diff_names_the_block_and_shows_no_other_line() {
    let project = Project::with_config("locals {\n  b = \"secret\"\n  a = 1\n}\n");
    let expected = Hunk {
        header: "@@ -3 +3 @@ locals".into(),
        lines: vec![
            DiffLine::Removed("  a = 1\n".into()),
            DiffLine::Added("  a = 2\n".into()),
        ],
    };
    assert_eq!(patch(&project, "2").diff()[0].hunks, [expected]);
}
