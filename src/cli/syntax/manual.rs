//! The man page, drawn from the same definitions and examples as `-help`.

use clap::{Arg, Command};
use roff::{Roff, bold, italic, roman};

use super::help::{command_text, examples, restyle};

const EXIT_STATUS: &str = "0 for success and 1 for any error. plan -detailed-exitcode gives 2 \
    where there are changes, compare gives 2 where the plans differ, and fmt -check gives 3 for \
    untidy files.";

/// One page for all commands, as roff.
pub(crate) fn page(root: Command) -> String {
    let root = restyle(root);
    let source = concat!("planwalk ", env!("CARGO_PKG_VERSION"));
    let mut page = Roff::new();
    page.control("TH", ["PLANWALK", "1", "\"\"", source]);
    page.control("SH", ["NAME"]);
    page.text([roman(format!("planwalk - {}", about(&root)))]);
    page.control("SH", ["SYNOPSIS"]);
    page.text([bold("planwalk"), roman(" [-chdir=DIR] COMMAND [OPTIONS]")]);
    page.control("SH", ["OPTIONS"]);
    write_arguments(&mut page, &root);
    page.control("SH", ["COMMANDS"]);
    write_subcommands(&mut page, &root, &[]);
    page.control("SH", ["EXIT STATUS"]);
    page.text([roman(EXIT_STATUS)]);
    page.render()
}

fn about(command: &Command) -> String {
    command.get_about().cloned().unwrap_or_default().to_string()
}

fn write_subcommands(page: &mut Roff, parent: &Command, parent_words: &[String]) {
    for command in parent.get_subcommands() {
        if command.is_hide_set() {
            continue;
        }
        let mut words = parent_words.to_vec();
        words.push(command.get_name().to_owned());
        page.control("SS", [command_text(&words).as_str()]);
        page.text([roman(about(command))]);
        write_arguments(page, command);
        page.control("PP", []).control("nf", []);
        page.text([roman(examples(command, &words))]);
        page.control("fi", []);
        write_subcommands(page, command, &words);
    }
}

fn write_arguments(page: &mut Roff, command: &Command) {
    for argument in command.get_arguments() {
        if argument.is_hide_set() {
            continue;
        }
        page.control("TP", []);
        let value = italic(value_name(argument));
        match argument.get_long() {
            None => page.text([value]),
            Some(name) if argument.get_action().takes_values() => {
                page.text([bold(format!("-{name}")), roman("="), value])
            }
            Some(name) => page.text([bold(format!("-{name}"))]),
        };
        let help = argument.get_help().cloned().unwrap_or_default();
        page.text([roman(help.to_string())]);
    }
}

/// The values to choose from if there are few, and otherwise what the value is.
fn value_name(argument: &Arg) -> String {
    let choices = argument.get_possible_values();
    if !choices.is_empty() {
        let names: Vec<_> = choices.iter().map(|choice| choice.get_name()).collect();
        return names.join("|");
    }
    argument.get_value_names().unwrap_or_default().join(" ")
}
