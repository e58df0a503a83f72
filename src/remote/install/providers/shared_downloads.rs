//! Packages that are downloaded once for all the directories of one command.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use parking_lot::Mutex;
use planwalk_lang::system::Environment;
use url::{Position, Url};

use crate::install::error::{Context, Result};
use crate::install::files::Staging;
use crate::project_path::ProjectPath;

/// Only the bytes are shared: each directory checks them against its own lock file. They are removed
/// when this is dropped.
#[derive(Default)]
pub struct SharedDownloads(Mutex<BTreeMap<(String, Vec<String>), Download>>);

/// It is empty until a download has succeeded.
type Download = Arc<Mutex<Option<Staging>>>;

const FILE: &str = "package.zip";

impl SharedDownloads {
    /// Puts the package at `to`. Whoever asks while it is being downloaded waits for it.
    pub(super) fn fetch(
        &self,
        url: &Url,
        checksums: &[String],
        to: &ProjectPath,
        environment: &Environment,
        download: impl FnOnce(&ProjectPath) -> Result<()>,
    ) -> Result<()> {
        // A query may be a signature that differs each time, and checksums tell packages apart without it.
        let end = if checksums.is_empty() {
            Position::AfterQuery
        } else {
            Position::AfterPath
        };
        let key = (url[..end].to_owned(), checksums.to_vec());
        let slot = self.0.lock().entry(key).or_default().clone();
        let mut slot = slot.lock();
        let staging = match slot.take() {
            Some(staging) => staging,
            None => {
                let staging = Staging::temporary(environment)?;
                download(&staging.path().join(FILE))?;
                staging
            }
        };
        let file = slot.insert(staging).path().join(FILE);
        drop(slot);
        fs::hard_link(&file, to)
            .or_else(|_| fs::copy(&file, to).map(drop))
            .cannot("create", to)
    }
}
