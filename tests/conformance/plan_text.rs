//! Compares two plans in Terraform's layout, line for line but for their prose.

use std::sync::LazyLock;

use regex::Regex;
use similar::TextDiff;

/// How the paragraphs that are no prose begin, unless they are indented.
const OPENINGS: [&str; 7] = [
    "Note: Objects have changed outside",
    "Terraform used the selected providers",
    "Terraform will perform",
    "Terraform planned the following",
    "Plan: ",
    "Changes to Outputs:",
    "No changes.",
];

static TIME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z").unwrap());

pub(crate) fn difference(want: &str, got: &str) -> Option<String> {
    let (want, got) = (without_prose(want), without_prose(got));
    assert!(!want.is_empty(), "the reference printed no plan");
    if want == got {
        return None;
    }
    Some(TextDiff::from_lines(&want, &got).unified_diff().to_string())
}

fn without_prose(text: &str) -> String {
    let mut kept = String::new();
    // A warning has indented paragraphs too.
    let mut is_in_warning = false;
    for paragraph in text.split("\n\n") {
        let paragraph = paragraph.trim_matches('\n');
        let is_opening = OPENINGS.iter().any(|start| paragraph.starts_with(start));
        if is_opening {
            is_in_warning = false;
        } else if paragraph.starts_with("Warning") {
            is_in_warning = true;
        }
        if is_opening || (paragraph.starts_with(' ') && !is_in_warning) {
            kept += paragraph;
            kept += "\n\n";
        }
    }
    // The two plans are made a moment apart.
    let today = chrono::Utc::now().date_naive().to_string();
    let hide_now = |time: &regex::Captures| {
        if time[0].starts_with(&today) {
            "<now>".to_owned()
        } else {
            time[0].to_owned()
        }
    };
    TIME.replace_all(&kept, hide_now).into_owned()
}
