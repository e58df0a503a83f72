//! The journal and the state write, cut short at any byte.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use planwalk_lang::addr::{self, DeposedKey, Provider, ProviderConfig, ResourceInstance};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::journal::Journal;
use planwalk_lang::state::{Json, Object, Operation, Recorder, State, decode, encode};
use planwalk_lang::system::Environment;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::backend::{LocalFile, LockRequest, Mode, SessionOptions, StateSession};
use crate::test_support::wait_until;

const STATE: &str = "terraform.tfstate";
const JOURNAL: &str = ".terraform.tfstate.journal";
const NEVER: Duration = Duration::from_secs(3600);
const LOCKED: Mode = Mode::Write(Some(LockRequest {
    run: None,
    operation: "test",
    // A process that another test is starting holds our descriptors for a moment.
    timeout: Duration::from_secs(60),
    keep_waiting: &|_| true,
}));

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Folder(tempfile::tempdir().unwrap());
        for (name, bytes) in files {
            fs::write(folder.path(name), bytes).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_default()
    }

    fn try_open(
        &self,
        mode: Mode,
        snapshot_interval: Duration,
    ) -> Result<StateSession, Diagnostic> {
        let environment = Environment::empty(self.0.path());
        let options = SessionOptions {
            environment: &environment,
            mode,
            workspace: "default",
            data_dir: Path::new("unused"),
            snapshot_interval,
            stores_journal: true,
        };
        StateSession::open(
            Box::new(LocalFile::new(&environment, STATE.into())),
            &options,
        )
    }

    fn open(&self, mode: Mode) -> StateSession {
        self.try_open(mode, NEVER).unwrap()
    }

    /// What a crash at this moment would leave.
    fn crash(&self) -> Folder {
        Folder::with(&[(STATE, &self.read(STATE)), (JOURNAL, &self.read(JOURNAL))])
    }
}

/// A state of `terraform_data` resources, each with its name as its id.
fn stored(serial: u64, names: &[&str]) -> Vec<u8> {
    let mut state = State {
        lineage: "one".to_owned(),
        serial,
        ..State::default()
    };
    for name in names {
        state.set_object(&instance(name).current(), &provider(), object(name));
    }
    encode(&state)
}

fn instance(name: &str) -> ResourceInstance {
    format!("terraform_data.{name}").parse().unwrap()
}

fn provider() -> ProviderConfig {
    ProviderConfig::default_for(Provider::builtin())
}

fn object(id: impl std::fmt::Display) -> Option<Arc<Object>> {
    Some(Arc::new(Object::new(Json::new(format!(
        r#"{{"id":"{id}"}}"#
    )))))
}

fn create(session: &StateSession, name: &str) {
    session
        .intent(&instance(name).current(), Operation::Create)
        .unwrap();
    session.record(&instance(name).current(), &provider(), object(name));
    session.sync().unwrap();
}

fn begun(folder: &Folder, snapshot_interval: Duration) -> StateSession {
    let session = folder.try_open(LOCKED, snapshot_interval).unwrap();
    session.begin(&session.state()).unwrap();
    session
}

fn names(state: &State) -> Vec<String> {
    state
        .resources
        .keys()
        .map(|resource| resource.local.name.to_string())
        .collect()
}

#[test]
fn a_journal_cut_at_any_byte_gives_all_that_was_synced_before() {
    let mut random = StdRng::seed_from_u64(7);
    let base = stored(3, &["a", "b"]);
    let folder = Folder::with(&[(STATE, &base)]);
    let session = folder.open(LOCKED);
    let mut model = State::clone(&session.state());
    // After each entry: the journal's length, the state, and the object in doubt.
    let mut history: Vec<(usize, State, Option<addr::Object>)> = vec![(0, model.clone(), None)];
    let mut note = |model: &State, doubt: Option<&addr::Object>| {
        session.sync().unwrap();
        history.push((folder.read(JOURNAL).len(), model.clone(), doubt.cloned()));
    };

    let moved = model.remove_instance(&instance("b")).unwrap();
    model.set_instance(&instance("c"), &provider(), moved);
    session.begin(&model).unwrap();
    note(&model, None);
    for step in 0..16 {
        let address = instance(["a", "b", "c"][random.random_range(0..3)]);
        let key = DeposedKey(format!("{:08x}", random.random_range(0..2)).into());
        let (target, operation, result) = match random.random_range(0..6) {
            0 => {
                model.depose(&address, &key);
                session.depose(&address, &key);
                note(&model, None);
                continue;
            }
            1 | 2 => (address.deposed(key), Operation::Delete, None),
            3 => (address.current(), Operation::Delete, None),
            _ => (address.current(), Operation::Update, object(step)),
        };
        session.intent(&target, operation).unwrap();
        note(&model, Some(&target));
        model.set_object(&target, &provider(), result.clone());
        session.record(&target, &provider(), result);
        note(&model, None);
    }

    let journal = folder.read(JOURNAL);
    let crashed = Folder::with(&[(STATE, &base)]);
    for cut in 0..=journal.len() {
        let (_, expected, doubt) = history.iter().rfind(|(length, ..)| *length <= cut).unwrap();
        // Power loss may also leave blocks that were allotted but never written.
        let padding = vec![0; random.random_range(0..2) * 64];
        fs::write(crashed.path(JOURNAL), [&journal[..cut], &padding].concat()).unwrap();
        let recovered = crashed.open(Mode::Read);
        assert!(recovered.state().same_objects(expected), "cut at {cut}");
        let warnings = recovered.warnings().to_string();
        // An object that the state does not have cannot be updated or deleted.
        let doubt = doubt.as_ref().filter(|it| expected.object(it).is_some());
        assert_eq!(
            warnings.contains("in doubt"),
            doubt.is_some(),
            "cut at {cut}: {warnings}"
        );
        assert!(
            doubt
                .iter()
                .all(|address| warnings.contains(&address.to_string()))
        );
        if random.random_ratio(1, 100) {
            let copy = crashed.crash();
            copy.open(LOCKED).close().unwrap();
            assert!(
                decode(&copy.read(STATE)).unwrap().same_objects(expected),
                "cut at {cut}"
            );
        }
    }
}

#[test]
fn a_state_rewrite_cut_at_any_byte_gives_the_new_state() {
    let mut random = StdRng::seed_from_u64(7);
    let (short, long) = (stored(1, &["a"]), stored(2, &["b", "c"]));
    for (old, new) in [(&short, &long), (&long, &short)] {
        let folder = Folder::with(&[]);
        for cut in 1..=new.len() {
            let mut torn = old.clone();
            torn.resize(old.len().max(new.len()), b' ');
            torn[..cut].copy_from_slice(&new[..cut]);
            torn[0] = b'!';
            fs::write(folder.path(STATE), torn).unwrap();
            fs::write(folder.path(".terraform.tfstate.next"), new).unwrap();
            assert_eq!(
                &encode(&folder.open(Mode::Read).state()),
                new,
                "cut at {cut}"
            );
            if random.random_ratio(1, 50) {
                folder.open(LOCKED).close().unwrap();
                assert_eq!(&folder.read(STATE), new, "cut at {cut}");
            }
        }
    }
}

#[test]
fn a_leftover_copy_never_overrides_a_whole_state() {
    let theirs = stored(2, &["theirs"]);
    let folder = Folder::with(&[
        (STATE, &theirs),
        (".terraform.tfstate.next", &stored(2, &["ours"])),
    ]);
    assert_eq!(names(&folder.open(LOCKED).state()), ["theirs"]);
    assert_eq!(folder.read(STATE), theirs);
}

#[test]
fn the_journal_continues_from_a_snapshot_of_ours_but_not_from_anothers() {
    let folder = Folder::with(&[(STATE, &stored(3, &["a"]))]);
    let session = begun(&folder, Duration::ZERO);
    create(&session, "b");
    wait_until("a snapshot is stored", || {
        session
            .save_status()
            .is_some_and(|status| status.last_snapshot.is_some())
    });
    let snapshot = folder.read(STATE);
    assert_eq!(names(&decode(&snapshot).unwrap()), ["a", "b"]);
    create(&session, "c");
    let journal = folder.read(JOURNAL);

    let ours = Folder::with(&[(STATE, &snapshot), (JOURNAL, &journal)])
        .open(Mode::Read)
        .state();
    assert_eq!(names(&ours), ["a", "b", "c"]);

    // Another tool has used the serial that our snapshot announced.
    let theirs = stored(4, &["a", "z"]);
    let crashed = Folder::with(&[(STATE, &theirs), (JOURNAL, &journal)]);
    let warnings = crashed.open(LOCKED).warnings().to_string();
    assert!(
        warnings.contains("does not belong") && warnings.contains("terraform_data.c"),
        "{warnings}"
    );
    assert_eq!(names(&decode(&crashed.read(STATE)).unwrap()), ["a", "z"]);
    let files = fs::read_dir(crashed.path(""))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let kept: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|end| end == "kept"))
        .collect();
    assert_eq!(fs::read(&kept[0]).unwrap(), journal);
    // What only the journal knew stays in doubt.
    let warnings = crashed.open(LOCKED).warnings().to_string();
    assert!(!warnings.contains("does not belong"), "{warnings}");
    assert!(
        warnings.contains("The creation of terraform_data.c is in doubt"),
        "{warnings}"
    );
}

#[test]
fn a_doubt_is_repeated_until_it_is_settled() {
    let folder = Folder::with(&[]);
    let session = begun(&folder, NEVER);
    create(&session, "done");
    for name in ["adopted", "applied_again"] {
        session
            .intent(&instance(name).current(), Operation::Create)
            .unwrap();
    }
    session.abandon().unwrap();
    assert_eq!(names(&decode(&folder.read(STATE)).unwrap()), ["done"]);
    assert_eq!(folder.open(LOCKED).warnings().len(), 2);

    let session = folder.open(LOCKED);
    let mut state = State::clone(&session.state());
    state.set_object(&instance("adopted").current(), &provider(), object("found"));
    session.persist(&state).unwrap();
    session.close().unwrap();
    let warnings = folder.open(Mode::Read).warnings();
    assert_eq!(warnings.len(), 1);
    assert!(
        warnings[0]
            .help
            .as_ref()
            .unwrap()
            .contains("planwalk import terraform_data.applied_again ID")
    );

    begun(&folder, NEVER).finish(&state).unwrap();
    assert_eq!(folder.open(Mode::Read).warnings().len(), 1);

    let session = begun(&folder, NEVER);
    create(&session, "applied_again");
    session.close().unwrap();
    assert!(folder.open(Mode::Read).warnings().is_empty());
    assert!(!folder.path(JOURNAL).exists());
    assert!(
        !String::from_utf8(folder.read(STATE))
            .unwrap()
            .contains("planwalk")
    );
}

#[test]
fn many_threads_lose_nothing_and_a_running_apply_is_left_alone() {
    let folder = Folder::with(&[]);
    let session = begun(&folder, NEVER);
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let session = &session;
            scope.spawn(move || {
                for step in 0..20 {
                    create(session, &format!("t{thread}_{step}"));
                }
            });
        }
    });
    assert_eq!(folder.crash().open(Mode::Read).state().resources.len(), 160);
    assert!(folder.open(Mode::Read).warnings().is_empty());
    let refusal = folder.try_open(Mode::Write(None), NEVER).err().unwrap();
    assert_eq!(refusal.summary, "Another apply is running on this state");
}

#[test]
fn the_serial_rises_only_with_a_change() {
    let before = stored(3, &["a"]);
    let folder = Folder::with(&[(STATE, &before)]);
    let session = begun(&folder, NEVER);
    let mut state = State::clone(&session.state());
    session.finish(&state).unwrap();
    assert_eq!(folder.read(STATE), before);
    state.remove_instance(&instance("a"));
    session.persist(&state).unwrap();
    assert_eq!(
        (session.state().serial, session.state().lineage.as_str()),
        (4, "one")
    );
    assert_eq!(folder.read("terraform.tfstate.backup"), before);
}

const VERSION_1: &[u8] =
    include_bytes!("../../../../tests/integration/state/samples/version-1.journal");

#[test]
fn a_version_1_journal_is_replayed() {
    let session =
        Folder::with(&[(STATE, &stored(3, &["a"])), (JOURNAL, VERSION_1)]).open(Mode::Read);
    let state = session.state();
    assert_eq!(names(&state), ["b", "moved"]);
    assert_eq!(state.instance(&instance("moved")).unwrap().deposed.len(), 1);
    assert!(
        session
            .warnings()
            .to_string()
            .contains("The creation of terraform_data.moved is in doubt")
    );
}

#[test]
fn damage_in_the_middle_is_reported_and_a_later_version_is_refused() {
    let damaged = String::from_utf8_lossy(VERSION_1).replacen("intent", "intend", 1);
    let folder = Folder::with(&[(STATE, &stored(3, &["a"])), (JOURNAL, damaged.as_bytes())]);
    assert!(
        folder
            .open(LOCKED)
            .warnings()
            .to_string()
            .contains("damaged in the middle")
    );

    let header = r#"{"planwalk_journal":3}"#;
    let later = format!("{:08x} {header}\n", crc32fast::hash(header.as_bytes()));
    let folder = Folder::with(&[(JOURNAL, later.as_bytes())]);
    assert!(
        folder
            .try_open(LOCKED, NEVER)
            .err()
            .unwrap()
            .summary
            .contains("another format version")
    );
    assert_eq!(folder.read(JOURNAL), later.as_bytes());
}

#[test]
fn a_version_2_journal_is_replayed_with_the_parts_that_continue_it() {
    let samples =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/integration/state/samples");
    let part = fs::read(samples.join("version-2.journal-part")).unwrap();
    let mut journal = Journal::read(&fs::read(samples.join("version-2.journal")).unwrap()).unwrap();
    assert!(journal.read_part(&part).unwrap());
    assert!(!journal.read_part(&part).unwrap());

    let base = decode(&stored(3, &["a"])).unwrap();
    let mut state = base.clone();
    assert!(journal.replay(Some(&base), &mut state).is_recovered);
    assert_eq!(names(&state), ["a", "b"]);
    let doubts = state.doubts.iter().map(|doubt| doubt.address.to_string());
    assert_eq!(
        Vec::from_iter(doubts),
        ["terraform_data.a", "terraform_data.earlier"]
    );
}

#[test]
fn a_journal_with_other_line_endings_is_replayed_or_reported() {
    let open = |ending| {
        let journal = String::from_utf8_lossy(VERSION_1).replace('\n', ending);
        Folder::with(&[(STATE, &stored(3, &["a"])), (JOURNAL, journal.as_bytes())]).open(Mode::Read)
    };
    for ending in ["\r\n", " \n"] {
        assert_eq!(names(&open(ending).state()), ["b", "moved"]);
    }
    assert!(open("\r").warnings().to_string().contains("damaged"));
}

#[test]
fn a_journal_cannot_put_an_ephemeral_resource_in_the_state() {
    let line = |json: &str| format!("{:08x} {json}\n", crc32fast::hash(json.as_bytes()));
    let journal = line(r#"{"planwalk_journal":2}"#)
        + &line(r#"{"intent":{"address":"ephemeral.a.b","operation":"create"}}"#);
    let error = Journal::read(journal.as_bytes()).err().unwrap();
    assert!(error.detail.contains("cannot be in a state"), "{error}");
}
