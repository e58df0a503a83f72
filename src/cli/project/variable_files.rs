//! Comparing a run's variables files with those of the last apply.

use std::fs;
use std::path::Path;

use planwalk_lang::config::{self, InputArgument};
use planwalk_lang::state::State;

use super::{Access, Project};
use crate::cli::flags::{StateFlags, VariableFlags};

/// Where systems and CI runners keep the files of one run.
const TEMPORARY_DIRECTORIES: [&str; 5] = ["/tmp", "/var/tmp", "/var/folders", "/dev", "/proc"];
const TEMPORARY_VARIABLES: [&str; 3] = ["TMPDIR", "RUNNER_TEMP", "AGENT_TEMPDIRECTORY"];

impl Project {
    /// The files that are read without being named. Loading them reports a failure to list them.
    pub(crate) fn automatic_variable_files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.environment.dir()).into_iter().flatten();
        config::automatic_files(entries.flatten().map(|entry| entry.path()))
    }

    /// The `-var-file`s of the last apply, if the state knows them and `files` are other ones.
    pub(crate) fn other_last_files(&self, files: &[String], state: &State) -> Option<Vec<String>> {
        let last = state.record.as_ref()?.variable_files.as_ref()?;
        // Naming a file that is read anyway is no sign of another environment.
        let automatic = self.automatic_variable_files();
        let [then, now] = [&last[..], files].map(|files| {
            let named = files.iter().filter(|file| !automatic.contains(file));
            named.collect::<Vec<_>>()
        });
        let is_same = then.len() == now.len()
            && (then.iter().zip(now)).all(|(then, now)| self.stands_for(now, then));
        (!is_same).then(|| last.clone())
    }

    /// Whether `now` takes the place of the file `then`. A pipeline may give its file a new name on
    /// each run, and a warning that always comes is soon ignored.
    fn stands_for(&self, now: &str, then: &str) -> bool {
        let real = |file: &str| self.path(file).canonicalize().ok();
        let (now_path, then_path) = (Path::new(now), Path::new(then));
        if now == then || (self.is_temporary(now_path) && self.is_temporary(then_path)) {
            return true;
        }
        if let Some(then) = real(then) {
            return real(now) == Some(then);
        }
        let [then_ending, now_ending] = [then_path, now_path].map(|it| it.iter().rev().take(2));
        // An absolute path that is gone is most likely one of another machine.
        let is_elsewhere = then_ending.eq(now_ending) || self.is_temporary(now_path);
        (then_path.is_absolute() && is_elsewhere) || without_serials(then) == without_serials(now)
    }

    /// A checkout may be in a temporary directory too, and its own files are not temporary.
    fn is_temporary(&self, file: &Path) -> bool {
        let variables = TEMPORARY_VARIABLES.iter();
        let named = variables.filter_map(|name| self.environment.get(name));
        named.chain(TEMPORARY_DIRECTORIES).any(|directory| {
            let entry =
                |path: &Path| Some(path.strip_prefix(directory).ok()?.iter().next()?.to_owned());
            entry(file).is_some_and(|file| Some(file) != entry(self.environment.dir()))
        })
    }

    /// `flags` with those files of the last apply that are still there, or `None` if that adds
    /// none. It takes no lock, and leaves a state that cannot be read for the run itself to report.
    pub(crate) fn with_last_files(
        &self,
        flags: &VariableFlags,
        state: &StateFlags,
    ) -> Option<VariableFlags> {
        // A pipe gives its content only once.
        if (state.state.as_ref()).is_some_and(|path| !self.path(path).is_file()) {
            return None;
        }
        let source = StateFlags::file(state.state.clone());
        let session = self
            .open_state(&source, Access::Read, None, &|_| true)
            .ok()?;
        let mut last = session.state().record.as_ref()?.variable_files.clone()?;
        last.retain(|file| self.path(file).is_file());
        let given = self.variable_files(flags);
        if last.iter().all(|file| given.contains(file)) {
            return None;
        }
        // The files keep their order, and what else was given still wins over them.
        let mut arguments: Vec<_> = (last.iter())
            .map(|file| InputArgument::File(file.into()))
            .collect();
        for argument in &flags.arguments {
            match argument {
                InputArgument::File(path) if last.contains(&self.environment.relative(path)) => {}
                _ => arguments.push(argument.clone()),
            }
        }
        Some(VariableFlags { arguments })
    }
}

/// The path with each build number, time or hash blanked. `prod1` and `eu-west-2` have none.
fn without_serials(path: &str) -> String {
    let mut kept = String::new();
    for part in path.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = part.trim_end_matches(|c: char| !c.is_alphanumeric());
        let is_hash = word.len() >= 6 && word.chars().all(|c| c.is_ascii_hexdigit());
        let name = word.trim_end_matches(|c: char| c.is_ascii_digit());
        if is_hash {
            kept.push('*');
        } else if word.len() - name.len() >= 3 {
            kept += &format!("{name}*");
        } else {
            kept += word;
        }
        kept += &part[word.len()..];
    }
    kept
}
