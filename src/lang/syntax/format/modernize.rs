//! Replaces outdated spellings: bare block labels, `"${x}"`, and quoted or incomplete types.

use super::Word;
use crate::syntax::native;
use crate::syntax::token::Kind::{self, *};
use crate::value::quote;

/// `words` must be those of a valid file.
pub(super) fn modernize<'a>(words: &[Word<'a>]) -> Vec<Word<'a>> {
    let mut output = Vec::with_capacity(words.len());
    let mut open_blocks: Vec<&[u8]> = Vec::new();
    let mut rest = words;
    while let Some((word, following)) = rest.split_first() {
        output.push(word.clone());
        rest = following;
        if word.kind == CloseBrace {
            open_blocks.pop();
        }
        if word.kind != Name {
            continue;
        }
        let (header, following) = rest.split_at(length_until(rest, &[Assign, OpenBrace]));
        let Some((opener, following)) = following.split_first() else {
            continue;
        };
        rest = following;
        if opener.kind == OpenBrace {
            open_blocks.push(&word.text);
            quote_labels(header, &mut output);
            output.push(opener.clone());
            continue;
        }
        let value;
        (value, rest) = rest.split_at(length_until(rest, &[Newline, LineComment, CloseBrace]));
        let (before, value, after) = split_off(value, BlockComment);
        output.extend(header.iter().chain([opener]).chain(before).cloned());
        if *word.text == *b"type" && open_blocks == [b"variable"] {
            complete_type(value, &mut output);
        } else {
            unwrap_interpolation(value, &mut output);
        }
        output.extend_from_slice(after);
    }
    output
}

/// The number of words before the first of `kinds` that is outside all brackets.
fn length_until(words: &[Word], kinds: &[Kind]) -> usize {
    let mut depth = 0;
    let found = words.iter().position(|word| {
        let found = depth == 0 && kinds.contains(&word.kind);
        depth += word.kind.nesting();
        found
    });
    found.unwrap_or(words.len())
}

/// Splits words into a leading run of `kind`, the middle, and a trailing run of `kind`.
fn split_off<'w, 'a>(
    words: &'w [Word<'a>],
    kind: Kind,
) -> (&'w [Word<'a>], &'w [Word<'a>], &'w [Word<'a>]) {
    let (before, rest) = words.split_at(words.iter().take_while(|w| w.kind == kind).count());
    let trailing = rest
        .iter()
        .rev()
        .take_while(|word| word.kind == kind)
        .count();
    let (middle, after) = rest.split_at(rest.len() - trailing);
    (before, middle, after)
}

fn quote_labels<'a>(header: &[Word<'a>], output: &mut Vec<Word<'a>>) {
    for word in header {
        match word.kind {
            Name => output.extend([
                Word::new(OpenQuote, "\""),
                Word {
                    kind: Text,
                    ..word.clone()
                },
                Word::new(CloseQuote, "\""),
            ]),
            Text => {
                let label = native::unescape(&String::from_utf8_lossy(&word.text));
                let text = label.map_or(word.text.clone(), |label| {
                    let quoted = quote(&label).into_bytes();
                    quoted[1..quoted.len() - 1].to_vec().into()
                });
                output.push(Word { kind: Text, text });
            }
            _ => output.push(word.clone()),
        }
    }
}

fn complete_type<'a>(value: &[Word<'a>], output: &mut Vec<Word<'a>>) {
    let (name, element) = match value {
        [name] if matches!(&*name.text, b"list" | b"map" | b"set") => (name, Some("any")),
        [quote, name, _] if quote.kind == OpenQuote => match &*name.text {
            b"string" => (name, None),
            b"list" | b"map" => (name, Some("string")),
            _ => return output.extend_from_slice(value),
        },
        _ => return output.extend_from_slice(value),
    };
    output.push(Word {
        kind: Name,
        ..name.clone()
    });
    if let Some(element) = element {
        output.extend([
            Word::new(OpenParen, "("),
            Word::new(Name, element),
            Word::new(CloseParen, ")"),
        ]);
    }
}

fn unwrap_interpolation<'a>(value: &[Word<'a>], output: &mut Vec<Word<'a>>) {
    let inside = match value {
        [quote, opener, inside @ .., _, end]
            if (quote.kind, opener.kind, end.kind)
                == (OpenQuote, OpenInterpolation, CloseQuote)
                && length_until(&value[2..], &[CloseSequence]) == inside.len() =>
        {
            inside
        }
        _ => return output.extend_from_slice(value),
    };
    let (_, inside, _) = split_off(inside, Newline);
    let is_parenthesized = matches!(inside, [open, rest @ ..]
        if open.kind == OpenParen && length_until(rest, &[CloseParen]) + 1 == rest.len());
    // Outside parentheses, a line break or the end of a heredoc would end the attribute.
    let has_line_break = inside.iter().any(|word| word.kind == Newline)
        || length_until(inside, &[LineComment]) + 1 < inside.len();
    if inside.last().is_some_and(|word| word.kind == CloseHeredoc) {
        output.extend_from_slice(value);
    } else if has_line_break && !is_parenthesized {
        output.push(Word::new(OpenParen, "("));
        output.extend_from_slice(inside);
        output.push(Word::new(CloseParen, ")"));
    } else {
        output.extend_from_slice(inside);
    }
}
