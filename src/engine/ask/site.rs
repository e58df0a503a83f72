//! What is being typed at the end of an unfinished expression, which no parser would accept.

use planwalk_lang::syntax::is_identifier;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Site<'a> {
    /// The first name of a reference, or that of a function.
    Root { typed: &'a str },
    /// What follows `base` after a dot.
    Attribute { base: &'a str, typed: &'a str },
    /// What follows `base` after a bracket: the start of a number or of a quoted key.
    Key { base: &'a str, typed: &'a str },
}

/// A bracket or quote that is still open.
struct Opening {
    sign: char,
    at: usize,
    /// Where the term that it is part of begins.
    term: usize,
}

fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

/// The name, or the nothing, at the end of `text`.
fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(is_name_part).len()..]
}

/// `None` within a string that is no key.
pub(super) fn at_end(text: &str) -> Option<Site<'_>> {
    let (open, term) = scan(text);
    let key_after = |bracket: &Opening| {
        let (base, typed) = (&text[bracket.term..bracket.at], &text[bracket.at + 1..]);
        (bracket.sign == '[' && !base.is_empty()).then_some(Site::Key { base, typed })
    };
    match &open[..] {
        [.., bracket, quote] if quote.sign == '"' && quote.at == bracket.at + 1 => {
            return key_after(bracket);
        }
        [.., quote] if quote.sign == '"' => return None,
        [.., bracket] if text[bracket.at + 1..].bytes().all(|it| it.is_ascii_digit()) => {
            if let Some(site) = key_after(bracket) {
                return Some(site);
            }
        }
        _ => {}
    }
    let term = &text[term..];
    let typed = last_word(term);
    Some(match term[..term.len() - typed.len()].strip_suffix('.') {
        Some(base) => Site::Attribute { base, typed },
        None => Site::Root { typed: term },
    })
}

/// What is open at the end of `text`, and where its last term begins.
fn scan(text: &str) -> (Vec<Opening>, usize) {
    let mut open: Vec<Opening> = Vec::new();
    let mut term = 0;
    let mut characters = text.char_indices();
    while let Some((at, sign)) = characters.next() {
        let (before, after) = (&text[..at], &text[at + sign.len_utf8()..]);
        let is_quoted = open.last().is_some_and(|it| it.sign == '"');
        let (opens, closes) = if is_quoted {
            if sign == '\\' || (matches!(sign, '$' | '%') && after.starts_with(sign)) {
                characters.next();
                if sign != '\\' && after[1..].starts_with('{') {
                    characters.next();
                }
            }
            (sign == '{' && before.ends_with(['$', '%']), sign == '"')
        } else {
            ("([{\"".contains(sign), ")]}".contains(sign))
        };
        let continues = match sign {
            '-' => is_identifier(last_word(&text[term..at])),
            ':' => before.ends_with(':') || after.starts_with(':'),
            '*' => before.ends_with('.'),
            _ => sign == '.' || is_name_part(sign),
        };
        if opens {
            open.push(Opening { sign, at, term });
            term = at + 1;
        } else if closes && let Some(opening) = open.pop() {
            term = opening.term;
        } else if !continues {
            term = at + sign.len_utf8();
        }
    }
    (open, term)
}
