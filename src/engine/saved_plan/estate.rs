//! The saved plan of an estate: the line `planwalk estate plan VERSION`, a CRC-32 of the rest, and
//! a MessagePack map with named fields. It holds each root's plan as a file of its own would.

use std::collections::BTreeSet;
use std::path::Path;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::errors::{damaged, unreadable, unsavable};
use super::file::{checked, split_version, wrap, write_file};
use crate::estate::StillUsed;
use crate::plan::Plan;
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::system::Environment;

const MAGIC: &[u8] = b"planwalk estate plan ";
const VERSION: u32 = 1;
/// The layout nests about four deep. Skipping an unknown field recurses, so its depth needs a limit.
const MAX_DEPTH: usize = 16;

pub fn is_saved_estate(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// The names of the fields and variants here are the format.
#[derive(Serialize, Deserialize)]
pub struct SavedEstate {
    pub id: String,
    /// In the order of the apply.
    pub roots: Vec<SavedRoot>,
    still_used: Vec<StoredUse>,
    #[serde(default)]
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedRoot {
    pub name: String,
    pub path: String,
    pub workspace: String,
    /// Indices of earlier roots.
    pub needs: Vec<usize>,
    pub plan: SavedRootPlan,
}

#[derive(Serialize, Deserialize)]
pub enum SavedRootPlan {
    Planned {
        /// What [`Plan::decode`] reads.
        file: Bytes,
        /// The texts of the sensitive outputs that it reads.
        secrets: BTreeSet<String>,
    },
    Failed,
    Locked,
    Blocked {
        by: String,
    },
    Postponed,
    Stopped,
}

#[derive(Serialize, Deserialize)]
struct StoredUse {
    root: String,
    address: String,
    user_root: String,
    users: Vec<String>,
    is_left_broken: bool,
}

impl SavedRootPlan {
    pub fn planned(plan: &Plan, secrets: BTreeSet<String>) -> Result<Self, Diagnostic> {
        Ok(Self::Planned {
            file: plan.encode()?.into(),
            secrets,
        })
    }
}

impl SavedEstate {
    pub fn new(
        id: String,
        roots: Vec<SavedRoot>,
        still_used: &[StillUsed],
        warnings: Vec<String>,
    ) -> Self {
        let stored = still_used.iter().cloned().map(|it| StoredUse {
            root: it.root,
            address: it.address,
            user_root: it.user_root,
            users: it.users,
            is_left_broken: it.is_left_broken,
        });
        Self {
            id,
            roots,
            still_used: stored.collect(),
            warnings,
        }
    }

    pub fn still_used(&self) -> Vec<StillUsed> {
        let still_used = self.still_used.iter().map(|it| StillUsed {
            root: it.root.clone(),
            address: it.address.clone(),
            user_root: it.user_root.clone(),
            users: it.users.clone(),
            is_left_broken: it.is_left_broken,
        });
        still_used.collect()
    }

    /// Writes the file whole or not at all, readable by its owner only.
    pub fn save(&self, environment: &Environment, path: &Path) -> Result<(), Diagnostic> {
        let contents = rmp_serde::to_vec_named(self).map_err(|it| unsavable(it.to_string()))?;
        write_file(environment, path, &wrap(MAGIC, VERSION, &contents))
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let (version, rest) = split_version(MAGIC, bytes)?;
        if version != VERSION {
            return Err(unreadable(format!(
                "Its format is version {version}, and this planwalk reads version {VERSION}: a later planwalk saved it, or it is damaged."
            )));
        }
        let mut decoder = rmp_serde::Deserializer::from_read_ref(checked(rest)?);
        decoder.set_max_depth(MAX_DEPTH);
        let saved = Self::deserialize(&mut decoder).map_err(damaged)?;
        for (index, root) in saved.roots.iter().enumerate() {
            if root.needs.iter().any(|need| *need >= index) {
                return Err(damaged("its roots are out of order"));
            }
        }
        Ok(saved)
    }
}
