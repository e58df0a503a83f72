//! What Git knows about a project's files. Nothing depends on it, so a failure is only no answer.

use std::ffi::OsStr;
use std::process::Stdio;

use planwalk_lang::system::Environment;

/// As many digits as keep commits apart in the largest repositories.
const COMMIT_DIGITS: usize = 12;

/// The commit that is checked out.
pub(crate) fn commit(environment: &Environment) -> Option<String> {
    let output = run(environment, ["rev-parse", "--verify", "HEAD"])?;
    Some(
        str::from_utf8(output.get(..COMMIT_DIGITS)?)
            .ok()?
            .to_owned(),
    )
}

fn run(
    environment: &Environment,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Option<Vec<u8>> {
    // Outside a repository no process is started, and on macOS no offer to install Git.
    let mut directories = environment.dir().ancestors();
    directories.find(|dir| dir.join(".git").exists())?;
    let output = environment
        .command("git")
        .args(["--no-optional-locks", "--literal-pathspecs"])
        .args(arguments)
        // A partial clone would otherwise go to the network for what it lacks.
        .env("GIT_NO_LAZY_FETCH", "1")
        .stdin(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then_some(output.stdout)
}
