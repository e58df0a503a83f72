//! The questions of both layouts. Programs wait for a first line, and for `Enter a value:`.

use crate::text::{escape, escape_keeping_lines};

/// What an approval is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approval {
    Apply,
    Destroy,
    RefreshOnly,
}

/// A question, which ends where the answer is typed. `explanation` may be empty.
pub fn question(headline: &str, explanation: &str) -> String {
    let mut text = format!("{}\n", escape(headline));
    for line in explanation.lines() {
        text += &format!("  {}\n", escape_keeping_lines(line));
    }
    if !explanation.is_empty() {
        text.push('\n');
    }
    text + "  Enter a value: "
}

pub fn confirmation(headline: &str, explanation: &str) -> String {
    let explanation = format!("{explanation}\nOnly 'yes' will be accepted to confirm.");
    question(headline, &explanation)
}

/// The question for a protected workspace, which takes its `name` in place of `yes`.
pub fn protected(headline: &str, explanation: &str, name: &str) -> String {
    let name = escape(name);
    let rule = format!("This workspace is protected. Only '{name}' will be accepted.");
    question(headline, &format!("{explanation}\n{rule}"))
}

/// `workspace` is absent for the default one. `name` is what must be typed, if it is protected.
pub fn approval(approval: Approval, workspace: Option<&str>, name: Option<&str>) -> String {
    let named = |words: &str| match workspace {
        Some(name) => format!(" {words} \"{name}\""),
        None => String::new(),
    };
    let place = named("in workspace");
    let (headline, explanation) = match approval {
        Approval::Apply => (
            format!("Do you want to perform these actions{place}?"),
            "Exactly the plan above will be carried out.",
        ),
        Approval::Destroy => (
            format!("Do you really want to destroy all resources{place}?"),
            "Every object in the plan above will be destroyed, which cannot be undone.",
        ),
        Approval::RefreshOnly => (
            format!(
                "Would you like to update the Terraform state{} to reflect these detected changes?",
                named("for")
            ),
            "Only the state will be written, and no object is touched.",
        ),
    };
    let question = match (name, approval) {
        (Some(name), _) => protected(&headline, explanation, name),
        (None, Approval::Apply) => question(
            &headline,
            &format!("{explanation}\nOnly 'yes' will be accepted to approve."),
        ),
        (None, _) => confirmation(&headline, explanation),
    };
    format!("\n{question}")
}

pub fn cancelled(approval: Approval) -> &'static str {
    match approval {
        Approval::Destroy => "Destroy cancelled.",
        Approval::Apply | Approval::RefreshOnly => "Apply cancelled.",
    }
}
