//! The header's second line: the state, the variables files and where the providers work.

use crate::app::layout::shorten_left;
use crate::document::Destination;
use crate::review::Styled;
use crate::role::Role;
use crate::text::{self, escape, shorten};

const SEPARATOR: &str = " · ";

/// The least telling words go first. What still does not fit in `width` is cut from the longest
/// part, but the providers that the plan changes things with keep up to two thirds of the room.
pub(super) fn text(destination: &Destination, width: usize) -> Styled {
    let files = escaped(destination.files());
    let gaps = usize::from(!files.is_empty()) + usize::from(!destination.providers.is_empty());
    let room = width.saturating_sub(gaps * text::width(SEPARATOR));
    let briefs = escaped(destination.short_providers(|_| true));
    let widths_with = |state: &str| [state, &files.join(", "), &briefs.join(", ")].map(text::width);
    let mut state = escape(&destination.state()).into_owned();
    if widths_with(&state).iter().sum::<usize>() > room {
        state = escape(&destination.short_state()).into_owned();
    }
    let changing = escaped(destination.short_providers(|provider| provider.has_changes));
    let reserved = match changing.len() {
        0 => 0,
        count => text::width(&(changing.join(", ") + &more(briefs.len().saturating_sub(count)))),
    };
    let wanted = widths_with(&state);
    let mut widths = wanted;
    let mut longest = room;
    while widths.iter().sum::<usize>() > room {
        longest -= 1;
        widths = wanted.map(|width| width.min(longest));
        // The start of the state's place says less than the other parts do.
        widths[0] = widths[0].min(longest * 2 / 3);
        widths[2] = widths[2].max(reserved.min(room * 2 / 3));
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
    let whole = escaped(destination.brief_providers()).join(", ");
    if text::width(&whole) <= width {
        return whole;
    }
    let providers = escaped(destination.short_providers(|_| true));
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
