//! The lock record that Terraform, OpenTofu and planwalk share, and waiting for a lock.

use std::fmt;
use std::time::{Duration, Instant};

use chrono::{DateTime, SecondsFormat, Utc};
use planwalk_lang::diag::{Code, Diagnostic};
use planwalk_lang::state::TERRAFORM_VERSION;
use serde::{Deserialize, Serialize};

use super::{LockStatus, Result, Store};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct LockInfo {
    #[serde(rename = "ID")]
    pub id: String,
    pub operation: String,
    pub info: String,
    pub who: String,
    pub version: String,
    pub created: String,
    pub path: String,
}

/// In `LockInfo::info`, it comes before the id of a run that locks many states.
const RUN_PREFIX: &str = ", estate run ";

/// This user and machine, as a lock and the list of applies name them.
pub fn who() -> String {
    format!(
        "{}@{}",
        whoami::username().unwrap_or_default(),
        whoami::hostname().unwrap_or_default()
    )
}

impl LockInfo {
    pub(crate) fn new(operation: &str) -> Self {
        LockInfo {
            id: uuid::Uuid::new_v4().to_string(),
            operation: operation.to_owned(),
            info: concat!("planwalk ", env!("CARGO_PKG_VERSION")).to_owned(),
            who: who(),
            version: TERRAFORM_VERSION.to_owned(),
            created: Utc::now().to_rfc3339_opts(SecondsFormat::Nanos, true),
            path: String::new(),
        }
    }

    /// Whether this is the same lock, or another that the same run took.
    pub fn is_of_same_run(&self, other: &Self) -> bool {
        self.id == other.id || (self.info.contains(RUN_PREFIX) && self.info == other.info)
    }

    /// What the lock was taken for, such as `apply`.
    pub fn purpose(&self) -> String {
        self.operation
            .trim_start_matches("OperationType")
            .to_lowercase()
    }

    /// The record as a store keeps it, naming the locked `path` in that store's terms.
    pub(super) fn to_json(&self, path: &str) -> String {
        serde_json::to_string(&LockInfo {
            path: path.to_owned(),
            ..self.clone()
        })
        .expect("a lock record is plain data")
    }

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice::<Self>(bytes)
            .ok()
            .filter(|info| !info.id.is_empty())
    }

    /// Checks a refused attempt. The holder is this very run if the request was retried after a
    /// success whose response was lost.
    pub(super) fn check_is_holder(&self, holder: Option<Self>) -> Result<(), LockError> {
        match holder {
            Some(holder) if holder.id == self.id => Ok(()),
            holder => Err(LockError::Held(holder)),
        }
    }

    /// How this lock stands, given the record that the store has now.
    pub(super) fn status_under(&self, holder: Option<Self>) -> LockStatus {
        match self.check_is_holder(holder) {
            Ok(()) => LockStatus::Held,
            Err(_) => LockStatus::Lost,
        }
    }

    /// The `Lock Info:` block, from which scripts read the ID for `force-unlock`.
    fn block(&self) -> String {
        let created = match DateTime::parse_from_rfc3339(&self.created) {
            Ok(time) => {
                let time = time.to_utc().format("%F %T%.9f").to_string();
                let time = time.trim_end_matches('0').trim_end_matches('.');
                format!("{time} +0000 UTC")
            }
            Err(_) => self.created.clone(),
        };
        let mut block = "Lock Info:".to_owned();
        for (label, value) in [
            ("ID:", &self.id),
            ("Path:", &self.path),
            ("Operation:", &self.operation),
            ("Who:", &self.who),
            ("Version:", &self.version),
            ("Created:", &created),
            ("Info:", &self.info),
        ] {
            // A line break in a record must not pass for another field.
            block += &format!("\n  {label:10} {}", value.replace('\n', " "));
        }
        block
    }

    /// Guards `force-unlock`, and an unlock after somebody else's, from removing the wrong lock.
    pub(super) fn expect_id(holder: Option<&Self>, id: &str) -> Result<()> {
        match holder {
            Some(holder) if holder.id == id => Ok(()),
            Some(holder) => Err(Diagnostic::error("The state lock has another ID").detail(
                format!("The lock {id:?} is not held. The state is locked by {holder}."),
            )),
            None => Err(Diagnostic::error("The state is not locked")
                .detail(format!("There is no readable record of the lock {id:?}."))),
        }
    }
}

impl fmt::Display for LockInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operation = self.purpose();
        write!(
            f,
            "{} for {operation} since {} (lock ID {})",
            self.who, self.created, self.id
        )
    }
}

/// What a look at a lock finds, without taking it.
pub enum LockState {
    Free,
    /// With the holder's record, if there is one that can be read.
    Held(Option<LockInfo>),
    /// The backend is configured without a lock.
    Absent,
    /// The backend tells only those who try to take it.
    Unknown,
}

impl LockState {
    /// For a store where the lock is held as long as its record exists.
    pub(super) fn of_record(record: Option<impl AsRef<[u8]>>) -> Self {
        match record {
            Some(bytes) => Self::Held(LockInfo::parse(bytes.as_ref())),
            None => Self::Free,
        }
    }
}

/// The run that has the lock.
#[derive(Clone, Debug, PartialEq)]
pub struct LockHolder {
    /// Some stores keep no record.
    pub record: Option<LockInfo>,
    pub location: String,
    is_local: bool,
}

impl LockHolder {
    /// The ID by which the lock can be forced. A local lock ends only with its process.
    pub fn id_to_force(&self) -> Option<&str> {
        let record = self.record.as_ref().filter(|_| !self.is_local)?;
        Some(&record.id)
    }
}

impl fmt::Display for LockHolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.record {
            Some(record) => record.fmt(f),
            None => f.write_str("another run"),
        }
    }
}

#[derive(Debug)]
pub enum LockError {
    /// Another run has the lock; its record, if that can be read.
    Held(Option<LockInfo>),
    Failed(Diagnostic),
}

impl From<Diagnostic> for LockError {
    fn from(diagnostic: Diagnostic) -> Self {
        LockError::Failed(diagnostic)
    }
}

#[derive(Clone, Copy)]
pub struct LockRequest<'a> {
    /// As Terraform names it in the lock record, such as `OperationTypeApply`.
    pub operation: &'a str,
    /// Present in a run that locks many states, and the same for all its locks.
    pub run: Option<&'a str>,
    pub timeout: Duration,
    /// Called often while waiting, with who holds the lock. Returning false gives up.
    pub keep_waiting: &'a dyn Fn(&LockHolder) -> bool,
}

/// Scripts that retry on a busy lock search for this summary.
const NOT_ACQUIRED: &str = "Error acquiring the state lock";
const POLL: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

pub(super) fn acquire(store: &mut dyn Store, request: LockRequest<'_>) -> Result<LockInfo> {
    let started = Instant::now();
    let mut pause = POLL * 2;
    loop {
        let mut info = LockInfo::new(request.operation);
        if let Some(run) = request.run {
            info.info += &format!("{RUN_PREFIX}{run}");
        }
        let holder = match store.lock(&info) {
            Ok(()) => return Ok(info),
            Err(LockError::Failed(error)) => return Err(failed(error)),
            Err(LockError::Held(record)) => LockHolder {
                record,
                location: store.location(),
                is_local: store.file().is_some(),
            },
        };
        let left = request.timeout.saturating_sub(started.elapsed());
        if left.is_zero() || !wait(pause.min(left), || (request.keep_waiting)(&holder)) {
            return Err(held(&holder, request));
        }
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

fn wait(pause: Duration, keep_waiting: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while started.elapsed() < pause {
        if !keep_waiting() {
            return false;
        }
        std::thread::sleep(POLL);
    }
    true
}

fn held(holder: &LockHolder, request: LockRequest<'_>) -> Diagnostic {
    let mut help = "Let that run finish, or wait for it with -lock-timeout=5m.".to_owned();
    if let Some(id) = holder.id_to_force() {
        let all = if request.run.is_some() { " -all" } else { "" };
        help +=
            &format!(" If you are sure that it has died, run `planwalk force-unlock{all} {id}`.");
    }
    let unknown = LockInfo {
        path: holder.location.clone(),
        ..LockInfo::default()
    };
    Diagnostic::error(NOT_ACQUIRED)
        .code(Code::StateLocked)
        .detail(format!(
            "Error message: {} is locked by another run.\n{}",
            holder.location,
            holder.record.as_ref().unwrap_or(&unknown).block()
        ))
        .help(help)
}

fn failed(error: Diagnostic) -> Diagnostic {
    Diagnostic {
        summary: NOT_ACQUIRED.to_owned(),
        detail: format!("Error message: {}\n{}", error.summary, error.detail),
        ..error
    }
}
