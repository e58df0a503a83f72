//! Strings: documents by key, other text by line, and changed words marked.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

use super::decode;
use super::values::{Differ, Pair, value_role};
use super::{Detail, Fold, Mark, Row};
use crate::review::Styled;
use crate::review::data::{self, quote};
use crate::role::Role;

/// A document shorter than this reads well enough as a string.
const SHORT: usize = 40;

/// After this, a diff of huge texts settles for a correct answer that is not the shortest.
const TIME_LIMIT: Duration = Duration::from_secs(1);

/// Where a run of unchanged lines lies. Context is shown only on a side that has a change.
#[derive(Clone, Copy)]
struct Place {
    is_first: bool,
    is_last: bool,
}

impl Differ {
    /// Rows for a string that is a document or has several lines.
    pub(crate) fn whole_text(&mut self, mark: Mark, label: &str, text: &str) -> Option<Row> {
        if let Some(inner) = decode::base64(text) {
            let row = Row::parent(mark, label, whole_lines(mark, &inner));
            return Some(self.decoded_as("base64", row, &[(mark, text)]));
        }
        if text.len() > SHORT
            && let Some(document) = decode::json(text)
        {
            let row = self.in_document(|differ| differ.whole(mark, "", &document));
            return Some(self.decoded_as("JSON", relabel(row, label), &[(mark, text)]));
        }
        if !has_lines(text) {
            return None;
        }
        Some(Row::parent(mark, label, whole_lines(mark, text)))
    }

    pub(crate) fn changed_text(&mut self, label: &str, old: &str, new: &str) -> Row {
        let raw = [(Mark::Remove, old), (Mark::Add, new)];
        if let (Some(before), Some(after)) = (decode::base64(old), decode::base64(new))
            && before != after
        {
            let row = self.changed_plain_text(label, &before, &after);
            return self.decoded_as("base64", row, &raw);
        }
        self.changed_plain_text(label, old, new)
    }

    fn changed_plain_text(&mut self, label: &str, old: &str, new: &str) -> Row {
        let mut tag = Styled::default();
        if let Some((format, before, after)) = decode::documents(old, new) {
            if before.hash != after.hash {
                let row = self.in_document(|differ| differ.changed("", Pair::new(&before, &after)));
                let raw = [(Mark::Remove, old), (Mark::Add, new)];
                return self.decoded_as(format, relabel(row, label), &raw);
            }
            tag = Styled::new(Role::Dim, format!("the same {format}, written differently"));
        }
        if has_lines(old) || has_lines(new) {
            return Row {
                tag,
                ..Row::parent(Mark::Change, label, self.changed_lines(old, new))
            };
        }
        let [old, new] = marked_words(&quote(old), &quote(new));
        Row {
            old,
            tag,
            ..Row::new(Mark::Change, label, new)
        }
    }

    fn in_document(&mut self, build: impl FnOnce(&mut Self) -> Row) -> Row {
        let outer = std::mem::replace(&mut self.decoded, true);
        let row = build(self);
        self.decoded = outer;
        row
    }

    /// Names the encoding, and keeps the raw value one fold away.
    fn decoded_as(&self, format: &str, mut row: Row, raw: &[(Mark, &str)]) -> Row {
        let gap = if row.tag.is_empty() { "" } else { " in " };
        row.tag = row.tag.and(Role::Dim, gap).and(Role::Dim, format);
        if matches!(self.detail, Detail::Normal | Detail::Full) {
            let lines = raw.iter().flat_map(|(mark, text)| whole_lines(*mark, text));
            row.children.push(Row::folded(
                Fold::Raw,
                format!("raw {format}"),
                lines.collect(),
            ));
        }
        row
    }

    fn changed_lines(&self, old: &str, new: &str) -> Vec<Row> {
        // Split so that a lost final line feed, or a carriage return, is seen as a change.
        let [old, new] = [old, new].map(|text| text.split('\n').collect::<Vec<_>>());
        let operations = operations(&old, &new);
        let mut rows = Vec::new();
        for (at, operation) in operations.iter().enumerate() {
            let (tag, from, to) = operation.as_tag_tuple();
            let (removed, added) = (&old[from], &new[to]);
            if tag == DiffTag::Equal {
                let place = Place {
                    is_first: at == 0,
                    is_last: at + 1 == operations.len(),
                };
                self.context_lines(&mut rows, removed, place);
            } else if removed.len() == added.len() {
                let pairs = removed.iter().zip(added).map(|(old, new)| {
                    let [old, new] = marked_words(&spaced(old), &spaced(new));
                    (
                        Row::new(Mark::Remove, "", old),
                        Row::new(Mark::Add, "", new),
                    )
                });
                let (removed, added): (Vec<_>, Vec<_>) = pairs.unzip();
                rows.extend(removed.into_iter().chain(added));
            } else {
                rows.extend(removed.iter().map(|text| line(Mark::Remove, text)));
                rows.extend(added.iter().map(|text| line(Mark::Add, text)));
            }
            if tag != DiffTag::Equal
                && let Some(last) = rows.last_mut()
            {
                // Escaping can make different texts look alike, and they must not fold together.
                last.hidden = data::hash_of((removed, added));
            }
        }
        rows
    }

    fn context_lines(&self, rows: &mut Vec<Row>, mut lines: &[&str], place: Place) {
        let keep = match self.detail {
            Detail::Least => 0,
            Detail::Printed | Detail::Normal => 2,
            Detail::Full => lines.len(),
        };
        if place.is_last {
            lines = lines.strip_suffix(&[""]).unwrap_or(lines);
        }
        let same = |lines: &[&str]| {
            lines
                .iter()
                .map(|l| line(Mark::Same, l))
                .collect::<Vec<_>>()
        };
        let head = if place.is_first { 0 } else { keep };
        let tail = if place.is_last { 0 } else { keep };
        if head + tail + usize::from(keep > 0) >= lines.len() {
            return rows.extend(same(lines));
        }
        let hidden = &lines[head..lines.len() - tail];
        let members = if self.detail == Detail::Printed {
            Vec::new()
        } else {
            same(hidden)
        };
        let label = crate::text::plural(hidden.len(), "unchanged line");
        rows.extend(same(&lines[..head]));
        rows.push(Row::folded(Fold::Context, label, members));
        rows.extend(same(&lines[lines.len() - tail..]));
    }
}

/// Puts a document's rows under the label of the string that holds it.
fn relabel(row: Row, label: &str) -> Row {
    Row {
        label: label.to_owned(),
        ..row
    }
}

fn has_lines(text: &str) -> bool {
    text.trim_end_matches('\n').contains('\n')
}

fn spaced(line: &str) -> String {
    line.replace('\t', "    ")
}

fn line(mark: Mark, text: &str) -> Row {
    Row::new(mark, "", Styled::new(value_role(mark), spaced(text)))
}

fn whole_lines(mark: Mark, text: &str) -> Vec<Row> {
    let mut rows: Vec<_> = text
        .split_terminator('\n')
        .map(|text| line(mark, text))
        .collect();
    if let Some(last) = rows.last_mut() {
        last.hidden = data::hash_of(text);
    }
    rows
}

fn operations(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let deadline = Some(Instant::now() + TIME_LIMIT);
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline)
}

/// Runs of letters and digits, and every other character on its own.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let run = rest
            .find(|c: char| !c.is_alphanumeric())
            .unwrap_or(rest.len());
        let (word, after) = rest.split_at(run.max(first.len_utf8()));
        words.push(word);
        rest = after;
    }
    words
}

/// Both texts, with the words that differ marked if enough of the rest is alike.
fn marked_words(old: &str, new: &str) -> [Styled; 2] {
    let (before, after) = (words(old), words(new));
    let mut sides = [Styled::default(), Styled::default()];
    let mut shared = 0;
    for operation in operations(&before, &after) {
        let (tag, from, to) = operation.as_tag_tuple();
        let (removed, added) = (before[from].concat(), after[to].concat());
        let [old_role, new_role] = match tag {
            DiffTag::Equal => [Role::Destroy, Role::Create],
            _ => [Role::RemovedWord, Role::AddedWord],
        };
        if tag == DiffTag::Equal {
            shared += removed.chars().filter(|c| c.is_alphanumeric()).count();
        }
        sides[0].push(old_role, removed);
        sides[1].push(new_role, added);
    }
    if 5 * shared < old.len().min(new.len()) {
        return [
            Styled::new(Role::Destroy, old),
            Styled::new(Role::Create, new),
        ];
    }
    sides
}
