//! What `planwalk fix` prints: a unified diff that `patch -p1` takes, and then what it does.

use super::page::Page;
use crate::review::{FixPreview, SourceDiff, SourceLine, Twins};
use crate::role::Role;
use crate::text::{escape, escape_keeping_lines};

pub fn text(preview: &FixPreview, colour: bool) -> String {
    let mut page = Page::new(colour);
    for file in &preview.files {
        write_diff(&mut page, file);
    }
    if !preview.state_edits.is_empty() {
        begin_paragraph(&mut page);
        page.say(
            0,
            Role::Strong,
            format!("In the state ({}):", preview.state_name),
        );
        for edit in &preview.state_edits {
            page.say(2, Role::Text, edit);
        }
    }
    if !preview.adopted.is_empty() {
        begin_paragraph(&mut page);
        page.say(0, Role::Strong, "The real object, against its block:");
        page.rows(2, &preview.adopted);
    }
    begin_paragraph(&mut page);
    match &preview.outcome {
        Some(outcome) => {
            page.line(0, &outcome.sentence);
            for line in outcome.warning.iter().chain(&outcome.objects) {
                page.line(0, line);
            }
            page.line(0, &outcome.total);
        }
        None if preview.twins.is_empty() && preview.notes.is_empty() => {
            page.say(0, Role::Text, "There is nothing to fix.")
        }
        None => page.say(0, Role::Text, "No edit was found."),
    }
    if !preview.notes.is_empty() {
        page.blank();
    }
    for note in &preview.notes {
        page.say(0, Role::Text, note);
    }
    for twins in &preview.twins {
        write_twins(&mut page, twins);
        if preview.files.is_empty() {
            write_block_for(&mut page, twins);
        } else {
            // It may give them other addresses, and a block from the old ones would make a cycle.
            let advice = "Answer in the review of `planwalk plan`, or run this again once the fix is written, for the block to add.";
            page.say(0, Role::Text, advice);
        }
    }
    page.text
}

/// The last line, if the plan goes on destroying objects that may only have moved.
pub fn twins_warning(preview: &FixPreview, colour: bool) -> String {
    let mut page = Page::new(colour);
    if let Some(warning) = preview.twins_warning() {
        page.blank();
        page.say(0, Role::Danger, warning);
    }
    page.text
}

fn begin_paragraph(page: &mut Page) {
    if !page.text.is_empty() {
        page.blank();
    }
}

fn write_diff(page: &mut Page, file: &SourceDiff) {
    // `patch` ends a name at a space, unless a tab follows it.
    let end = if file.path.contains(' ') { "\t" } else { "" };
    for (mark, side, is_absent) in [("---", "a", file.is_new), ("+++", "b", file.is_removed)] {
        let name = if is_absent {
            "/dev/null".to_owned()
        } else {
            format!("{side}/{}{end}", escape(&file.path))
        };
        page.put(Role::Strong, &format!("{mark} {name}"));
        page.blank();
    }
    for line in &file.lines {
        match line {
            SourceLine::Header(header) => page.say(0, Role::Dim, header),
            SourceLine::Removed(text) => write_line(page, Role::Destroy, '-', text),
            SourceLine::Added(text) => write_line(page, Role::Create, '+', text),
        }
    }
}

/// The line keeps its own line break, which `patch` must find in the file.
fn write_line(page: &mut Page, role: Role, mark: char, line: &str) {
    let (text, end) = match (line.strip_suffix("\r\n"), line.strip_suffix('\n')) {
        (Some(text), _) => (text, "\r\n"),
        (None, Some(text)) => (text, "\n"),
        (None, None) => (line, "\n\\ No newline at end of file\n"),
    };
    page.put(role, &format!("{mark}{}", escape_keeping_lines(text)));
    page.text.push_str(end);
}

fn write_twins(page: &mut Page, twins: &Twins) {
    page.blank();
    let heading = "Left alone, because the plan does not show which is which:";
    page.say(0, Role::Warning, heading);
    for twin in &twins.from {
        let line = format!("old  {}  {}", twin.address, twin.known_as);
        page.say(2, Role::Text, line.trim_end());
    }
    for address in &twins.to {
        page.say(2, Role::Text, format!("new  {address}"));
    }
}

fn write_block_for(page: &mut Page, twins: &Twins) {
    // With several to choose from, any pair would be a guess that is easy to copy.
    let (advice, from, to) = match (&twins.from[..], &twins.to[..]) {
        ([from], [to]) => ("If they are one object", &*from.address, &**to),
        _ => ("For each pair that is one object", "<old>", "<new>"),
    };
    let advice = format!("{advice}, write this block, or answer in the review of `planwalk plan`:");
    page.say(0, Role::Text, advice);
    page.say(2, Role::Text, "moved {");
    page.say(4, Role::Text, format!("from = {from}"));
    page.say(4, Role::Text, format!("to   = {to}"));
    page.say(2, Role::Text, "}");
}
