//! `scripts/package`, the setup action that installs its archive, and the release's check of its tag.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::{in_project, items, read_yaml, text};
use crate::support::{Output, Sandbox};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn run_package(sandbox: &Sandbox, binary: &Path, out: &str) -> Output {
    let mut command = sandbox.program(in_project("scripts/package"));
    Sandbox::finish(command.arg("--binary").arg(binary).args(["--out", out]))
}

/// Makes a release where the action looks for one of `team/planwalk`, and returns the archive.
/// Its binary only starts the real one, which is slow to compress in a debug build.
fn release(sandbox: &Sandbox) -> PathBuf {
    let real = env!("CARGO_BIN_EXE_planwalk");
    sandbox.write("small", format!("#!/bin/sh\nexec '{real}' \"$@\"\n"));
    let binary = sandbox.path("small");
    fs::set_permissions(&binary, fs::Permissions::from_mode(0o700)).unwrap();
    let out = format!("team/planwalk/releases/download/v{VERSION}");
    let printed = run_package(sandbox, &binary, &out).exits(0).stdout;
    sandbox.path(printed.trim_end())
}

/// Runs the action's step. Returns the folder that it put on `PATH` too, or nothing.
fn set_up(sandbox: &Sandbox, inputs: &[(&str, &str)]) -> (Output, String) {
    let action = read_yaml(".github/actions/setup/action.yml");
    let step = &action["runs"]["steps"][0];
    let is_macos = cfg!(target_os = "macos");
    let is_arm = cfg!(target_arch = "aarch64");
    sandbox.write("added-to-path", "");
    let mut command = sandbox.program("bash");
    command
        .args(["-e", "-c", text(&step["run"])])
        .env("GITHUB_ACTION_PATH", in_project(".github/actions/setup"))
        .env("GITHUB_PATH", sandbox.path("added-to-path"))
        .env(
            "GITHUB_SERVER_URL",
            format!("file://{}", sandbox.dir().display()),
        )
        .env("REPOSITORY", "team/planwalk")
        .env("RUNNER_TEMP", sandbox.outside("home"))
        .env("RUNNER_OS", if is_macos { "macOS" } else { "Linux" })
        .env("RUNNER_ARCH", if is_arm { "ARM64" } else { "X64" });
    for (input, value) in inputs {
        let expression = format!("${{{{ inputs.{input} }}}}");
        let mut variables = step["env"].as_object().unwrap().iter();
        let (name, _) = variables.find(|(_, given)| **given == expression).unwrap();
        command.env(name, value);
    }
    let output = Sandbox::finish(&mut command);
    (output, sandbox.read("added-to-path").trim_end().to_owned())
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_archive_is_the_same_each_time_and_has_the_manual_and_completions() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    let archive = release(&sandbox);
    assert!(fs::read(&archive).unwrap() == fs::read(release(&other)).unwrap());

    let name = archive.file_name().unwrap().to_str().unwrap();
    assert!(name.starts_with(&format!("planwalk-{VERSION}-")), "{name}");
    Sandbox::finish(sandbox.program("tar").arg("-xzf").arg(&archive)).exits(0);
    let share = Path::new(name.strip_suffix(".tar.gz").unwrap()).join("share");
    for (file, words) in [
        ("bash-completion/completions/planwalk", "complete -F"),
        ("doc/planwalk/README.md", "# planwalk"),
        ("fish/vendor_completions.d/planwalk.fish", "complete -c"),
        ("man/man1/planwalk.1", ".TH"),
        ("zsh/site-functions/_planwalk", "#compdef planwalk"),
    ] {
        assert!(sandbox.read(share.join(file)).contains(words), "{file}");
    }
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn only_planwalk_is_packaged() {
    let sandbox = Sandbox::new();
    for (binary, error) in [("missing", "Cannot run"), ("/bin/echo", "is not planwalk")] {
        run_package(&sandbox, Path::new(binary), "out")
            .exits(1)
            .stderr_has(error);
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_action_installs_its_own_version_and_links_it_when_asked() {
    let sandbox = Sandbox::new();
    let archive = release(&sandbox);
    let (output, folder) = set_up(&sandbox, &[]);
    output.exits(0).stdout_has(&format!("planwalk v{VERSION}"));
    assert!(Path::new(&folder).join("planwalk").exists());
    assert!(!Path::new(&folder).join("terraform").exists());

    let checksum = sandbox.read(format!("{}.sha256", archive.display()));
    fs::rename(
        sandbox.path("team/planwalk/releases/download"),
        sandbox.path("mirror"),
    )
    .unwrap();
    let mirror = format!("file://{}/", sandbox.path("mirror").display());
    let inputs = [
        ("version", &*format!("v{VERSION}")),
        ("link-as", "terraform"),
        ("sha256", &checksum[..64]),
        ("releases-url", &mirror),
    ];
    let (output, folder) = set_up(&sandbox, &inputs);
    output.exits(0);
    Sandbox::finish(
        sandbox
            .program(Path::new(&folder).join("terraform"))
            .arg("version"),
    )
    .stdout_has(&format!("planwalk v{VERSION}"));
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_action_installs_nothing_that_it_cannot_verify() {
    let sandbox = Sandbox::new();
    let archive = release(&sandbox);
    let refuses = |inputs: &[(&str, &str)], error: &str| {
        let (output, folder) = set_up(&sandbox, inputs);
        output.exits(1).stderr_has(error);
        assert_eq!(folder, "");
    };
    refuses(&[("version", "latest")], "version must be a release");
    refuses(&[("version", "99.0.0")], "could not be downloaded");
    refuses(&[("link-as", "git")], "link-as must be");
    refuses(&[("sha256", &"0".repeat(64))], "The checksum of");

    let mut bytes = fs::read(&archive).unwrap();
    bytes.push(0);
    fs::write(&archive, bytes).unwrap();
    refuses(&[], "The checksum of");
    let checksum = format!("{}.sha256", archive.display());
    fs::write(&checksum, "").unwrap();
    refuses(&[], "The checksum of");
    fs::remove_file(&checksum).unwrap();
    refuses(&[], "could not be downloaded");
}

#[test]
fn a_release_needs_the_tag_of_the_version() {
    let workflow = read_yaml(".github/workflows/release.yml");
    let step = items(&workflow["jobs"]["check-tag"]["steps"])
        .last()
        .unwrap();
    let sandbox = Sandbox::new();
    for (tag, code) in [(format!("v{VERSION}"), 0), (format!("v{VERSION}.1"), 1)] {
        let mut command = sandbox.program("bash");
        command
            .args(["-e", "-c", text(&step["run"])])
            .current_dir(in_project(""))
            .env("GITHUB_REF_NAME", tag);
        Sandbox::finish(&mut command).exits(code);
    }
}
