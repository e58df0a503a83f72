//! The marks, labels and sentences that the live screens share.

use std::time::{Duration, SystemTime};

use chrono::{DateTime, Local};
use ratatui::text::{Line, Span};

use crate::address::Address;
use crate::app::{ScreenContext, Theme, abbreviate, layout, themed};
use crate::document::{Diagnostic, Severity};
use crate::effect::Effect;
use crate::progress::{ChangeOutcome, Estimate, LogLine, Verb, duration};
use crate::role::Role;
use crate::text::{escape, escape_keeping_lines, width};

/// How long each frame of a spinner lasts.
pub(crate) const SPIN: Duration = Duration::from_millis(100);

/// A row's text, kept in parts so that the least useful can be cut first.
#[derive(Default)]
pub(crate) struct Label {
    pub start: Vec<Span<'static>>,
    pub address: Option<(Address, Role)>,
    pub end: Vec<Span<'static>>,
    /// Words before `right`, shown only if nothing need be cut for them.
    pub aside: String,
    pub right: Line<'static>,
}

impl Label {
    pub(crate) fn text(role: Role, text: impl Into<String>, theme: &Theme) -> Self {
        Self {
            start: vec![theme.span(role, text)],
            ..Self::default()
        }
    }

    pub(crate) fn of(start: Vec<Span<'static>>, address: &Address, role: Role) -> Self {
        Self {
            start,
            address: Some((address.clone(), role)),
            ..Self::default()
        }
    }

    pub(crate) fn right(self, right: impl Into<Line<'static>>) -> Self {
        Self {
            right: right.into(),
            ..self
        }
    }

    pub(crate) fn aside(self, aside: String) -> Self {
        Self { aside, ..self }
    }

    /// Appends the label to `line`, within `cells`, keeping what tells the address from `others`.
    /// The note on the right is cut before the name or key is.
    pub(crate) fn fit_among<'a>(
        self,
        others: impl Iterator<Item = &'a str>,
        mut line: Line<'static>,
        cells: usize,
        theme: &Theme,
    ) -> Line<'static> {
        line.spans.extend(self.start);
        let mut right = self.right;
        let end: usize = self.end.iter().map(Span::width).sum();
        let gap = |right: &Line| usize::from(right.width() > 0);
        if let Some((address, role)) = self.address {
            let fixed = line.width() + end;
            let name = width(address.short().1).saturating_sub(address.parts().type_name.len());
            right = layout::truncate(right, cells.saturating_sub(fixed + name.min(cells / 2) + 1));
            let room = cells.saturating_sub(fixed + right.width() + gap(&right));
            let name = abbreviate::address(address.as_str(), others, room, role);
            line.spans.extend(themed::line(&name, theme).spans);
        } else {
            line = layout::truncate(
                line,
                cells.saturating_sub(end + right.width() + gap(&right)),
            );
        }
        line.spans.extend(self.end);
        let aside = format!("{}{}", self.aside, "  ".repeat(gap(&right)));
        if !self.aside.is_empty() && line.width() + 2 + width(&aside) + right.width() <= cells {
            right.spans.insert(0, theme.span(Role::Dim, aside));
        }
        layout::row(line, right, cells)
    }
}

pub(crate) fn styled_line(role: Role, text: impl Into<String>, theme: &Theme) -> Line<'static> {
    theme.span(role, text).into()
}

pub(crate) fn log_line(line: &LogLine, with_address: bool, theme: &Theme) -> Line<'static> {
    let time = DateTime::<Local>::from(line.at)
        .format("%H:%M:%S ")
        .to_string();
    let mut spans = vec![theme.span(Role::Dim, time)];
    if with_address && let Some(address) = &line.address {
        spans.push(theme.span(Role::Source, format!("{address}: ")));
    }
    spans.push(line.text.clone().into());
    spans.into()
}

pub(crate) fn spinner(now: SystemTime, theme: &Theme) -> Span<'static> {
    const FRAMES: [char; 8] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧'];
    let ticks = now
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default()
        .as_millis();
    let frame = FRAMES[(ticks / SPIN.as_millis()) as usize % FRAMES.len()];
    theme.span(Role::Running, format!("{frame} "))
}

pub(crate) fn bar(done: usize, total: usize, context: &ScreenContext) -> Line<'static> {
    let theme = context.theme;
    let cells = if context.is_wide() { 20 } else { 10 };
    let filled = (cells * done / total.max(1)).min(cells);
    let parts = [
        (Role::Running, "█", filled),
        (Role::Border, "░", cells - filled),
    ];
    Line::from_iter(parts.map(|(role, cell, count)| theme.span(role, cell.repeat(count))))
}

/// `58s, usually 50s`, as a warning once it has taken far longer.
pub(crate) fn timing(took: Duration, usual: Option<Estimate>, theme: &Theme) -> Span<'static> {
    let Some((usual, note)) = usual.and_then(|usual| Some((usual, usual.beside(took)?))) else {
        return theme.span(Role::Dim, duration(took));
    };
    let role = if usual.is_far_exceeded_by(took) {
        Role::Warning
    } else {
        Role::Dim
    };
    theme.span(role, format!("{}, {note}", duration(took)))
}

pub(crate) fn verb(verb: Verb, theme: &Theme) -> Span<'static> {
    let role = match verb {
        Verb::Create => Role::Create,
        Verb::Update => Role::Update,
        Verb::Destroy => Role::Destroy,
        Verb::Forget | Verb::Import => Role::Move,
        _ => Role::Read,
    };
    theme.span(role, format!("{:7} ", verb.name()))
}

/// The sign of a change, in a column of its own.
pub(crate) fn sign(effect: Effect, symbol: &str, theme: &Theme) -> Span<'static> {
    theme.span(effect.role(), format!("{symbol:>3} "))
}

pub(crate) fn outcome_role(outcome: ChangeOutcome) -> Role {
    match outcome {
        ChangeOutcome::HalfReplaced | ChangeOutcome::InDoubt => Role::Danger,
        ChangeOutcome::Tainted | ChangeOutcome::Failed => Role::Error,
        ChangeOutcome::Blocked | ChangeOutcome::Skipped => Role::Warning,
        ChangeOutcome::Done => Role::Success,
    }
}

pub(crate) fn outcome(outcome: ChangeOutcome, theme: &Theme) -> Span<'static> {
    match outcome_role(outcome) {
        Role::Danger => theme.span(Role::Danger, format!(" {} ", outcome.label())),
        role => theme.span(role, outcome.label()),
    }
}

pub(crate) fn diagnostic_label(diagnostic: &Diagnostic, theme: &Theme) -> Label {
    let mark = match diagnostic.severity {
        Severity::Error => theme.span(Role::Error, "✗ "),
        Severity::Warning => theme.span(Role::Warning, "! "),
    };
    let start = vec![mark, escape(&diagnostic.summary).into_owned().into()];
    Label {
        start,
        ..Label::default()
    }
    .right(match (&diagnostic.range, &diagnostic.root) {
        (None, Some(root)) => theme.span(Role::Source, escape(root).into_owned()),
        _ => theme.span(Role::Source, place(diagnostic)),
    })
}

fn place(diagnostic: &Diagnostic) -> String {
    let range = diagnostic.range.as_ref();
    let place = range.map(|range| format!("{}:{}", escape(&range.filename), range.start.line));
    place.unwrap_or_default()
}

pub(crate) fn diagnostic_lines(diagnostic: &Diagnostic, theme: &Theme) -> Vec<Line<'static>> {
    let (role, word) = match diagnostic.severity {
        Severity::Error => (Role::Error, "Error"),
        Severity::Warning => (Role::Warning, "Warning"),
    };
    let mut lines = vec![styled_line(
        role,
        format!("{word}: {}", escape(&diagnostic.summary)),
        theme,
    )];
    let mut add = |role, indent: &str, text: &str, limit| {
        for line in escape_keeping_lines(text).lines().take(limit) {
            lines.push(styled_line(
                role,
                format!("{indent}{}", line.replace('\t', "    ")),
                theme,
            ));
        }
    };
    add(Role::Text, "", &diagnostic.detail, usize::MAX);
    if let Some(root) = &diagnostic.root {
        add(Role::Dim, "root ", root, 1);
    }
    add(Role::Source, "", &place(diagnostic), 1);
    if let Some(snippet) = &diagnostic.snippet {
        add(
            Role::Dim,
            "  ",
            snippet.code.replace('\r', "").trim_start(),
            4,
        );
        for value in &snippet.values {
            add(
                Role::Text,
                "  ",
                &format!("{} {}", value.traversal, value.statement),
                4,
            );
        }
    }
    add(
        Role::Accent,
        "",
        diagnostic.help.as_deref().unwrap_or(""),
        usize::MAX,
    );
    lines
}
