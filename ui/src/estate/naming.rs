//! Saying which root an address, a file or a diagnostic belongs to.

use std::collections::BTreeMap;

use crate::address::{self, Address};
use crate::document::{Deferral, Diagnostic, Json, LeftOut};

/// A list of roots names this many, and counts the rest.
const MOST_NAMED: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct RootName {
    /// `PATH`, or `PATH@WORKSPACE` for a workspace other than the default.
    pub full: String,
    /// From the estate's directory, which is itself `.`.
    pub path: String,
}

impl RootName {
    pub(super) fn new(full: String, workspace: Option<&str>) -> Self {
        let path = match workspace {
            Some("default") => None,
            Some(workspace) => full.strip_suffix(&format!("@{workspace}")),
            None => full.rsplit_once('@').map(|(path, _)| path),
        };
        Self {
            path: path.unwrap_or(&full).to_owned(),
            full,
        }
    }

    pub(crate) fn address(&self, local: &Address) -> Address {
        Address::new(&address::in_root(&self.full, local.as_str()))
    }

    pub(crate) fn prefix(&self, address: &mut String) {
        *address = address::in_root(&self.full, address);
    }

    pub(crate) fn deferral(&self, mut deferral: Deferral) -> Deferral {
        for address in std::iter::once(&mut deferral.address).chain(&mut deferral.waits_for) {
            self.prefix(address);
        }
        deferral
    }

    /// The entries of a map whose keys are addresses.
    pub(crate) fn keys<T>(&self, map: BTreeMap<String, T>) -> impl Iterator<Item = (String, T)> {
        let entries = map.into_iter();
        entries.map(|(key, value)| (address::in_root(&self.full, &key), value))
    }

    /// Makes a file's name start from the estate's directory. A module that several roots call
    /// then has one name.
    pub(super) fn place(&self, file: &mut String) {
        // Text that is in no file, such as a `-var`, has a name in angle brackets.
        if file.starts_with(['/', '<']) || self.path == "." {
            return;
        }
        let mut parts = Vec::new();
        for part in self.path.split('/').chain(file.split('/')) {
            match part {
                "." => {}
                ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
                _ => parts.push(part),
            }
        }
        *file = parts.join("/");
    }

    pub fn diagnostic(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.root = Some(self.full.clone());
        for address in diagnostic
            .address
            .iter_mut()
            .chain(&mut diagnostic.instance)
        {
            self.prefix(address);
        }
        let related = diagnostic.related.iter_mut().map(|it| &mut it.range);
        for range in diagnostic.range.iter_mut().chain(related) {
            self.place(&mut range.filename);
        }
        diagnostic
    }

    pub(crate) fn left_out(&self, mut left_out: LeftOut) -> LeftOut {
        self.prefix(&mut left_out.address);
        if let Some(cause) = &mut left_out.cause {
            self.prefix(cause);
        }
        left_out
    }

    /// The items of a document's `checks` key.
    pub(crate) fn checks(&self, checks: &Json) -> Vec<serde_json::Value> {
        let mut checks: Vec<serde_json::Value> = checks.parse().unwrap_or_default();
        for check in &mut checks {
            if let Some(serde_json::Value::String(name)) = check.pointer_mut("/address/to_display")
            {
                self.prefix(name);
            }
        }
        checks
    }
}

/// `a, b, c`, or for many `a, b, c, d, e and 24 more`.
pub fn list_roots(names: &[&str]) -> String {
    if names.len() <= MOST_NAMED + 1 {
        return names.join(", ");
    }
    let more = names.len() - MOST_NAMED;
    format!("{} and {more} more", names[..MOST_NAMED].join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_from_the_directory_of_the_estate() {
        let root = RootName::new("apps/a@b@prod".to_owned(), Some("prod"));
        for (local, expected) in [
            ("main.tf", "apps/a@b/main.tf"),
            ("../../modules/m/main.tf", "modules/m/main.tf"),
            ("../../../../m/main.tf", "../../m/main.tf"),
            ("/m/main.tf", "/m/main.tf"),
        ] {
            let mut file = local.to_owned();
            root.place(&mut file);
            assert_eq!(file, expected);
        }
    }
}
