//! The top and bottom lines.

use ratatui::style::Modifier;
use ratatui::text::{Line, Span};

use super::Shell;
use crate::app::{Action, Header, Hint, ScreenContext, destination_line, layout, themed};
use crate::role::Role;

use crate::text::{escape, plural};

/// The least of the title that is worth showing.
const SHORTEST_TITLE: usize = 8;
const NO_LOCK: &str = " · no lock";

pub(super) fn header(
    shell: &Shell,
    header: Header,
    warnings: usize,
    context: &ScreenContext,
) -> Line<'static> {
    let theme = context.theme;
    let width = usize::from(context.width) - 1;
    let mut style = theme.style(header.role).add_modifier(Modifier::BOLD);
    if style.bg.is_none() {
        style = style.add_modifier(Modifier::REVERSED);
    }
    let mut left = Line::from(Span::styled(format!(" {} ", header.badge), style));
    // What the screen has to say comes first, and the title takes the room that is left.
    let taken = left.width() + header.middle.width() + header.right.width() + 5;
    let room = width.saturating_sub(taken).max(SHORTEST_TITLE);
    // The title ends with the workspace, which must not be the part that is cut.
    let title = layout::shorten_left(&escape(&shell.title), room);
    let title = if shell.is_protected {
        theme.span(Role::Danger, format!(" {title} "))
    } else {
        theme.span(Role::Strong, format!(" {title}"))
    };
    let mut room = room.saturating_sub(title.width());
    left.push_span(title);
    if warnings > 0 {
        let text = format!(
            " · {} ({})",
            plural(warnings, "warning"),
            context.keymap.label(Action::Log)
        );
        room = room.saturating_sub(text.len());
        left.push_span(theme.span(Role::Warning, text));
    }
    if let Some(since) = shell.locked_since {
        let held = match context.now.saturating_duration_since(since).as_secs() / 60 {
            0 => " · lock held".to_owned(),
            minutes => format!(" · lock held {minutes}m"),
        };
        if held.len() <= room {
            left.push_span(theme.span(Role::Dim, held));
        }
    } else if shell.is_unlocked && NO_LOCK.len() <= room {
        left.push_span(theme.span(Role::Dim, NO_LOCK));
    }
    left.push_span("  ");
    left.spans.extend(header.middle.spans);
    layout::row(left, header.right, width)
}

/// The header's second line. In a protected workspace it is a band of the loudest colour.
pub(super) fn destination(shell: &Shell, context: &ScreenContext) -> Line<'static> {
    let Some(destination) = &shell.destination else {
        return Line::default();
    };
    let lead = if shell.is_protected {
        " PROTECTED  "
    } else {
        " "
    };
    let width = usize::from(context.width) - 1 - lead.len();
    let text = destination_line::text(destination, width);
    if shell.is_protected {
        return Line::styled(format!("{lead}{text}"), context.theme.style(Role::Danger));
    }
    let mut line = themed::line(&text, context.theme);
    line.spans.insert(0, Span::raw(lead));
    line
}

/// `help` goes at the right end.
pub(super) fn footer(hints: &[Hint], help: Option<Hint>, context: &ScreenContext) -> Line<'static> {
    let theme = context.theme;
    let width = usize::from(context.width) - 1;
    let spans = |hint: &Hint| {
        let key = context.keymap.keys(hint.action).next()?;
        Some([
            theme.span(Role::Key, format!(" {key} ")),
            theme.span(Role::Dim, hint.label),
        ])
    };
    let help = help.as_ref().and_then(spans);
    let right = Line::from_iter(help.into_iter().flatten());
    let mut shown: Vec<_> = hints.iter().filter(|hint| hint.in_footer).collect();
    loop {
        let with_gap = |[key, label]: [Span<'static>; 2]| [key, label, Span::raw(" ")];
        let left = Line::from_iter(
            shown
                .iter()
                .filter_map(|hint| spans(hint))
                .flat_map(with_gap),
        );
        // The keys to approve and to quit stay, however narrow the terminal.
        let spare = shown
            .iter()
            .rposition(|hint| !matches!(hint.action, Action::Approve | Action::Quit));
        match spare {
            Some(spare) if left.width() + right.width() >= width => shown.remove(spare),
            _ => return layout::row(left, right, width),
        };
    }
}

pub(super) fn notice(notice: &str, context: &ScreenContext) -> Line<'static> {
    let line = context
        .theme
        .span(Role::Warning, format!(" {}", escape(notice)));
    layout::truncate(line.into(), context.width.into())
}
