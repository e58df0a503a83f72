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

    /// The providers in few words each. Aliases that would read the same are given once.
    pub(crate) fn brief_providers(&self) -> Vec<String> {
        let mut briefs = Vec::new();
        for brief in self.providers.iter().map(ProviderScope::brief) {
            if !briefs.contains(&brief) {
                briefs.push(brief);
            }
        }
        briefs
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

impl ProviderScope {
    /// `aws eu-west-1 123456789012`: the provider's type and its two most telling values.
    fn brief(&self) -> String {
        let mut words = vec![self.type_name()];
        for (_, value) in &self.arguments {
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
