//! What the tests of several modules share.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use planwalk_lang::system::Environment;
use tempfile::TempDir;

/// A project's directory, which is removed with the test.
pub(crate) struct TestProject(TempDir);

impl TestProject {
    pub(crate) fn new() -> Self {
        TestProject(TempDir::new().unwrap())
    }

    pub(crate) fn dir(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.dir().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    /// The directory is also the home directory. Requests that would leave this machine go to a
    /// proxy that is not there.
    pub(crate) fn environment(&self, variables: &[(&str, &str)]) -> Environment {
        let usual = [
            ("HOME", self.dir().to_str().unwrap()),
            ("PATH", "/usr/bin:/bin"),
            ("HTTP_PROXY", "http://127.0.0.1:9"),
            ("HTTPS_PROXY", "http://127.0.0.1:9"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ];
        Environment::new(self.dir(), usual.iter().chain(variables).copied())
    }
}

#[track_caller]
pub(crate) fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
