//! A list of diagnostics, and the proof that an error is in one.

use std::fmt;

use rustc_hash::FxHashSet;

use super::{Code, Diagnostic, Severity};

/// Proof that an error has been reported. Only [`Diagnostics`] can make one, and only while it
/// holds an error, so a function that returns `Err(Reported)` cannot have failed in silence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported(());

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics {
    items: Vec<Diagnostic>,
    errors: usize,
}

impl Diagnostics {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.errors += usize::from(diagnostic.is_error());
        self.items.push(diagnostic);
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn has_code(&self, code: Code) -> bool {
        self.items.iter().any(|item| item.code == code)
    }

    /// Adds `error`, as an error whatever its severity was.
    pub fn report(&mut self, error: Diagnostic) -> Reported {
        self.push(Diagnostic {
            severity: Severity::Error,
            ..error
        });
        Reported(())
    }

    /// Reports the error of a result, or passes its value on.
    pub fn record<T>(&mut self, result: Result<T, impl Into<Self>>) -> Result<T, Reported> {
        match result {
            Ok(value) => Ok(value),
            Err(errors) => {
                self.append(errors.into())?;
                Err(self.report(Diagnostic::internal("A step failed without an error.")))
            }
        }
    }

    /// Adds all of `other`, and fails if it held an error.
    pub fn append(&mut self, other: Self) -> Result<(), Reported> {
        let result = other.check();
        self.extend(other);
        result
    }

    /// Runs `work`, and fails if it failed or if it reported any error along the way.
    pub fn attempt<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Reported>,
    ) -> Result<T, Reported> {
        let errors_before = self.errors;
        let value = work(self)?;
        if self.errors > errors_before {
            return Err(Reported(()));
        }
        Ok(value)
    }

    /// Fails if any error is here.
    pub fn check(&self) -> Result<(), Reported> {
        if self.has_errors() {
            return Err(Reported(()));
        }
        Ok(())
    }

    /// `value` unless there is an error. Warnings alone are dropped.
    pub fn into_result<T>(self, value: T) -> Result<T, Self> {
        if self.has_errors() {
            Err(self)
        } else {
            Ok(value)
        }
    }

    /// Without repeats and in source order, so that output does not depend on scheduling.
    pub fn sorted(self) -> Self {
        let mut seen = FxHashSet::default();
        let mut items: Vec<_> = self
            .items
            .iter()
            .filter(|item| seen.insert(*item))
            .cloned()
            .collect();
        items.sort_by_cached_key(|item| {
            let place = item.span.map(|span| (span.file_name(), span.start));
            (
                place,
                item.address.clone(),
                item.summary.clone(),
                item.detail.clone(),
            )
        });
        items.into_iter().collect()
    }
}

impl std::ops::Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.items
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        [diagnostic].into_iter().collect()
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, items: I) {
        for item in items {
            self.push(item);
        }
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(items: I) -> Self {
        let mut all = Self::new();
        all.extend(items);
        all
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.into_iter()
    }
}

impl<'a> IntoIterator for &'a Diagnostics {
    type Item = &'a Diagnostic;
    type IntoIter = std::slice::Iter<'a, Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.items.iter().try_for_each(|item| writeln!(f, "{item}"))
    }
}
