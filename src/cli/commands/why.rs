//! `why`.

use std::path::PathBuf;

use planwalk_ui::render;
use planwalk_ui::review::{Effect, EntryId, Review, address};

use super::file;
use crate::cli::{Exit, Invocation, Outcome, print};
use planwalk_lang::diag::{self, Diagnostic};

#[derive(clap::Args)]
pub struct Args {
    /// A saved plan, or the output of `show -json`; `-` reads standard input
    file: PathBuf,
    /// A resource or one of its instances, with or without an attribute: aws_subnet.a[0].vpc_id
    address: String,
}

pub fn run(args: Args, invocation: &Invocation) -> Outcome {
    let review = file::read_plan(&args.file)?.into_review();
    let (found, attribute) = find(&review, &args.address)?;
    let answers = found
        .into_iter()
        .map(|id| render::why::text(&review, id, attribute, invocation.stdout_colour()));
    print(answers.collect::<Vec<_>>().join("\n"));
    Ok(Exit::SUCCESS)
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
    let mut found = named(text);
    if found
        .iter()
        .any(|id| review.entries[*id].effect != Effect::Unchanged)
    {
        found.retain(|id| review.entries[*id].effect != Effect::Unchanged);
    }
    if !found.is_empty() {
        return Ok((found, None));
    }
    let (owner, attribute) = text.rsplit_once('.').unwrap_or_default();
    let mut found = named(owner);
    if !found.is_empty() {
        found.retain(|id| review.entries[*id].attribute(attribute).is_some());
        if found.is_empty() {
            let detail =
                format!("The plan neither changes {attribute} of {owner} nor leaves it unknown.");
            return Err(Diagnostic::error("Nothing to explain").detail(detail));
        }
        return Ok((found, Some(attribute)));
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
