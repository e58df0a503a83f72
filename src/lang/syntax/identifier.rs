//! What may be written as a bare name.

/// Whether `text` can be written as a bare name.
pub fn is_identifier(text: &str) -> bool {
    let mut chars = text.chars();
    chars.next().is_some_and(is_identifier_start) && chars.all(is_identifier_continue)
}

pub(super) fn is_identifier_start(c: char) -> bool {
    c == '_' || unicode_ident::is_xid_start(c)
}

pub(super) fn is_identifier_continue(c: char) -> bool {
    c == '-' || unicode_ident::is_xid_continue(c)
}
