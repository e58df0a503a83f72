//! The words for where a plan applies, so that screen, text and Markdown agree.

use super::{Notice, NoticeKind, Review};
use crate::document::{Destination, ProviderScope};

impl Review {
    /// Another tool's plan does not say.
    pub(crate) fn destination(&self) -> Option<&Destination> {
        self.extension.destination.as_ref()
    }
}

impl Destination {
    /// The backend and the state's place in it. A URL that names its backend stands alone.
    pub(crate) fn state(&self) -> String {
        if self.location.starts_with(&self.backend) && self.location.contains("://") {
            return self.location.clone();
        }
        format!("{} {}", self.backend, self.location)
    }

    /// Every variables file, in the order in which they were read.
    pub(crate) fn files(&self) -> Vec<String> {
        [&self.automatic_files[..], &self.variable_files[..]].concat()
    }

    /// The same, but only `local` for the usual file of a workspace.
    pub(crate) fn short_state(&self) -> String {
        let of_workspace = format!("terraform.tfstate.d/{}/terraform.tfstate", self.workspace);
        let is_usual = self.location == "terraform.tfstate" || self.location == of_workspace;
        if self.backend == "local" && is_usual {
            return self.backend.clone();
        }
        self.state()
    }

    /// The providers in few words each, led by those that the plan changes things with.
    pub(crate) fn brief_providers(&self) -> Vec<String> {
        briefs(self.providers.iter(), |_| true)
    }

    /// The same for those that pass the test, without the path of a kubeconfig where it tells little.
    pub(crate) fn short_providers(&self, test: impl Fn(&ProviderScope) -> bool) -> Vec<String> {
        let providers = self.providers.iter();
        briefs(providers.clone().filter(|it| test(it)), |own| {
            // Two files may each have a context of the same name.
            providers.clone().any(|other| {
                other.arguments.first() == own.arguments.first() && other.path() != own.path()
            })
        })
    }

    /// `the last apply used prod.tfvars`, if that is not what this plan uses.
    pub(crate) fn last_files_clause(&self) -> Option<String> {
        Some(match self.last_variable_files.as_deref()? {
            [] => "the last apply used no -var-file".to_owned(),
            files => format!("the last apply used {}", files.join(", ")),
        })
    }

    /// Both lists, if the variables files are not those of the last apply.
    pub fn files_difference(&self) -> Option<String> {
        let used = match self.variable_files.as_slice() {
            [] => "no -var-file".to_owned(),
            files => files.join(", "),
        };
        Some(format!(
            "{} in workspace {}, and this plan uses {used}.",
            self.last_files_clause()?,
            self.workspace
        ))
    }
}

/// Aliases that would read the same are given once.
fn briefs<'a>(
    providers: impl Iterator<Item = &'a ProviderScope>,
    needs_path: impl Fn(&ProviderScope) -> bool,
) -> Vec<String> {
    let mut providers: Vec<_> = providers.collect();
    providers.sort_by_key(|provider| !provider.has_changes);
    let mut briefs = Vec::new();
    for provider in providers {
        let brief = provider.brief(needs_path(provider));
        if !briefs.contains(&brief) {
            briefs.push(brief);
        }
    }
    briefs
}

fn is_path(argument: &str) -> bool {
    matches!(argument, "config_path" | "config_paths")
}

impl ProviderScope {
    fn path(&self) -> Option<&str> {
        let found = self.arguments.iter().find(|(name, _)| is_path(name));
        found.map(|(_, value)| value.as_str())
    }

    /// `aws eu-west-1 123456789012`: the provider's type and its two most telling values. A path
    /// that is all there is to say always stays.
    fn brief(&self, needs_path: bool) -> String {
        let mut words = vec![self.type_name()];
        for (name, value) in &self.arguments {
            if is_path(name) && !needs_path && words.len() > 1 {
                continue;
            }
            // The account is what tells one role from another. Of a chain of roles, the last acts.
            let last_role = value
                .rsplit(", ")
                .next()
                .filter(|it| it.starts_with("arn:"));
            let account = last_role.and_then(|arn| arn.split(':').nth(4));
            let word = account.unwrap_or(value);
            if words.len() <= 2 && !words.contains(&word) {
                words.push(word);
            }
        }
        words.join(" ")
    }

    /// The name without its modules and its alias.
    fn type_name(&self) -> &str {
        let mut rest = self.name.as_str();
        while let Some((_, inner)) = rest
            .strip_prefix("module.")
            .and_then(|call| call.split_once('.'))
        {
            rest = inner;
        }
        rest.split_once('.').map_or(rest, |(name, _)| name)
    }
}

pub(super) fn notice(review: &Review) -> Option<Notice> {
    let difference = review.destination()?.files_difference()?;
    let text = format!("Other variables files: {difference}");
    Some(Notice::new(NoticeKind::VariableFiles, &text, None))
}
