//! `-var` and `-var-file`.

use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use planwalk_lang::config::InputArgument;

/// Flatten this into a command's arguments.
#[derive(Clone, Debug, Default)]
pub(crate) struct VariableFlags {
    /// In the order given, which a derived parser would lose.
    pub arguments: Vec<InputArgument>,
}

impl clap::Args for VariableFlags {
    fn augment_args(command: Command) -> Command {
        // Being global passes them down to subcommands, such as those of `state`.
        let repeated = |name: &'static str| {
            let flag = Arg::new(name).long(name).global(true);
            flag.action(ArgAction::Append)
        };
        command
            .arg(
                repeated("var")
                    .value_name("NAME=VALUE")
                    .help("Set a variable of the root module; repeatable"),
            )
            .arg(
                repeated("var-file")
                    .value_name("FILE")
                    .value_hint(ValueHint::FilePath)
                    .help("Set variables from a file; repeatable, and the last value given wins"),
            )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for VariableFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |name| {
            let places = matches.indices_of(name).into_iter().flatten();
            places.zip(matches.get_many::<String>(name).into_iter().flatten())
        };
        let assignments =
            given("var").map(|(place, text)| (place, InputArgument::Assignment(text.clone())));
        let files =
            given("var-file").map(|(place, path)| (place, InputArgument::File(path.into())));
        let mut all: Vec<_> = assignments.chain(files).collect();
        all.sort_by_key(|(place, _)| *place);
        Ok(Self {
            arguments: all.into_iter().map(|(_, argument)| argument).collect(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
