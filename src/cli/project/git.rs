//! What Git knows about a project's files. But for `-changed-since`, nothing depends on it, so a
//! failure is only no answer.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use planwalk_engine::explain::Repository;
use planwalk_lang::config::join_lexically;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::Environment;
use planwalk_lang::system::files::real_path;
use planwalk_remote::install::LockFile;

/// As many digits as keep commits apart in the largest repositories.
const COMMIT_DIGITS: usize = 12;

/// Unlike `--name-only`, this compares contents, so a file that was only touched is left out.
const DIFF: [&str; 6] = [
    "diff",
    "--numstat",
    "-z",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
];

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
        self.try_run(arguments).ok()
    }

    /// The error is what Git said, or why it did not run.
    fn try_run(&self, arguments: &[impl AsRef<OsStr>]) -> Result<Vec<u8>, String> {
        let root = self
            .root()
            .ok_or("This directory is not in a Git repository.")?;
        let output = (self.0.in_dir(root).command("git"))
            .args(["--no-optional-locks", "--literal-pathspecs"])
            .args(arguments)
            // A partial clone would otherwise go to the network for what it lacks.
            .env("GIT_NO_LAZY_FETCH", "1")
            .stdin(Stdio::null())
            .output()
            .map_err(|error| format!("git cannot be run: {error}."))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(String::from_utf8_lossy(&output.stderr).trim().to_owned())
    }

    /// The files that differ from a commit, whether the change is committed, staged or neither,
    /// and the new files that are neither ignored nor lock files.
    pub(crate) fn files_changed_since(
        &self,
        reference: &str,
    ) -> Result<BTreeSet<PathBuf>, Diagnostic> {
        let failed =
            |why: String| Diagnostic::error("Cannot tell which files have changed").detail(why);
        let wanted = format!("{reference}^{{commit}}");
        let commit = self
            .try_run(&[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &wanted,
            ])
            .map_err(|why| {
                if !why.is_empty() {
                    return failed(why);
                }
                failed(format!("The repository has no commit {reference:?}."))
                    .help("A shallow clone may have to fetch it first.")
            })?;
        let commit = String::from_utf8_lossy(&commit);
        let differing = self
            .try_run(&[&DIFF[..], &[commit.trim(), "--"]].concat())
            .map_err(failed)?;
        let new = self
            .try_run(&["ls-files", "-z", "--others", "--exclude-standard"])
            .map_err(failed)?;
        let root = real_path(self.root().unwrap_or(self.0.dir()));
        // Where lock files are not committed, `init` has just written one in every root.
        let is_edit = |name: &&[u8]| !name.is_empty() && !name.ends_with(LockFile::NAME.as_bytes());
        let names = names_in_diff(&differing).chain(new.split(|byte| *byte == 0).filter(is_edit));
        Ok(names
            .map(|name| root.join(OsStr::from_bytes(name)))
            .collect())
    }
}

fn names_in_diff(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = output.split(|byte| *byte == 0);
    lines.filter_map(|line| line.splitn(3, |byte| *byte == b'\t').nth(2))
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
        let options = [&DIFF[..], &[commit, "--"]].concat();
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
        names_in_diff(&output)
            .map(|name| root.join(OsStr::from_bytes(name)))
            .collect()
    }

    fn read(&self, commit: &str, path: &Path) -> Option<Vec<u8>> {
        let path = self.inside(path).filter(|_| is_commit(commit))?;
        self.run(&["cat-file", "blob", &format!("{commit}:{}", path.to_str()?)])
    }
}
