//! Lays out JSON text that is known to be valid, without parsing it into values.

/// Deeper nesting is not indented further, so that the size stays linear in the input.
const DEEPEST_INDENT: usize = 200;

/// The length of the string literal that `text` starts with, quotes included.
fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() {
        match text[at] {
            b'"' => return at + 1,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}

/// Removes the white space between tokens. `scratch` saves growing a buffer for each call.
pub(crate) fn compact(text: &str, scratch: &mut String) -> Box<str> {
    scratch.clear();
    let bytes = text.as_bytes();
    let mut kept_from = 0;
    let mut at = 0;
    while at < bytes.len() {
        match bytes[at] {
            b'"' => at += string_length(&bytes[at..]),
            b' ' | b'\n' | b'\r' | b'\t' => {
                scratch.push_str(&text[kept_from..at]);
                while at < bytes.len() && bytes[at] <= b' ' {
                    at += 1;
                }
                kept_from = at;
            }
            _ => at += 1,
        }
    }
    scratch.push_str(&text[kept_from..]);
    scratch.as_str().into()
}

/// Lays out compact JSON as Terraform does: two spaces a level, and a final line break.
pub(crate) fn indent(text: &[u8]) -> Vec<u8> {
    const SPACES: [u8; 2 * DEEPEST_INDENT] = [b' '; 2 * DEEPEST_INDENT];
    let break_line = |out: &mut Vec<u8>, depth: usize| {
        out.push(b'\n');
        out.extend_from_slice(&SPACES[..2 * depth.min(DEEPEST_INDENT)]);
    };
    let mut out = Vec::with_capacity(text.len() * 2);
    let mut depth = 0_usize;
    let mut at = 0;
    while at < text.len() {
        let byte = text[at];
        let mut length = 1;
        match byte {
            b'"' => {
                length = string_length(&text[at..]);
                push_escaping_markup(&mut out, &text[at..at + length]);
            }
            b'{' | b'[' if matches!(text.get(at + 1), Some(b'}' | b']')) => {
                length = 2;
                out.extend_from_slice(&text[at..at + 2]);
            }
            b'{' | b'[' => {
                depth += 1;
                out.push(byte);
                break_line(&mut out, depth);
            }
            b'}' | b']' => {
                depth = depth.saturating_sub(1);
                break_line(&mut out, depth);
                out.push(byte);
            }
            b',' => {
                out.push(byte);
                break_line(&mut out, depth);
            }
            b':' => out.extend_from_slice(b": "),
            _ => out.push(byte),
        }
        at += length;
    }
    out.push(b'\n');
    out
}

/// Escapes what Terraform escapes, so that a state under version control shows no false change,
/// and the remaining control characters, so that printing a state cannot drive a terminal.
fn push_escaping_markup(out: &mut Vec<u8>, literal: &[u8]) {
    let mut kept_from = 0;
    let mut at = 0;
    while at < literal.len() {
        let (code, length) = match literal[at..] {
            [byte @ (b'<' | b'>' | b'&' | 0x7f), ..] => (u32::from(byte), 1),
            [0xc2, byte @ 0x80..=0x9f, ..] => (u32::from(byte), 2),
            [0xe2, 0x80, byte @ (0xa8 | 0xa9), ..] => (0x2000 + u32::from(byte - 0x80), 3),
            _ => {
                at += 1;
                continue;
            }
        };
        out.extend_from_slice(&literal[kept_from..at]);
        out.extend_from_slice(format!("\\u{code:04x}").as_bytes());
        at += length;
        kept_from = at;
    }
    out.extend_from_slice(&literal[kept_from..]);
}

/// Appends `text` as a JSON string.
pub(crate) fn push_string(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).expect("a string can be written to memory");
}
