//! Which files of a directory are configuration, and reading them.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use crate::diag::{Code, Diagnostic, Diagnostics};
use crate::syntax::{self, Body, ParseCache};
use crate::system::Environment;

/// Terraform's ending for a kind of file, and OpenTofu's, which hides it.
pub type Endings = [(&'static str, &'static str); 2];

pub(crate) const CONFIGURATION: Endings = [(".tf", ".tofu"), (".tf.json", ".tofu.json")];

pub struct ParsedFile {
    pub body: Body,
    pub is_override: bool,
}

fn stem<'a>(name: &'a str, endings: &Endings) -> Option<&'a str> {
    let mut endings = endings
        .iter()
        .flat_map(|(terraform, tofu)| [terraform, tofu]);
    endings.find_map(|ending| name.strip_suffix(ending))
}

/// Whether a file of this name is configuration. Editors make hidden ones.
pub fn is_configuration(name: &str) -> bool {
    !name.starts_with('.') && stem(name, &CONFIGURATION).is_some()
}

/// Whether only OpenTofu reads a configuration file of this name.
pub(super) fn is_for_opentofu(name: &str) -> bool {
    CONFIGURATION.iter().any(|(_, tofu)| name.ends_with(tofu))
}

/// The contents of a directory's files of one kind, by name. Hidden files are left out, as editors make them.
pub fn read(
    environment: &Environment,
    dir: &Path,
    endings: &Endings,
    diagnostics: &mut Diagnostics,
) -> io::Result<BTreeMap<String, Bytes>> {
    let name_of = |path: &Path| {
        let name = path.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    };
    let wanted_endings = *endings;
    let is_wanted = move |path: &Path| {
        let name = name_of(path);
        !name.starts_with('.') && stem(&name, &wanted_endings).is_some() && !path.is_dir()
    };
    let reads = environment.reads();
    let mut paths = BTreeMap::new();
    for path in reads.list(&environment.path(dir), endings[0].0, is_wanted)? {
        paths.insert(name_of(&path), path);
    }
    let is_hidden = |name: &str| {
        let mut rivals = endings.iter().filter_map(|(terraform, tofu)| {
            Some(format!("{}{tofu}", name.strip_suffix(terraform)?))
        });
        rivals.any(|rival| paths.contains_key(&rival))
    };
    let mut contents = BTreeMap::new();
    for (name, path) in paths.iter().filter(|(name, _)| !is_hidden(name)) {
        match reads.read(path) {
            Ok(bytes) => _ = contents.insert(name.clone(), bytes.into()),
            Err(error) => diagnostics.push(
                Diagnostic::error("Cannot read a configuration file")
                    .detail(format!("{}: {error}", shown_path(dir, name).display())),
            ),
        }
    }
    Ok(contents)
}

/// A file's path as diagnostics give it.
pub fn shown_path(dir: &Path, name: &str) -> PathBuf {
    dir.strip_prefix(".").unwrap_or(dir).join(name)
}

/// Refuses lines that end in a bare carriage return, which after a `#` would all be one comment.
pub fn check_line_endings(name: &str, bytes: &[u8]) -> Result<(), Diagnostics> {
    let first_line = bytes
        .split(|byte| *byte == b'\n')
        .next()
        .unwrap_or_default();
    // A zero byte after it means UTF-16, which the parser names as the cause.
    let is_bare = |pair: &[u8]| pair[0] == b'\r' && pair[1] != 0;
    if !name.ends_with(".json") && first_line.trim_ascii_end().windows(2).any(is_bare) {
        return Err(Diagnostic::error("Unsupported line endings")
            .code(Code::Syntax)
            .detail(format!(
                "The lines of {name} end in a carriage return alone."
            ))
            .help("Save the file with LF or CRLF line endings.")
            .into());
    }
    Ok(())
}

pub fn parse_file(name: &str, bytes: &[u8]) -> Result<Body, Diagnostics> {
    check_line_endings(name, bytes)?;
    syntax::parse_file(name, bytes)
}

/// The files that parse. Overrides are dropped if another file does not, as their bases may be in it.
pub(crate) fn parse(
    dir: &Path,
    files: &BTreeMap<String, Bytes>,
    mut cache: Option<&mut ParseCache>,
    diagnostics: &mut Diagnostics,
) -> Vec<ParsedFile> {
    let mut parsed = Vec::new();
    for (name, bytes) in files {
        let path = shown_path(dir, name);
        let path = &path.to_string_lossy();
        let body = match &mut cache {
            Some(cache) => {
                check_line_endings(path, bytes).and_then(|()| cache.parse_file(path, bytes))
            }
            None => parse_file(path, bytes),
        };
        if let Ok(body) = diagnostics.record(body) {
            let stem = stem(name, &CONFIGURATION).unwrap_or(name);
            parsed.push(ParsedFile {
                body,
                is_override: stem == "override" || stem.ends_with("_override"),
            });
        }
    }
    if parsed.len() < files.len() {
        parsed.retain(|file| !file.is_override);
    }
    parsed
}
