//! `why`

use std::path::PathBuf;

use planwalk_lang::diag::{self, Diagnostic};
use planwalk_ui::address;
use planwalk_ui::effect::Effect;
use planwalk_ui::render;
use planwalk_ui::review::{EntryId, Review};

use crate::cli::project::Project;
use crate::cli::shared::plan_file;
use crate::cli::term::{CommandResult, Exit, Terminal, print};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A saved plan, or the output of `show -json`; `-` reads standard input
    file: PathBuf,
    /// A resource or one of its instances, with or without an attribute: aws_subnet.a[0].vpc_id
    address: String,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let review = plan_file::read_plan(project, &arguments.file)?.into_review();
    let (entries, attribute) = find(&review, &arguments.address)?;
    let explanations = entries
        .into_iter()
        .map(|id| render::why::text(&review, id, attribute, terminal.stdout_colour()));
    print(explanations.collect::<Vec<_>>().join("\n"));
    Ok(Exit::Success)
}

/// The changes that `text` names, and the attribute that it ends with, if any.
fn find<'a>(review: &Review, text: &'a str) -> Result<(Vec<EntryId>, Option<&'a str>), Diagnostic> {
    let named = |wanted: &str| {
        let matches = |id: &EntryId| {
            let address = review.address(*id);
            address == wanted || address::split_key(address).0 == wanted
        };
        review.ids().filter(matches).collect::<Vec<_>>()
    };
    let mut entries = named(text);
    if entries
        .iter()
        .any(|id| review.entries[*id].effect != Effect::Unchanged)
    {
        entries.retain(|id| review.entries[*id].effect != Effect::Unchanged);
    }
    if !entries.is_empty() {
        return Ok((entries, None));
    }
    let (owner, attribute) = text.rsplit_once('.').unwrap_or_default();
    let mut entries = named(owner);
    if !entries.is_empty() {
        entries.retain(|id| review.entries[*id].attribute(attribute).is_some());
        if entries.is_empty() {
            let detail =
                format!("The plan neither changes {attribute} of {owner} nor leaves it unknown.");
            return Err(Diagnostic::error("Nothing to explain").detail(detail));
        }
        return Ok((entries, Some(attribute)));
    }
    let error = Diagnostic::error("No such object in the plan")
        .detail(format!("The plan does not mention {text}."));
    let addresses = || review.ids().map(|id| review.address(id));
    let nested = addresses().find(|address| address::split_modules(address).1.starts_with(text));
    Err(
        match nested
            .map(str::to_owned)
            .or_else(|| diag::suggest(text, addresses()))
        {
            Some(similar) => error.help(format!("Did you mean {similar}?")),
            None => error,
        },
    )
}
