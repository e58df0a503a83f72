//! Go's flag syntax, rewritten into the one that clap reads.
//!
//! A flag takes one dash or two, and its value follows `=` or a space. A switch takes a value only
//! after `=`. Declare one that is off by default as a plain `bool`, and one that is on by default
//! with `default_value_t = true, action = ArgAction::Set`.

use std::any::TypeId;
use std::collections::VecDeque;

use clap::{Arg, Command};
use planwalk_lang::diag::{Diagnostic, suggest};
use planwalk_lang::system::Environment;

use super::ignored::{self, Form};
use super::unsupported;

#[derive(Debug, Default)]
pub(crate) struct CommandLine {
    /// The command's words, such as `state` and `mv`.
    pub command: Vec<String>,
    pub for_clap: Vec<String>,
    pub wants_help: bool,
    /// No command was named, and no help was asked for.
    pub is_bare: bool,
    /// The first word after the command that is wrong. Those after it are read all the same.
    pub mistake: Option<Diagnostic>,
}

impl CommandLine {
    /// The last value that a flag was given.
    pub(crate) fn value(&self, name: &str) -> Option<&str> {
        let prefix = format!("--{name}=");
        let flags = self.for_clap.iter().take_while(|word| *word != "--");
        flags.filter_map(|word| word.strip_prefix(&prefix)).last()
    }

    /// Whether `-json` or `-input=false` says that nobody is there to answer questions.
    pub(crate) fn is_unattended(&self) -> bool {
        self.value("input") == Some("false") || self.wants_json()
    }

    pub(crate) fn wants_json(&self) -> bool {
        let mut flags = self.for_clap.iter().take_while(|word| *word != "--");
        flags.any(|word| word == "--json")
    }
}

struct Reader<'a> {
    current: &'a Command,
    /// The options that the commands above `current` pass down to it.
    inherited: Vec<&'a Arg>,
    wants_version: bool,
    pending: VecDeque<String>,
    line: CommandLine,
    positionals: Vec<String>,
}

/// `default_command` runs when none is named.
pub(crate) fn read(
    root: &Command,
    typed: Vec<String>,
    environment: &Environment,
    default_command: Option<&str>,
) -> Result<CommandLine, Diagnostic> {
    let mut reader = Reader {
        current: root,
        inherited: Vec::new(),
        wants_version: false,
        pending: typed.into(),
        line: CommandLine::default(),
        positionals: Vec::new(),
    };
    reader.line.for_clap.push(root.get_name().to_owned());
    reader.read_global_flags()?;
    let names_no_command = reader
        .pending
        .front()
        .is_none_or(|word| split_flag(word).is_some());
    reader.line.is_bare = names_no_command && !reader.line.wants_help;
    if let Some(name) = default_command
        && reader.line.is_bare
    {
        reader.pending.push_front(name.to_owned());
    }
    while reader.read_command_word() {}
    if !reader.line.command.is_empty() {
        reader.line.mistake = reader.add_from_environment(environment).err();
    }
    while let Err(mistake) = reader.read_rest() {
        reader.line.mistake.get_or_insert(mistake);
    }
    if reader.wants_version && reader.line.command != ["version"] {
        return Ok(CommandLine {
            command: vec!["version".to_owned()],
            for_clap: vec![root.get_name().to_owned(), "version".to_owned()],
            ..CommandLine::default()
        });
    }
    Ok(reader.line)
}

pub(crate) fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

fn split_flag(word: &str) -> Option<(&str, Option<&str>)> {
    let flag = word.strip_prefix("--").or(word.strip_prefix('-'));
    let flag = flag.filter(|flag| !flag.is_empty())?;
    Some(
        flag.split_once('=')
            .map_or((flag, None), |(name, value)| (name, Some(value))),
    )
}

fn is_help(name: &str) -> bool {
    matches!(name, "h" | "help")
}

impl<'a> Reader<'a> {
    fn flags(&self) -> impl Iterator<Item = &'a Arg> {
        let inherited = self.inherited.iter().copied();
        self.current.get_arguments().chain(inherited)
    }

    fn find_flag(&self, name: &str) -> Option<&'a Arg> {
        self.flags().find(|arg| {
            arg.get_long() == Some(name)
                || arg.get_all_aliases().is_some_and(|all| all.contains(&name))
        })
    }

    fn read_global_flags(&mut self) -> Result<(), Diagnostic> {
        while let Some(word) = self.pending.pop_front() {
            match split_flag(&word) {
                Some(("v" | "version", None)) => self.pending.push_front("version".to_owned()),
                Some((name, _)) if is_help(name) => self.line.wants_help = true,
                None if word == "help" => self.line.wants_help = true,
                Some((name, value)) if self.find_flag(name).is_some() => {
                    self.read_flag(name, value)?
                }
                _ => {
                    self.pending.push_front(word);
                    break;
                }
            }
        }
        Ok(())
    }

    fn read_command_word(&mut self) -> bool {
        let Some(command) = self
            .pending
            .front()
            .and_then(|word| self.current.find_subcommand(word))
        else {
            return false;
        };
        self.pending.pop_front();
        let own = self.current.get_arguments();
        self.inherited.extend(own.filter(|arg| arg.is_global_set()));
        self.current = command;
        self.line.command.push(command.get_name().to_owned());
        self.line.for_clap.push(command.get_name().to_owned());
        true
    }

    /// Later flags win, so the order is `TF_CLI_ARGS_name`, `TF_CLI_ARGS`, then what was typed.
    fn add_from_environment(&mut self, environment: &Environment) -> Result<(), Diagnostic> {
        let specific = format!(
            "TF_CLI_ARGS_{}",
            self.line.command.join("_").replace('-', "_")
        );
        let mut names = vec!["TF_CLI_ARGS", &specific];
        // The plan that `compare` is given was made with these options.
        if self.line.command == ["compare"] {
            names.push("TF_CLI_ARGS_plan");
        }
        for name in names {
            let words = shlex::split(environment.get(name).unwrap_or_default()).ok_or_else(|| {
                Diagnostic::error(format!("Cannot read {name}"))
                    .detail("It is split into words as a shell would, and ends inside quotes or after a backslash.")
            })?;
            for word in words.into_iter().rev() {
                self.pending.push_front(word);
            }
        }
        Ok(())
    }

    fn read_rest(&mut self) -> Result<(), Diagnostic> {
        loop {
            if self.positionals.is_empty() && self.read_command_word() {
                continue;
            }
            let Some(word) = self.pending.pop_front() else {
                break;
            };
            match split_flag(&word) {
                None if word == "--" => self.positionals.extend(self.pending.drain(..)),
                None => self.read_positional(word)?,
                Some((name, _)) if is_help(name) => self.line.wants_help = true,
                // Go stops reading flags at the first other word, so an id may begin with a dash.
                Some((name, _))
                    if !self.positionals.is_empty() && self.find_flag(name).is_none() =>
                {
                    self.positionals.push(word);
                }
                // `-v` may be meant as `-verbose`, and a plan that never ran must not exit with 0.
                Some(("version", None)) => self.wants_version = true,
                Some(("v", None)) if self.line.command == ["version"] => {}
                Some((name, value)) => self.read_flag(name, value)?,
            }
        }
        self.line.wants_help |= self.line.command.is_empty();
        if !self.positionals.is_empty() && !ignored::arguments(&self.line.command) {
            self.line.for_clap.push("--".to_owned());
            self.line.for_clap.append(&mut self.positionals);
        }
        Ok(())
    }

    fn read_positional(&mut self, word: String) -> Result<(), Diagnostic> {
        if !self.current.has_subcommands() || self.current.get_positionals().next().is_some() {
            self.positionals.push(word);
            return Ok(());
        }
        if let Some(refusal) = unsupported::command(&word)
            && self.line.command.is_empty()
        {
            return Err(refusal);
        }
        let names = self.current.get_subcommands().map(Command::get_name);
        let help = match suggest(&word, names) {
            Some(name) => format!("Did you mean `{} {name}`?", self.command_text()),
            None => format!("`{} -help` lists the commands.", self.command_text()),
        };
        Err(Diagnostic::error("Unknown command")
            .detail(format!(
                "{} has no command named {word:?}.",
                self.command_text()
            ))
            .help(help))
    }

    fn read_flag(&mut self, name: &str, value: Option<&str>) -> Result<(), Diagnostic> {
        let Some(arg) = self.find_flag(name) else {
            return self.read_undeclared_flag(name, value);
        };
        let long = format!("--{}", arg.get_long().unwrap_or(name));
        let takes_value = arg.get_action().takes_values();
        if takes_value && arg.get_value_parser().type_id() != TypeId::of::<bool>() {
            let value = self.read_value(name, value)?;
            self.line.for_clap.push(format!("{long}={value}"));
            return Ok(());
        }
        let on = self.read_switch(name, value)?;
        match (takes_value, on) {
            (true, _) => self.line.for_clap.push(format!("{long}={on}")),
            (false, true) => self.line.for_clap.push(long),
            (false, false) => self.line.for_clap.retain(|earlier| *earlier != long),
        }
        Ok(())
    }

    fn read_undeclared_flag(&mut self, name: &str, value: Option<&str>) -> Result<(), Diagnostic> {
        let asks_for_nothing = match ignored::flag(&self.line.command, name) {
            Some(Form::WithValue) => {
                self.read_value(name, value)?;
                true
            }
            // A switch that is both ignored and refused is on by default, and cannot be turned off.
            Some(Form::Switch) => {
                self.read_switch(name, value)? || unsupported::flag(name).is_none()
            }
            None => unsupported::is_switch(name) && !self.read_switch(name, value)?,
        };
        if asks_for_nothing {
            return Ok(());
        }
        Err(self.unknown_flag(name))
    }

    /// The text after `=`, or else the next word.
    fn read_value(&mut self, name: &str, value: Option<&str>) -> Result<String, Diagnostic> {
        value
            .map(str::to_owned)
            .or_else(|| self.pending.pop_front())
            .ok_or_else(|| self.invalid(format!("-{name} needs a value.")))
    }

    fn read_switch(&self, name: &str, value: Option<&str>) -> Result<bool, Diagnostic> {
        value.map_or(Some(true), parse_bool).ok_or_else(|| {
            self.invalid(format!(
                "-{name} takes true or false, not {:?}.",
                value.unwrap_or_default()
            ))
        })
    }

    fn unknown_flag(&self, name: &str) -> Diagnostic {
        if let Some(refusal) = unsupported::flag(name) {
            return refusal;
        }
        let hint = match name {
            "chdir" => Some("Put -chdir=DIR before the command.".to_owned()),
            _ => suggest(name, self.flags().filter_map(Arg::get_long))
                .map(|name| format!("Did you mean -{name}?")),
        };
        self.invalid(format!("`{}` has no option -{name}.", self.command_text()))
            .maybe_help(hint)
    }

    fn invalid(&self, detail: String) -> Diagnostic {
        Diagnostic::error("Invalid option")
            .detail(detail)
            .help(format!(
                "`{} -help` lists the options.",
                self.command_text()
            ))
    }

    fn command_text(&self) -> String {
        super::help::command_text(&self.line.command)
    }
}
