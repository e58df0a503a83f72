//! The files of one apply. Its summary has the version of them all.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Read};
use std::path::PathBuf;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use planwalk_lang::state::ApplyCounts;
use planwalk_lang::system::files::{FileKind, if_present, write_atomically};
use planwalk_ui::history::{Counts, Outcome};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(super) const VERSION: u32 = 1;
const SUMMARY: &str = "apply.json";
/// A plan document without secrets.
pub(super) const PLAN: &str = "plan.json.gz";
pub(super) const RESULT: &str = "result.json.gz";
/// A plan or a result that is larger when compressed is not kept.
const MAX_PART_BYTES: usize = 16 << 20;

/// It is written before the first call as unfinished, and again at the end.
#[derive(Serialize, Deserialize)]
pub(super) struct Summary {
    pub version: u32,
    pub plan: String,
    pub time: String,
    pub who: String,
    pub commit: Option<String>,
    pub counts: Counts,
    pub outcome: Outcome,
    /// Digests that tell the states of one directory apart. A first apply knows no lineage.
    pub location: String,
    pub lineage: Option<String>,
}

/// The counts of the state's record, as the history has them.
pub(super) fn counts(counts: ApplyCounts) -> Counts {
    Counts {
        added: counts.added,
        changed: counts.changed,
        destroyed: counts.destroyed,
        imported: counts.imported,
        moved: counts.moved,
        forgotten: counts.forgotten,
    }
}

/// A directory, named by the time and then the plan's id.
#[derive(Clone)]
pub(super) struct Entry(pub PathBuf);

impl Entry {
    pub(super) fn write_summary(&self, summary: &Summary) -> io::Result<()> {
        let bytes = serde_json::to_vec(summary)?;
        write_atomically(&self.0.join(SUMMARY), &bytes, FileKind::Private)
    }

    /// The apply counts as running for as long as the returned file is open.
    pub(super) fn mark_running(&self) -> io::Result<File> {
        let file = File::options().append(true).open(self.0.join(SUMMARY))?;
        // Where files cannot be locked, a running apply is listed as unfinished.
        _ = file.try_lock();
        Ok(file)
    }

    /// Whether its apply has yet to write anything, or never could.
    pub(super) fn is_empty(&self) -> bool {
        let is_absent = |name| matches!(self.0.join(name).try_exists(), Ok(false));
        [SUMMARY, PLAN, RESULT].into_iter().all(is_absent)
    }

    /// An error is a sentence that names the file.
    pub(super) fn read_summary(&self) -> Result<Summary, String> {
        /// This is read first, because a later version may have changed everything else.
        #[derive(Deserialize)]
        struct Header {
            version: u64,
        }
        let path = self.0.join(SUMMARY);
        let unreadable = |error: io::Error| format!("{}: {error}.", path.display());
        let damaged = |error| format!("{} is damaged: {error}.", path.display());
        let mut file = File::open(&path).map_err(unreadable)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(unreadable)?;
        let Header { version } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if version != u64::from(VERSION) {
            return Err(format!(
                "{} is in version {version}, and this planwalk reads version {VERSION}.",
                path.display()
            ));
        }
        let mut summary: Summary = serde_json::from_slice(&bytes).map_err(damaged)?;
        if summary.outcome == Outcome::Unfinished
            && matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
        {
            summary.outcome = Outcome::Running;
        }
        Ok(summary)
    }

    pub(super) fn write_part(&self, name: &str, part: &impl Serialize) -> io::Result<()> {
        let mut writer = BufWriter::new(GzEncoder::new(Vec::new(), Compression::fast()));
        serde_json::to_writer(&mut writer, part)?;
        let bytes = writer.into_inner()?.finish()?;
        if bytes.len() > MAX_PART_BYTES {
            return Ok(());
        }
        write_atomically(&self.0.join(name), &bytes, FileKind::Private)
    }

    /// `None` if it was not kept.
    pub(super) fn read_part<T: DeserializeOwned>(&self, name: &str) -> io::Result<Option<T>> {
        let Some(file) = if_present(File::open(self.0.join(name)))? else {
            return Ok(None);
        };
        let text = io::read_to_string(GzDecoder::new(file))?;
        Ok(Some(serde_json::from_str(&text)?))
    }

    pub(super) fn size(&self) -> u64 {
        let files = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let sizes = files.filter_map(|file| Some(file.metadata().ok()?.len()));
        sizes.sum()
    }
}
