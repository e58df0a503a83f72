//! A scratch working directory in which commands run with a cleared environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use super::{Output, Running, process, tools};

/// Long enough for the aws provider on a busy machine; it only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(600);

/// Nothing listens on the discard port, so a stray call to a cloud or registry fails on loopback.
const NOWHERE: &str = "http://127.0.0.1:9";

pub struct Sandbox {
    root: PathBuf,
    environment: BTreeMap<OsString, OsString>,
    mirrors: Vec<PathBuf>,
    _scratch: TempDir,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    /// An empty working directory, with a home directory of its own beside it.
    pub fn new() -> Self {
        process::reset_signals_of_children();
        let scratch = tempfile::Builder::new().prefix("pw").tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let mut sandbox = Self {
            root,
            environment: BTreeMap::new(),
            mirrors: Vec::new(),
            _scratch: scratch,
        };
        for folder in ["work", "home"] {
            fs::create_dir(sandbox.outside(folder)).unwrap();
        }
        let home = sandbox.outside("home");
        sandbox
            .env("HOME", home)
            .env("PATH", std::env::var_os("PATH").unwrap_or_default());
        for (name, value) in [
            ("LANG", "C.UTF-8"),
            ("CHECKPOINT_DISABLE", "1"),
            ("HTTP_PROXY", NOWHERE),
            ("HTTPS_PROXY", NOWHERE),
            ("NO_PROXY", "127.0.0.1,localhost"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_ENDPOINT_URL", NOWHERE),
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_REGION", "eu-west-1"),
            ("AWS_MAX_ATTEMPTS", "2"),
        ] {
            sandbox.env(name, value);
        }
        sandbox
    }

    /// A sandbox that holds one file, `main.tf`.
    pub fn with_config(config: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("main.tf", config);
        sandbox
    }

    /// Sets a variable for every later command.
    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.environment.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn unset_env(&mut self, name: &str) {
        self.environment.remove(OsStr::new(name));
    }

    /// All the variables that commands get, for those that start the binary in another way.
    pub fn environment(&self) -> &BTreeMap<OsString, OsString> {
        &self.environment
    }

    /// Lets `init` install providers from this directory, and no longer from any registry.
    pub fn add_mirror(&mut self, mirror: PathBuf) -> &mut Self {
        self.mirrors.push(mirror);
        let block = |path: &PathBuf| format!("  filesystem_mirror {{\n    path = {path:?}\n  }}\n");
        let blocks: String = self.mirrors.iter().map(block).collect();
        let file = self.outside("cli.tfrc");
        fs::write(&file, format!("provider_installation {{\n{blocks}}}\n")).unwrap();
        self.env("TF_CLI_CONFIG_FILE", file)
    }

    /// Lets `init` install the real providers. Their hashes and schemas are cached across tests.
    pub fn use_real_providers(&mut self) -> &mut Self {
        self.env(
            "XDG_CACHE_HOME",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"),
        );
        self.add_mirror(tools::provider_mirror())
    }

    /// Links a program, under this name, into a folder that comes first on `PATH`.
    pub fn put_on_path(&mut self, name: &str, program: impl AsRef<Path>) -> PathBuf {
        let folder = self.outside("path");
        if !folder.exists() {
            fs::create_dir(&folder).unwrap();
            let rest = std::env::split_paths(&self.environment[OsStr::new("PATH")]);
            let path = std::env::join_paths(std::iter::once(folder.clone()).chain(rest)).unwrap();
            self.env("PATH", path);
        }
        let link = folder.join(name);
        std::os::unix::fs::symlink(program, &link).unwrap();
        link
    }

    /// The working directory.
    pub fn dir(&self) -> PathBuf {
        self.outside("work")
    }

    /// A path in the working directory.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.dir().join(name)
    }

    /// A path beside the working directory, such as `home`.
    pub fn outside(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        let path = self.path(name);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Copies a folder of the project, such as `examples/demo`, without what a run left in it.
    pub fn copy_from(&self, folder: &str) -> &Self {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        let is_input = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            !name.starts_with(".terraform") && !name.contains(".tfstate")
        };
        for entry in walkdir::WalkDir::new(&source)
            .into_iter()
            .filter_entry(is_input)
        {
            let entry = entry.unwrap();
            if entry.file_type().is_file() {
                self.write(
                    entry.path().strip_prefix(&source).unwrap(),
                    fs::read(entry.path()).unwrap(),
                );
            }
        }
        self
    }

    /// Any program, set up to run in the sandbox.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.dir())
            .env_clear()
            .envs(&self.environment)
            .stdin(Stdio::null());
        command
    }

    /// planwalk, not yet started. The arguments are split as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_planwalk"));
        command.args(split(arguments));
        command
    }

    /// planwalk under another name, as when it is started through a link.
    pub fn command_named(&self, name: &str, arguments: &str) -> Command {
        let mut command = self.command(arguments);
        command.arg0(name);
        command
    }

    /// Runs planwalk to its end.
    pub fn run(&self, arguments: &str) -> Output {
        Self::finish(&mut self.command(arguments))
    }

    pub fn run_with_input(&self, arguments: &str, input: &str) -> Output {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_bytes()).unwrap();
        file.rewind().unwrap();
        Self::finish(self.command(arguments).stdin(file))
    }

    /// Runs planwalk and asserts that it succeeds.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Output {
        self.run(arguments).exits(0)
    }

    /// Runs planwalk and asserts that it exits with 1.
    #[track_caller]
    pub fn fails(&self, arguments: &str) -> Output {
        self.run(arguments).exits(1)
    }

    /// Runs the real Terraform, an optional tool.
    pub fn terraform(&self, arguments: &str) -> Output {
        Self::finish(
            self.program(tools::require("terraform"))
                .args(split(arguments)),
        )
    }

    /// Saves a plan as `tfplan` and returns its JSON form.
    #[track_caller]
    pub fn plan_json(&self, arguments: &str) -> Value {
        self.ok(&format!("plan -input=false -out=tfplan {arguments}"));
        self.ok("show -json tfplan").json()
    }

    /// The state as `state pull` gives it; null if there is none.
    #[track_caller]
    pub fn state(&self) -> Value {
        let output = self.ok("state pull");
        if output.stdout.trim().is_empty() {
            Value::Null
        } else {
            output.json()
        }
    }

    /// Runs a command to its end. Output goes to files, so a process left behind cannot hold us up.
    pub fn finish(command: &mut Command) -> Output {
        let streams = [(); 2].map(|()| tempfile::tempfile().unwrap());
        command
            .stdout(streams[0].try_clone().unwrap())
            .stderr(streams[1].try_clone().unwrap());
        let mut child = Running::start(command);
        let deadline = Instant::now() + PATIENCE;
        let status = loop {
            match child.try_wait().unwrap() {
                Some(status) => break status,
                None if Instant::now() > deadline => child.kill(),
                None => {}
            }
            std::thread::sleep(Duration::from_millis(5));
        };
        let [stdout, stderr] = streams.map(|mut file| {
            let mut bytes = Vec::new();
            file.rewind().unwrap();
            file.read_to_end(&mut bytes).unwrap();
            String::from_utf8_lossy(&bytes).into_owned()
        });
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let command = words
            .map(OsStr::to_string_lossy)
            .collect::<Vec<_>>()
            .join(" ");
        Output {
            command,
            code: status.code(),
            stdout,
            stderr,
        }
    }
}

fn split(arguments: &str) -> Vec<String> {
    shlex::split(arguments).expect("balanced quotes")
}

/// Waits for something that another process is about to do.
#[track_caller]
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !done() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
