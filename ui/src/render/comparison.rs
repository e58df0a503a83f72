//! What `compare` found, as text. The verdict comes last, where a CI log ends.

use crate::review::compare::{Comparison, Difference, Reason};
use crate::text::plural;

pub fn text(comparison: &Comparison) -> String {
    let mut text = String::new();
    for (reason, heading) in [
        (
            Reason::Read,
            "Not counted, because a read gave another answer in between. These are equal with the \
             file's answers:",
        ),
        (
            Reason::PlanTime,
            "Not counted, because they come from plantimestamp(). These are equal at the file's \
             time:",
        ),
    ] {
        let explained = comparison.not_counted.iter();
        let listed = explained.filter(|explained| explained.reason == reason);
        text += &section(heading, listed.map(|explained| &explained.difference));
    }
    text += &section("Differences:", comparison.differences.iter());
    for hint in &comparison.hints {
        text += &format!("{hint}\n\n");
    }
    text += &match comparison.differences.len() {
        0 => "The plans are equal".to_owned(),
        count => format!("The plans differ in {}", plural(count, "place")),
    };
    text + &match comparison.not_counted.len() {
        0 => ".\n".to_owned(),
        count => format!(" ({count} not counted).\n"),
    }
}

fn section<'a>(heading: &str, differences: impl Iterator<Item = &'a Difference>) -> String {
    let mut lines = String::new();
    for difference in differences {
        lines += &format!(
            "  {}: {}\n      file:     {}\n      planwalk: {}\n",
            difference.address, difference.path, difference.file, difference.planwalk
        );
    }
    if lines.is_empty() {
        return lines;
    }
    format!("{heading}\n\n{lines}\n")
}
