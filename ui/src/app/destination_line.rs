//! The header's second line: the state, the variables files and where the providers work.

use crate::app::layout::shorten_left;
use crate::document::Destination;
use crate::review::Styled;
use crate::role::Role;
use crate::text::{self, escape, shorten};

const SEPARATOR: &str = " · ";

/// What does not fit in `width` is cut from the longest part, so that each part keeps some room.
pub(super) fn text(destination: &Destination, width: usize) -> Styled {
    let state = escape(&destination.state()).into_owned();
    let files = escaped(destination.files());
    let briefs = escaped(destination.brief_providers());
    let wanted = [&state, &files.join(", "), &briefs.join(", ")].map(|it| text::width(it));
    let gaps = usize::from(!files.is_empty()) + usize::from(!briefs.is_empty());
    let room = width.saturating_sub(gaps * text::width(SEPARATOR));
    let mut widths = wanted;
    let mut longest = room;
    while widths.iter().sum::<usize>() > room {
        longest -= 1;
        widths = wanted.map(|width| width.min(longest));
        // The start of the state's place says less than the other parts do.
        widths[0] = widths[0].min(longest * 2 / 3);
    }

    let mut rest = Styled::default();
    if !files.is_empty() {
        let role = match destination.last_variable_files {
            Some(_) => Role::Warning,
            None => Role::Text,
        };
        rest.push(Role::Dim, SEPARATOR);
        rest.push(role, fit_files(&files, widths[1]));
    }
    if !briefs.is_empty() {
        let spare = width.saturating_sub(widths[0] + rest.width() + text::width(SEPARATOR));
        rest.push(Role::Dim, SEPARATOR);
        rest.push(Role::Text, providers(destination, spare));
    }
    Styled::plain(shorten(&state, width.saturating_sub(rest.width()))).then(&rest)
}

/// The last file stays, because its values win.
fn fit_files(files: &[String], width: usize) -> String {
    let all = files.join(", ");
    match files.split_last() {
        Some((last, others)) if text::width(&all) > width => {
            let more = more(others.len());
            shorten_left(last, width.saturating_sub(text::width(&more))) + &more
        }
        _ => all,
    }
}

/// As many of the providers as fit, and a mark for the others. There must be one.
pub(super) fn providers(destination: &Destination, width: usize) -> String {
    let providers = escaped(destination.brief_providers());
    for shown in (1..=providers.len()).rev() {
        let list = providers[..shown].join(", ") + &more(providers.len() - shown);
        if text::width(&list) <= width {
            return list;
        }
    }
    let more = more(providers.len() - 1);
    shorten(&providers[0], width.saturating_sub(text::width(&more))).into_owned() + &more
}

fn escaped(items: Vec<String>) -> Vec<String> {
    items.iter().map(|item| escape(item).into()).collect()
}

fn more(count: usize) -> String {
    match count {
        0 => String::new(),
        _ => ", …".to_owned(),
    }
}
