//! Lines of styled text, with or without colour.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use crate::review::Styled;
use crate::review::diff::{Fold, Row};
use crate::role::Role;

/// Old and new values that exceed this together get a line each. Nothing is ever cut or wrapped.
const WIDTH: usize = 100;

pub(super) struct Page {
    pub text: String,
    colour: bool,
}

fn style(role: Role) -> Style {
    let colour = AnsiColor::on_default;
    match role {
        Role::Dim | Role::Source => Style::new().dimmed(),
        Role::Strong => Style::new().bold(),
        Role::Create => colour(AnsiColor::Green),
        Role::Update => colour(AnsiColor::Yellow),
        Role::Replace => colour(AnsiColor::Magenta),
        Role::Destroy => colour(AnsiColor::Red),
        Role::Danger => colour(AnsiColor::Red).bold(),
        Role::Read => colour(AnsiColor::Cyan),
        Role::Move => colour(AnsiColor::Blue),
        Role::Unknown | Role::Sensitive => Style::new().italic(),
        Role::Drift | Role::Warning => colour(AnsiColor::Yellow).bold(),
        Role::AddedWord => colour(AnsiColor::Green).bold().underline(),
        Role::RemovedWord => colour(AnsiColor::Red).bold().underline(),
        // The other roles are plain text, or belong to the full screen.
        _ => Style::new(),
    }
}

impl Page {
    pub(crate) fn new(colour: bool) -> Self {
        Self {
            text: String::new(),
            colour,
        }
    }

    pub(crate) fn line(&mut self, indent: usize, line: &Styled) {
        self.pad(indent);
        for (role, part) in line.parts() {
            self.put(role, part);
        }
        self.text.push('\n');
    }

    /// Adds to the open line. The text must have been escaped.
    pub(crate) fn put(&mut self, role: Role, text: &str) {
        if self.colour {
            let style = style(role);
            let _ = write!(self.text, "{style}{text}{style:#}");
        } else {
            self.text.push_str(text);
        }
    }

    pub(crate) fn pad(&mut self, spaces: usize) {
        self.text.extend(std::iter::repeat_n(' ', spaces));
    }

    pub(crate) fn say(&mut self, indent: usize, role: Role, words: impl AsRef<str>) {
        self.line(indent, &Styled::new(role, words));
    }

    pub(crate) fn blank(&mut self) {
        self.text.push('\n');
    }

    /// A diff, each mark beside its row.
    pub(crate) fn rows<'a>(&mut self, indent: usize, rows: impl IntoIterator<Item = &'a Row>) {
        each_line(rows, 0, &mut |mark, depth, text| {
            self.line(indent + 2 * depth, &mark.and(Role::Text, " ").then(&text))
        });
    }
}

/// Calls `emit` with the mark, depth and text of each line. A fold gives only its label.
pub(super) fn each_line<'a>(
    rows: impl IntoIterator<Item = &'a Row>,
    depth: usize,
    emit: &mut dyn FnMut(Styled, usize, Styled),
) {
    for row in rows {
        if row.fold.is_some() {
            if row.fold != Some(Fold::Raw) {
                emit(
                    Styled::plain(" "),
                    depth,
                    Styled::new(
                        Role::Dim,
                        format!(
                            "({})",
                            crate::text::shorten_between_words(&row.label, WIDTH)
                        ),
                    ),
                );
            }
            continue;
        }
        let remarks = row.remarks();
        for (at, mut line) in row
            .lines(WIDTH.saturating_sub(2 * depth), 0)
            .into_iter()
            .enumerate()
        {
            if at == 0 && !remarks.is_empty() {
                line = line.and(Role::Dim, "  # ").then(&remarks);
            }
            let mark = if at == 0 { row.mark.symbol() } else { " " };
            emit(Styled::new(row.mark.role(), mark), depth, line);
        }
        each_line(&row.children, depth + 1, emit);
    }
}
