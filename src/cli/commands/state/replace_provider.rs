//! `state replace-provider`

use planwalk_lang::addr::Provider;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::State;
use planwalk_ui::text::escape;

use crate::cli::flags::StateFlags;
use crate::cli::project::{Access, Project};
use crate::cli::shared::state_access::{StateEditor, commit, existing_state};
use crate::cli::term::{CommandResult, Exit, Terminal, confirm, print, println};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A provider's source, such as hashicorp/aws
    from: String,
    to: String,
    /// Do not ask first
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    state: StateFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let editor = StateEditor::new(terminal, project)?;
    let rule = project.host_rule();
    let from = [Provider::TERRAFORM_HOST, Provider::OPENTOFU_HOST]
        .map(|host| parse_provider(&arguments.from, |_, _| host));
    let from = from.into_iter().collect::<Result<Vec<_>, _>>()?;
    let to = parse_provider(&arguments.to, |namespace, name| rule.host(namespace, name))?;
    let session = editor.open(
        &arguments.state,
        Access::StateCommand("state-replace-provider"),
    )?;
    let mut state = State::clone(&*existing_state(&session)?);
    let mut changed = Vec::new();
    for (address, resource) in &mut state.resources {
        if from.contains(&resource.provider.provider) {
            resource.provider.provider = to.clone();
            changed.push(format!("  {}\n", escape(&address.to_string())));
        }
    }
    if changed.is_empty() {
        println("No matching resources found.");
        session.close()?;
        return Ok(Exit::Success);
    }
    print(format!(
        "These resources pass from {} to {to}:\n{}",
        arguments.from,
        changed.concat()
    ));
    let is_confirmed = || {
        confirm(
            "Do you want to make these changes?",
            "Only the state is edited.",
        ) == Some(true)
    };
    if !arguments.auto_approve && !is_confirmed() {
        return Err(Diagnostic::error("The provider was not replaced")
            .help("Answer yes, or add -auto-approve.")
            .into());
    }
    commit(&session, &state)?;
    println(format!(
        "Successfully replaced provider for {} resources.",
        changed.len()
    ));
    Ok(Exit::Success)
}

fn parse_provider(
    text: &str,
    host: impl Fn(&str, &str) -> &'static str,
) -> Result<Provider, Diagnostic> {
    Provider::from_source(text, host).ok_or_else(|| {
        Diagnostic::error(format!("Invalid provider source {text:?}"))
            .help("Write it as NAMESPACE/TYPE or HOST/NAMESPACE/TYPE.")
    })
}
