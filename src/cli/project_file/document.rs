//! Finding the project file, checking its version, and handing each section to its reader.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::{ReadBy, ReadLog, files};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use super::estate::{EstateSections, EstateTable, LinkTable, WorkspaceTable};
use super::gate::{Gate, GateTable};
use super::holds_data::{HoldsData, HoldsDataTable};
use super::lists::Reader;
use super::protect::{ProtectTable, Protections};
use super::source::Source;

const NAME: &str = "planwalk.toml";
const VERSION: i64 = 1;

pub(crate) struct ProjectFile {
    /// In the file's order.
    pub gates: Vec<Gate>,
    pub protections: Protections,
    pub holds_data: Vec<HoldsData>,
    /// Whether an apply stores its record in the state.
    pub keeps_record: bool,
    pub estate: EstateSections,
}

/// What holds where there is no file.
impl Default for ProjectFile {
    fn default() -> Self {
        Self {
            gates: Vec::new(),
            protections: Protections::default(),
            holds_data: Vec::new(),
            keeps_record: true,
            estate: EstateSections::default(),
        }
    }
}

/// This is read first, because a later version may have keys that this one would call mistakes.
#[derive(Deserialize)]
struct Header {
    version: Option<Spanned<i64>>,
}

/// An unknown key is an error, so that a slip cannot switch a gate off.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sections {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(default)]
    gate: Vec<Spanned<GateTable>>,
    #[serde(default)]
    protect: Vec<Spanned<ProtectTable>>,
    #[serde(default)]
    holds_data: Vec<Spanned<HoldsDataTable>>,
    record: Option<RecordTable>,
    #[serde(default)]
    estate: EstateTable,
    #[serde(default)]
    workspace: Vec<WorkspaceTable>,
    #[serde(default)]
    link: Vec<LinkTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [record] table")]
struct RecordTable {
    enabled: bool,
}

impl ProjectFile {
    /// The nearest of `dir` and the directories above it that has a project file. The search does
    /// not stop at a repository's root, or a submodule would escape the gates. Terragrunt's
    /// cache comes last: a module's own file there must not take the place of the team's, but a
    /// cache outside the repository has only its copy of the team's.
    pub(crate) fn directory(dir: &Path) -> Option<&Path> {
        let is_cached = |dir: &&Path| *dir != source_directory(dir);
        (dir.ancestors().skip_while(is_cached))
            .chain(dir.ancestors().take_while(is_cached))
            .find(|dir| Self::is_in(dir))
    }

    /// A broken link or a refused look counts as found, so that reading it fails aloud.
    pub(crate) fn is_in(dir: &Path) -> bool {
        match fs::symlink_metadata(dir.join(NAME)) {
            Ok(_) => true,
            Err(error) => error.kind() != ErrorKind::NotFound,
        }
    }

    /// Reads the file that is in `dir` itself. Messages call that directory `shown`.
    pub(crate) fn load_in(dir: &Path, shown: &Path) -> Result<Self, Diagnostics> {
        Self::read(dir, &shown.join(NAME), Path::new(""))
    }

    fn read(dir: &Path, name: &Path, below: &Path) -> Result<Self, Diagnostics> {
        let text = fs::read_to_string(dir.join(NAME))
            .map_err(files::failed("Cannot read the project file", name))?;
        Self::parse(&name.to_string_lossy(), &text, below)
    }

    /// Notes every place where a new or edited file would change what holds for `dir`.
    pub(crate) fn note_read(dir: &Path, reads: &ReadLog) {
        let found = Self::directory(dir);
        for candidate in dir.ancestors() {
            reads.note_file(&candidate.join(NAME), ReadBy::Loader);
            if Some(candidate) == found && candidate == source_directory(candidate) {
                break;
            }
        }
    }

    /// Reads the file that holds for `dir`. Messages name it by its path from there.
    pub(crate) fn load(dir: &Path) -> Result<Self, Diagnostics> {
        let Some(found) = Self::directory(dir) else {
            return Ok(Self::default());
        };
        let levels = dir.components().count() - found.components().count();
        let name = PathBuf::from("../".repeat(levels) + NAME);
        // A file in Terragrunt's cache is a copy of one in the directory that people edit.
        let source = source_directory(dir);
        let below = source.strip_prefix(found).unwrap_or(Path::new(""));
        Self::read(found, &name, below)
    }

    /// `directory` is the working directory, given from the file's own.
    pub(super) fn parse(name: &str, text: &str, directory: &Path) -> Result<Self, Diagnostics> {
        let source = Source::new(name, text);
        check_version(&source)?;
        let sections: Sections = source.decode().map_err(|error| {
            let is_written = |header: &&str| error.span.is_some_and(|span| span.text() == *header);
            let single = [
                "[gate]",
                "[protect]",
                "[holds_data]",
                "[workspace]",
                "[link]",
            ]
            .into_iter()
            .find(is_written);
            error.maybe_help(single.map(|header| format!("Begin each one with [{header}].")))
        })?;
        let mut diagnostics = Diagnostics::new();
        let mut gates = Vec::new();
        for table in sections.gate {
            gates.extend(Gate::read(table, &source, &mut diagnostics).ok());
        }
        let mut reader = Reader {
            source: &source,
            diagnostics: &mut diagnostics,
        };
        let protections = Protections::read(&sections.protect, directory, &mut reader);
        let holds_data = (sections.holds_data.iter())
            .map(|table| HoldsData::read(table, &mut reader))
            .collect();
        let estate = EstateSections::read(
            &sections.estate,
            &sections.workspace,
            &sections.link,
            &mut reader,
        );
        diagnostics.into_result(Self {
            estate,
            gates,
            protections,
            holds_data,
            keeps_record: sections.record.is_none_or(|record| record.enabled),
        })
    }
}

/// The directory that people edit. Terragrunt works in a copy below it.
pub(crate) fn source_directory(dir: &Path) -> PathBuf {
    let parts = dir.components();
    parts
        .take_while(|part| part.as_os_str() != ".terragrunt-cache")
        .collect()
}

fn check_version(source: &Source) -> Result<(), Diagnostic> {
    let header: Header = source.decode()?;
    let Some(version) = header.version else {
        return Err(source
            .error(0..0, "The file does not say which version it is in.")
            .help(format!("Make `version = {VERSION}` its first line.")));
    };
    let number = *version.get_ref();
    if number == VERSION {
        return Ok(());
    }
    let detail = format!("This planwalk reads version {VERSION} of the file, not {number}.");
    let help = (number > VERSION).then(|| "Use a newer planwalk.".to_owned());
    Err(source.error(version.span(), detail).maybe_help(help))
}
