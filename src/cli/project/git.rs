//! What Git knows about a project's files. Nothing depends on it, so a failure is only no answer.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use planwalk_engine::explain::Repository;
use planwalk_lang::config::join_lexically;
use planwalk_lang::system::Environment;

/// As many digits as keep commits apart in the largest repositories.
const COMMIT_DIGITS: usize = 12;

/// The repository around a project.
pub(crate) struct Git<'a>(pub &'a Environment);

/// The commit that is checked out.
pub(crate) fn commit(environment: &Environment) -> Option<String> {
    let output = Git(environment).run(&["rev-parse", "--verify", "HEAD"])?;
    let digits = str::from_utf8(output.get(..COMMIT_DIGITS)?).ok()?;
    Some(digits.to_owned())
}

impl Git<'_> {
    fn root(&self) -> Option<&Path> {
        let mut directories = self.0.dir().ancestors();
        directories.find(|dir| dir.join(".git").exists())
    }

    /// A path as the repository names it, if it is inside.
    fn inside(&self, path: &Path) -> Option<PathBuf> {
        let path = join_lexically(path, ".");
        Some(Path::new(".").join(path.strip_prefix(self.root()?).ok()?))
    }

    /// Outside a repository no process is started, and so on macOS no offer to install Git.
    fn run(&self, arguments: &[impl AsRef<OsStr>]) -> Option<Vec<u8>> {
        let output = (self.0.in_dir(self.root()?).command("git"))
            .args(["--no-optional-locks", "--literal-pathspecs"])
            .args(arguments)
            // A partial clone would otherwise go to the network for what it lacks.
            .env("GIT_NO_LAZY_FETCH", "1")
            .stdin(Stdio::null())
            .output()
            .ok()?;
        output.status.success().then_some(output.stdout)
    }
}

/// A commit may come from a state that anybody wrote, and must not be taken for an option.
fn is_commit(text: &str) -> bool {
    text == "HEAD" || (!text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

impl Repository for Git<'_> {
    fn changed_since(&self, commit: &str, paths: &[PathBuf]) -> BTreeSet<PathBuf> {
        let inside: BTreeSet<_> = paths.iter().filter_map(|path| self.inside(path)).collect();
        let Some(root) = self
            .root()
            .filter(|_| is_commit(commit) && !inside.is_empty())
        else {
            return BTreeSet::new();
        };
        // Unlike `--name-only`, this compares contents, so a file that was only touched is left out.
        let options = [
            "diff",
            "--numstat",
            "-z",
            "--no-renames",
            "--no-ext-diff",
            "--no-textconv",
            commit,
            "--",
        ];
        let mut arguments: Vec<&OsStr> = options.iter().map(OsStr::new).collect();
        let is_outermost =
            |path: &&PathBuf| !path.ancestors().skip(1).any(|it| inside.contains(it));
        arguments.extend(
            inside
                .iter()
                .filter(is_outermost)
                .map(|path| path.as_os_str()),
        );
        let output = self.run(&arguments).unwrap_or_default();
        let lines = output.split(|byte| *byte == 0);
        let names = lines.filter_map(|line| line.splitn(3, |byte| *byte == b'\t').nth(2));
        names
            .map(|name| root.join(OsStr::from_bytes(name)))
            .collect()
    }

    fn read(&self, commit: &str, path: &Path) -> Option<Vec<u8>> {
        let path = self.inside(path).filter(|_| is_commit(commit))?;
        self.run(&["cat-file", "blob", &format!("{commit}:{}", path.to_str()?)])
    }
}
