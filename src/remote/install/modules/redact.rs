//! Keeps the secrets in module addresses out of messages.

use std::sync::LazyLock;

use regex::Regex;

/// Hides the logins and secret parameters of any URLs in `text`.
pub fn redact(text: &str) -> String {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(https?://)[^/@\s]+@"));
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?i)([?&][\w-]*(key|token|secret|sig|signature|password|credential)=)[^&\s"]+"#)
    });
    if !text.contains(['@', '?']) {
        return text.to_owned();
    }
    SECRET
        .replace_all(&LOGIN.replace_all(text, "${1}hidden@"), "${1}hidden")
        .into_owned()
}

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a valid constant")
}
