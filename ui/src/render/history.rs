//! Past applies as plain text.

use super::live::{PlainOptions, summary};
use super::page::Page;
use crate::diagnostic;
use crate::history::PastApply;
use crate::progress::RunProgress;
use crate::review::Styled;
use crate::role::Role;

/// A table with a heading, and a line for each apply.
pub fn list(applies: &[PastApply], colour: bool) -> String {
    let heading = [
        "ID",
        "WHEN",
        "WHO",
        "CHECKED OUT",
        "CHANGES",
        "OUTCOME",
        "MADE",
    ];
    let mut rows = vec![heading.map(|name| Styled::new(Role::Strong, name))];
    for apply in applies {
        let (role, outcome) = apply.outcome.label();
        rows.push([
            Styled::plain(&apply.id),
            Styled::plain(apply.local_time()),
            Styled::plain(&apply.who),
            Styled::new(Role::Dim, apply.commit.as_deref().unwrap_or("-")),
            apply.short_counts(),
            Styled::new(role, outcome),
            Styled::new(Role::Dim, if apply.local { "here" } else { "elsewhere" }),
        ]);
    }
    let mut page = Page::new(colour);
    for line in table(&rows) {
        page.line(0, &line);
    }
    page.text
}

/// Joins the cells of each row, so that the columns line up.
pub(crate) fn table<const N: usize>(rows: &[[Styled; N]]) -> Vec<Styled> {
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max();
    let widths: Vec<_> = (0..N).filter_map(widest).collect();
    let join = |row: &[Styled; N]| {
        let mut line = Styled::default();
        for (column, cell) in row.iter().enumerate() {
            line = line.then(cell);
            if column + 1 < N {
                line.push(Role::Text, " ".repeat(widths[column] - cell.width() + 2));
            }
        }
        line
    };
    rows.iter().map(join).collect()
}

/// The first line about one apply.
pub fn opening(apply: &PastApply, colour: bool) -> String {
    let mut page = Page::new(colour);
    page.say(0, Role::Strong, apply.origin());
    page.blank();
    page.text
}

/// The errors and warnings of an apply, and what became of its changes.
pub fn result(run: &RunProgress, options: PlainOptions) -> String {
    let warnings: Vec<_> = run.warnings().cloned().collect();
    let mut text = summary::warnings(&warnings, options);
    for error in run.errors() {
        text += &format!(
            "\n{}\n",
            diagnostic::render(error, options.colour).trim_end()
        );
    }
    text + &summary::text(run, options)
}

/// The last lines about one apply: why a part of it is missing, and how it ended.
pub fn closing(apply: &PastApply, gaps: &[String], colour: bool) -> String {
    let mut page = Page::new(colour);
    page.blank();
    for gap in gaps {
        page.say(0, Role::Dim, gap);
    }
    page.line(0, &apply.ending());
    page.text
}
