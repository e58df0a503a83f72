//! The schema cache.

use std::fs;
use std::path::PathBuf;

use super::{object, project};
use crate::support::{Fake, Sandbox};

fn schema_calls(fake: &Fake) -> usize {
    fake.calls()
        .iter()
        .filter(|call| *call == "schema provider")
        .count()
}

fn cached_file(sandbox: &Sandbox) -> PathBuf {
    let files = walkdir::WalkDir::new(sandbox.outside("home"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    files
        .into_iter()
        .find(|file| file.parent().unwrap().ends_with("schemas-v1"))
        .unwrap()
}

#[test]
fn init_warms_the_cache_and_damage_is_repaired() {
    let (sandbox, fake) = project(6, &object(""));
    sandbox.ok("plan");
    assert_eq!(schema_calls(&fake), 1);

    let file = cached_file(&sandbox);
    let whole = fs::read(&file).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&[], &whole[..whole.len() / 2], &flipped] {
        fs::write(&file, damaged).unwrap();
        sandbox.ok("plan");
        assert_eq!(fs::read(&file).unwrap(), whole);
    }
    assert_eq!(schema_calls(&fake), 4);
}

#[test]
fn runs_may_fill_the_cache_at_the_same_time() {
    let (sandbox, _fake) = project(5, &object(""));
    let file = cached_file(&sandbox);
    fs::remove_file(&file).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| sandbox.ok("validate"));
        }
    });
    assert_eq!(file.parent().unwrap().read_dir().unwrap().count(), 1);
}

#[test]
fn a_cache_that_cannot_be_written_is_done_without() {
    let (mut sandbox, _fake) = project(6, &object(""));
    let not_a_folder = sandbox.path("main.tf");
    sandbox.env("XDG_CACHE_HOME", not_a_folder).ok("plan");
}
