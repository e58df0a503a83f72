//! `-help` and usage errors, both drawn from the commands' definitions.

use std::any::TypeId;

use clap::Arg;
use clap::error::ErrorKind;
use planwalk_lang::diag::Diagnostic;

/// Each example is shown under the longest command that it starts with.
const EXAMPLES: &str = include_str!("examples.txt");

/// These lead the list of commands, in the order in which people use them.
const MAIN_COMMANDS: [&str; 5] = ["init", "validate", "plan", "apply", "destroy"];

/// The help of the command that `words` name.
pub(crate) fn text(root: clap::Command, words: &[String], colour: bool) -> String {
    let mut command = restyle(root).mut_subcommands(|command| {
        let place = MAIN_COMMANDS
            .iter()
            .position(|name| *name == command.get_name());
        command.display_order(place.unwrap_or(MAIN_COMMANDS.len()))
    });
    command.build();
    for word in words {
        if let Some(inner) = command.find_subcommand(word) {
            command = inner.clone();
        }
    }
    let examples = examples(&command, words);
    let help = command.after_help(examples).render_help();
    let text = if colour {
        help.ansi().to_string()
    } else {
        help.to_string()
    };
    // An option's line loses a dash, and gains a space to keep its description in line.
    let is_option = |line: &str| {
        line.strip_prefix("      ")
            .is_some_and(|rest| rest.starts_with(['-', '\x1b']))
    };
    let lines = text
        .lines()
        .map(|line| format!("{}{line}\n", if is_option(line) { " " } else { "" }));
    single_dashes(&lines.collect::<String>())
}

pub(super) fn restyle(command: clap::Command) -> clap::Command {
    let restyle_flag = |arg: Arg| {
        if arg.is_positional() || !arg.get_action().takes_values() {
            arg
        } else if arg.get_value_parser().type_id() == TypeId::of::<bool>() {
            arg.require_equals(true)
                .value_name("BOOL")
                .hide_possible_values(true)
        } else {
            arg.require_equals(true)
        }
    };
    command
        .disable_help_flag(true)
        .disable_help_subcommand(true)
        .mut_args(restyle_flag)
        .mut_subcommands(restyle)
}

pub(super) fn examples(command: &clap::Command, words: &[String]) -> String {
    let prefix = command_text(words);
    let is_own = |line: &&str| {
        let Some(rest) = line.strip_prefix(&prefix) else {
            return false;
        };
        let next = rest.split_whitespace().next().unwrap_or_default();
        let is_inner = command.find_subcommand(next).is_some();
        (rest.is_empty() || rest.starts_with(' ')) && (!is_inner || !words.is_empty())
    };
    let lines = EXAMPLES.lines().filter(is_own);
    lines.fold("Examples:".to_owned(), |text, line| text + "\n  " + line)
}

fn single_dashes(text: &str) -> String {
    regex::Regex::new(r"--([a-z])").map_or_else(
        |_| text.to_owned(),
        |flag| flag.replace_all(text, "-$1").into_owned(),
    )
}

pub(crate) fn command_text(words: &[String]) -> String {
    words
        .iter()
        .fold("planwalk".to_owned(), |text, word| text + " " + word)
}

pub(crate) fn usage_error(error: &clap::Error, words: &[String]) -> Diagnostic {
    let command = command_text(words);
    let detail = match error.kind() {
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand | ErrorKind::MissingSubcommand => {
            format!("`{command}` needs a subcommand.")
        }
        _ => {
            let text = error.to_string();
            let message = text.split("\n\n").next().unwrap_or_default();
            single_dashes(message.trim_start_matches("error: "))
        }
    };
    Diagnostic::error("Invalid command line")
        .detail(detail)
        .help(format!("`{command} -help` shows how to use it."))
}
