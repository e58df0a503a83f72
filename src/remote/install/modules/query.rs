//! The parameters in a module's address.

/// A URL's query, from which each method takes the parameters that are meant for it.
pub(super) struct Query(pub String);

impl Query {
    /// Leaves the others byte for byte, since a signed URL depends on that.
    pub(super) fn take(&mut self, name: &str) -> Option<String> {
        let prefix = format!("{name}=");
        let (taken, kept): (Vec<&str>, Vec<&str>) = self
            .0
            .split('&')
            .partition(|pair| pair.starts_with(&prefix));
        let value = percent_encoding::percent_decode_str(&taken.last()?[prefix.len()..]);
        let value = value.decode_utf8_lossy().into_owned();
        self.0 = kept.join("&");
        Some(value).filter(|value| !value.is_empty())
    }
}
