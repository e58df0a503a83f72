use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::Duration;

use super::files::{FileKind, write_atomically};
use super::{Environment, parse_duration, parse_nanoseconds};

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

fn names(dir: &Path) -> Vec<std::ffi::OsString> {
    fs::read_dir(dir)
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect()
}

#[test]
fn a_write_makes_its_directory_and_leaves_only_the_file() {
    for kind in [
        FileKind::State,
        FileKind::Private,
        FileKind::Source,
        FileKind::Cache,
    ] {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("new/file");
        write_atomically(&path, b"the first", kind).unwrap();
        write_atomically(&path, b"second", kind).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"second");
        assert_eq!(names(&dir.path().join("new")), ["file"]);
    }
}

#[test]
fn a_failed_write_leaves_nothing_behind() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("taken");
    fs::create_dir_all(path.join("inside")).unwrap();
    for kind in [
        FileKind::State,
        FileKind::Private,
        FileKind::Source,
        FileKind::Cache,
    ] {
        assert!(write_atomically(&path, b"", kind).is_err());
        assert_eq!(names(dir.path()), ["taken"]);
    }
}

#[test]
fn secrets_are_for_the_owner_alone() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("file");
    for kind in [FileKind::State, FileKind::Private] {
        fs::write(&path, "").unwrap();
        fs::set_permissions(&path, PermissionsExt::from_mode(0o644)).unwrap();
        write_atomically(&path, b"secret", kind).unwrap();
        assert_eq!(mode(&path), 0o600);
    }
}

#[test]
fn a_state_write_removes_the_copy_that_a_crash_left() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join(".state.partial"), "old secret").unwrap();
    write_atomically(&dir.path().join("state"), b"", FileKind::State).unwrap();
    assert_eq!(names(dir.path()), ["state"]);
}

#[test]
fn a_source_file_keeps_its_mode_and_its_link() {
    let dir = tempfile::tempdir().unwrap();
    let real = dir.path().join("real");
    let link = dir.path().join("link");
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink("real", &link).unwrap();
    write_atomically(&link, b"new", FileKind::Source).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&real).unwrap(), b"new");
    assert_eq!(mode(&real), 0o640);
}

#[test]
fn an_environment_resolves_paths_and_variables() {
    let environment = Environment::new(
        "/project",
        [("EMPTY", ""), ("HOME", "/home/a"), ("TF_VAR_a", "secret")],
    );
    assert_eq!(
        environment.in_dir("sub").path("a"),
        Path::new("/project/sub/a")
    );
    assert_eq!(environment.path("/elsewhere"), Path::new("/elsewhere"));
    assert_eq!(environment.get("EMPTY"), None);
    assert_eq!(environment.raw("EMPTY"), Some(""));
    assert_eq!(environment.home(), Some("/home/a".into()));
    assert_eq!(
        Vec::from_iter(environment.with_prefix("TF_VAR_")),
        [("a", "secret")]
    );
    assert!(!format!("{environment:?}").contains("secret"));
}

#[test]
fn a_child_process_gets_the_directory_and_only_these_variables() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("marker"), "").unwrap();
    let mut command = Environment::new(dir.path(), [("GIVEN", "yes")]).command("/bin/sh");
    let output = command
        .args(["-c", "echo * $GIVEN ${HOME-unset}"])
        .output()
        .unwrap();
    assert_eq!(output.stdout, b"marker yes unset\n");
}

#[test]
fn durations_are_read_as_go_reads_them() {
    assert_eq!(parse_duration("1h30m"), Some(Duration::from_secs(5400)));
    assert_eq!(parse_duration("+.5s1.ms"), Some(Duration::from_millis(501)));
    assert_eq!(parse_duration("0"), Some(Duration::ZERO));
    assert_eq!(parse_nanoseconds("-1.5µs"), Some(-1500));
    for text in ["", "1", "s", ".s", "1d", "1.2.3s", "1s ", "-1s", "2562048h"] {
        assert_eq!(parse_duration(text), None, "{text}");
    }
}
