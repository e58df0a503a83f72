//! Errors as the terminal shows them, each in a fence.

use rustc_hash::FxHashMap;

use super::quoting::fence;
use crate::diagnostic::render;
use crate::document::Diagnostic;
use crate::text::{self, plural};

/// Room for the line that counts the errors that were left out.
const OMISSION_ROOM: usize = 50;

/// An error is left out rather than cut to less than this, unless it is the first.
const SHORTEST: usize = 600;

const CUT: &str = "(the rest of this error is left out to fit)\n";

/// The errors in at most `room` bytes. If they do not all fit, the longest are cut first.
pub(super) fn section(errors: &[&Diagnostic], room: usize) -> String {
    let texts = texts(errors);
    let blocks: Vec<_> = texts.iter().map(|text| block(text)).collect();
    let mut lengths: Vec<_> = blocks.iter().map(String::len).collect();
    if lengths.iter().sum::<usize>() <= room {
        return blocks.concat();
    }
    let Some(room) = room.checked_sub(OMISSION_ROOM) else {
        return String::new();
    };
    let share = equal_share(&mut lengths, room).max(SHORTEST).min(room);
    let mut section = String::new();
    for (shown, (text, whole)) in texts.iter().zip(blocks).enumerate() {
        let fitted = if whole.len() <= share {
            Some(whole)
        } else {
            cut_block(text, share.saturating_sub(whole.len() - text.len()))
        };
        match fitted {
            Some(fitted) if section.len() + fitted.len() <= room => section += &fitted,
            _ => {
                let rest = plural(texts.len() - shown, "error");
                return section + &format!("\n_Left out to fit: {rest}._\n");
            }
        }
    }
    section
}

/// An error that several instances share is told once, with their addresses.
fn texts(errors: &[&Diagnostic]) -> Vec<String> {
    let mut texts: Vec<String> = Vec::new();
    let mut known = FxHashMap::default();
    for error in errors {
        let place = error.range.as_ref();
        let place = place.map(|range| (&range.filename, range.start.byte));
        let values = error.snippet.iter().flat_map(|snippet| &snippet.values);
        let values: Vec<_> = values.map(|value| &value.statement).collect();
        let key = (&error.summary, &error.detail, place, values);
        let index = *known.entry(key).or_insert(texts.len());
        match (
            texts.get_mut(index),
            error.address.as_ref().or(error.root.as_ref()),
        ) {
            (None, _) => texts.push(render(error, false)),
            (Some(told), Some(address)) => {
                *told += &format!("  Also in {}\n", text::escape(address))
            }
            (Some(_), None) => {}
        }
    }
    texts
}

/// The most that any one may take, if those that need less leave their rest to the others.
pub(super) fn equal_share(lengths: &mut [usize], mut room: usize) -> usize {
    lengths.sort_unstable();
    for (served, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - served);
        if *length > share {
            return share;
        }
        room -= length;
    }
    usize::MAX
}

fn block(text: &str) -> String {
    format!("\n{}", fence("text", text, ""))
}

/// A block with at most `bytes` between its fences.
fn cut_block(text: &str, bytes: usize) -> Option<String> {
    /// A line longer than this is worth keeping a part of.
    const LONG_LINE: usize = 200;
    let end = text.floor_char_boundary(bytes.checked_sub(CUT.len() + " …\n".len())?);
    let kept = match text[..end].rfind('\n') {
        Some(at) if end - at < LONG_LINE => text[..at].to_owned(),
        _ => text::cut_between_words(text, end),
    };
    Some(block(&format!("{kept}\n{CUT}")))
}
