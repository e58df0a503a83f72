//! Choosing a version that every module accepts.

use std::cmp::Reverse;
use std::fmt;

use planwalk_lang::config::{Constraint, Operator};
use planwalk_lang::diag::Diagnostic;
use semver::Version;

use super::error::{Result, fail};

/// All the constraints on one provider or module.
#[derive(Clone, Debug, Default)]
pub struct VersionConstraints(pub Vec<Constraint>);

impl VersionConstraints {
    pub(crate) fn allows(&self, version: &Version) -> bool {
        self.0
            .iter()
            .all(|constraint| constraint.versions.allows(version))
    }

    /// The newest allowed version. A pre-release counts only if a constraint names it exactly.
    pub(super) fn newest<'a>(
        &self,
        offered: impl Iterator<Item = &'a Version> + Clone,
    ) -> Result<&'a Version> {
        let asked_for = |version| {
            self.0
                .iter()
                .any(|constraint| constraint.versions.pins(version))
        };
        let eligible = offered
            .clone()
            .filter(|version| version.pre.is_empty() || asked_for(version));
        if let Some(newest) = eligible.filter(|version| self.allows(version)).max() {
            return Ok(newest);
        }
        let mut offered: Vec<&Version> = offered.collect();
        offered.sort_by_key(|version| Reverse(*version));
        let latest: Vec<String> = offered.iter().take(5).map(ToString::to_string).collect();
        match (latest.is_empty(), self.0.is_empty()) {
            (true, _) => fail!(Unavailable, "it has no versions"),
            (_, true) => fail!(
                Unavailable,
                "it has only pre-releases, so ask for one exactly: {}",
                latest.join(", ")
            ),
            _ => fail!(
                Unavailable,
                "no version matches \"{self}\"; the newest on offer: {}",
                latest.join(", ")
            ),
        }
    }

    /// Points a diagnostic at each constraint.
    pub(super) fn annotate(&self, diagnostic: Diagnostic) -> Diagnostic {
        let Some((first, others)) = self.0.split_first() else {
            return diagnostic;
        };
        let mut spans: Vec<_> = others.iter().map(|constraint| constraint.span).collect();
        spans.retain(|span| *span != first.span);
        spans.dedup();
        spans
            .into_iter()
            .fold(diagnostic.or_at(first.span), |diagnostic, span| {
                diagnostic.label(span, "also constrained here")
            })
    }
}

/// The lock file's spelling and order. Terraform refuses a file that has any other.
impl fmt::Display for VersionConstraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items = self
            .0
            .iter()
            .flat_map(|constraint| &constraint.versions.items);
        let mut items: Vec<_> = items
            .map(|item| {
                (
                    &item.version,
                    item.operator,
                    item.operator == Operator::Pessimistic && item.parts < 3,
                )
            })
            .collect();
        items.sort();
        items.dedup();
        let spelled = items
            .into_iter()
            .map(|(version, operator, two_parts)| match operator {
                Operator::Equal => version.to_string(),
                _ if two_parts && version.pre.is_empty() => {
                    format!("~> {}.{}", version.major, version.minor)
                }
                _ if two_parts => format!("~> {}.{}-{}", version.major, version.minor, version.pre),
                _ => format!("{} {version}", operator.symbol()),
            });
        f.write_str(&spelled.collect::<Vec<_>>().join(", "))
    }
}

/// Reads a published version, which may start with `v` or leave out trailing parts.
pub(super) fn parse(text: &str) -> Option<Version> {
    let text = text.strip_prefix('v').unwrap_or(text);
    ["", ".0", ".0.0"]
        .iter()
        .find_map(|padding| format!("{text}{padding}").parse().ok())
}
