//! Typed reading of a decoded provisioner or connection block.

use planwalk_lang::value::Value;

/// An object that conforms to its schema, or null. Errors are sentences for a diagnostic's detail.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a>(pub &'a Value);

impl<'a> Arguments<'a> {
    pub(super) fn get(self, name: &str) -> Option<&'a Value> {
        self.0.get(name).filter(|value| !value.is_null())
    }

    pub(super) fn text(self, name: &str) -> Option<&'a str> {
        self.get(name)?.as_str()
    }

    /// For arguments where an empty string means the default.
    pub(super) fn non_empty(self, name: &str) -> Option<&'a str> {
        self.text(name).filter(|text| !text.is_empty())
    }

    pub(super) fn required(self, name: &str) -> Result<&'a str, String> {
        self.non_empty(name)
            .ok_or_else(|| format!("`{name}` must be set, and not be empty."))
    }

    pub(super) fn flag(self, name: &str) -> Option<bool> {
        self.get(name)?.as_bool()
    }

    pub(super) fn texts(self, name: &str) -> Result<Vec<&'a str>, String> {
        let items = self.get(name).and_then(Value::elements).unwrap_or_default();
        let texts = items.iter().map(Value::as_str).collect::<Option<_>>();
        texts.ok_or_else(|| format!("`{name}` must not hold a null."))
    }

    pub(super) fn exactly_one(self, names: &[&str]) -> Result<(), String> {
        let given: Vec<&Value> = names.iter().filter_map(|name| self.get(name)).collect();
        if given.is_empty() || given.iter().filter(|value| value.is_known()).count() > 1 {
            return Err(format!("Set exactly one of `{}`.", names.join("`, `")));
        }
        Ok(())
    }
}
