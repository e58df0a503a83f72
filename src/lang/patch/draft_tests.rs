use super::*;
use crate::config::Config;
use crate::diag::Diagnostics;
use crate::syntax::Expr;
use crate::test_support::Project;
use crate::value::{Path, Value};

/// The one file that a draft changes.
fn edited(project: &Project, edit: impl FnOnce(&Config, &mut Draft)) -> String {
    let config = project.load(&mut Diagnostics::new()).unwrap();
    let environment = project.environment();
    let mut editor = Editor::new(&environment, &config);
    let mut draft = Draft::default();
    edit(&config, &mut draft);
    draft.apply(&mut editor).unwrap();
    let (_, file) = editor.finish().files.pop_first().unwrap();
    String::from_utf8(file.after.unwrap().to_vec()).unwrap()
}

/// Edits a local's value in a file that is not formatted, so that nothing tidies the result.
fn edited_value(value: &str, edit: impl FnOnce(&Expr, &mut Draft)) -> String {
    let project = Project::with_config(&format!("locals {{\n  a= {value}\n}}\n"));
    let text = edited(&project, |config, draft| {
        edit(&config.root().locals["a"].value, draft);
    });
    text["locals {\n  a= ".len()..text.len() - "\n}\n".len()].to_owned()
}

#[test]
fn items_come_and_go_in_the_layout_of_the_others() {
    #[rustfmt::skip]
    let table: [(&str, &[usize], &[&str], &str); 13] = [
        ("[]", &[], &["1", "2"], "[1, 2]"),
        ("[1, 2, 3]", &[0, 2], &[], "[2]"),
        ("[1, 2]", &[1], &["3"], "[1, 3]"),
        ("[1,]", &[], &["2"], "[1, 2,]"),
        ("[\n    1 # a, b\n  ]", &[], &["2"], "[\n    1, # a, b\n    2\n  ]"),
        ("[\n    1,\n    2, # two\n  ]", &[1], &["3"], "[\n    1,\n    3,\n  ]"),
        ("[\n    1,\n    2\n  ]", &[1], &[], "[\n    1\n  ]"),
        ("[1,\n    2]", &[1], &[], "[1\n]"),
        ("{}", &[], &["b = 1"], "{ b = 1 }"),
        ("{ b = 1 }", &[0], &[], "{}"),
        ("{ (\"b\") = 1, c = 2 }", &[0], &["d = 3"], "{ c = 2, d = 3 }"),
        ("{\n    # why\n    b = 1\n  }", &[], &["c = 2"], "{\n    # why\n    b = 1\n    c = 2\n  }"),
        ("{\n    b = <<T\nx\nT\n    c = 1\n  }", &[0], &[], "{\n    c = 1\n  }"),
    ];
    for (before, removed, added, after) in table {
        let result = edited_value(before, |container, draft| {
            for position in removed {
                draft.remove_item(container, *position);
            }
            for item in added {
                draft.add_item(container, (*item).to_owned());
            }
        });
        assert_eq!(result, after, "{before}");
    }
}

#[test]
fn an_element_is_inserted_without_parting_the_next_from_its_comments() {
    #[rustfmt::skip]
    let table: [(&str, &[usize], usize, &str); 5] = [
        ("[1, /* two */ 2]", &[], 1, "[1, 0, /* two */ 2]"),
        ("[1, 2]", &[0], 1, "[0, 2]"),
        ("[ # all\n    1\n  ]", &[], 0, "[ # all\n    0,\n    1\n  ]"),
        ("[\n    1, # one\n    # two\n    2, # too\n  ]", &[], 1, "[\n    1, # one\n    0,\n    # two\n    2, # too\n  ]"),
        ("[\n    1, # one\n    2, # two\n  ]", &[0], 1, "[\n    0,\n    2, # two\n  ]"),
    ];
    for (before, removed, position, after) in table {
        let result = edited_value(before, |list, draft| {
            draft.add_items(list, Some(position), vec!["0".to_owned()]);
            for position in removed {
                draft.remove_item(list, *position);
            }
        });
        assert_eq!(result, after, "{before}");
    }
}

#[test]
fn any_mix_of_edits_leaves_the_right_elements_in_any_layout() {
    let layouts = [
        "[0, 1, 2]",
        "[ 0,1,2, ]",
        "[\n    0,\n    1,\n    2\n  ]",
        "[0,\n    1, # one\n    2]",
        "[\n    0, 1,\n    2,\n  ]",
        "[ 0\n  , 1 // one\n  , 2\n  ]",
        "[/* a */ 0 /* b */, /* c\n */ 1,\n\n    (2) # d\n  ]",
    ];
    // For each element, two bits say whether it stays and gets others before it. One more is for the end.
    for (before, bits) in layouts.iter().flat_map(|it| (1..128).map(move |n| (it, n))) {
        let mut expected = Vec::new();
        let after = edited_value(before, |list, draft| {
            for position in 0..3 {
                match (bits >> (2 * position)) & 3 {
                    0 => expected.push(position),
                    1 => {
                        draft.add_items(list, Some(position), vec!["7".to_owned(); 2]);
                        expected.extend([7, 7, position]);
                    }
                    _ => draft.remove_item(list, position),
                }
            }
            if bits >= 64 {
                draft.add_items(list, None, vec!["8".to_owned(); 2]);
                expected.extend([8, 8]);
            }
        });
        let value = crate::syntax::parse_expression("list", &after).unwrap();
        let value = crate::eval::constant(&value).unwrap();
        let elements = value.children().map(|it| it.as_i64().unwrap() as usize);
        assert_eq!(
            Vec::from_iter(elements),
            expected,
            "{before} became {after}"
        );
    }
}

#[test]
fn a_value_keeps_the_style_of_the_literal_that_it_replaces() {
    #[rustfmt::skip]
    let table = [
        ("30", Value::string("600"), "600"),
        ("30", Value::string("007"), "\"007\""),
        ("\"30\"", Value::number(600), "\"600\""),
        ("\"a\"", Value::string("${b}\n"), "\"$${b}\\n\""),
        ("<<-T\n    a\n  T", Value::string("b\n ${c}\n"), "<<-T\n    b\n     $${c}\n  T"),
        ("<<T\na\nT", Value::string("T\n"), "\"T\\n\""),
    ];
    for (before, value, after) in table {
        let result = edited_value(before, |old, draft| {
            draft.replace(old, &Spelling::Native.in_place_of(old, &value));
        });
        assert_eq!(result, after, "{before}");
    }
}

fn ignoring_input(project: &Project) -> String {
    edited(project, |config, draft| {
        let labels = ["terraform_data", "a"];
        let blocks = WrittenBlocks::new(config).find(config.root(), "resource", &labels);
        let path = Path::new().attr("input");
        draft.ignore_changes(&blocks, &[path]).unwrap();
    })
}

#[test]
fn a_lifecycle_block_is_added_or_extended() {
    #[rustfmt::skip]
    let table = [
        ("{}\n", "{\n  lifecycle {\n    ignore_changes = [input]\n  }\n}\n"),
        ("{ input = 1 } # c", "{\n  input = 1\n\n  lifecycle {\n    ignore_changes = [input]\n  }\n} # c"),
        ("{\r\n\tinput = 1 # }\r\n}", "{\r\n\tinput = 1 # }\r\n\r\n\tlifecycle {\r\n\t\tignore_changes = [input]\r\n\t}\r\n}"),
        ("{\n  lifecycle { prevent_destroy = true }\n}\n", "{\n  lifecycle {\n    prevent_destroy = true\n    ignore_changes  = [input]\n  }\n}\n"),
        ("{\n  lifecycle {\n    ignore_changes = [id] # c\n  }\n}\n", "{\n  lifecycle {\n    ignore_changes = [id, input] # c\n  }\n}\n"),
    ];
    for (before, after) in table {
        let header = "resource \"terraform_data\" \"a\" ";
        let project = Project::with_config(&format!("{header}{before}"));
        assert_eq!(ignoring_input(&project), format!("{header}{after}"));
    }
}

#[test]
fn the_list_that_is_in_force_is_the_one_that_is_extended() {
    let block = |list| {
        format!(
            "resource \"terraform_data\" \"a\" {{\n  lifecycle {{ ignore_changes = {list} }}\n}}\n"
        )
    };
    let project = Project::with_config(&block("[]"));
    project.write("a_override.tf", &block("[id]"));
    assert_eq!(ignoring_input(&project), block("[id, input]"));
    let project = Project::with_config(&block("[output]"));
    project.write("a_override.tf", &block("[]"));
    assert_eq!(ignoring_input(&project), block("[output, input]"));
}
