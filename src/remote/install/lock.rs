//! `.terraform.lock.hcl`: the version chosen for each provider, and its packages' checksums.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::ErrorKind;
use std::path::Path;

use planwalk_lang::addr::Provider;
use planwalk_lang::config::files::parse_file;
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::syntax::{Block, Expr};
use planwalk_lang::system::Environment;
use planwalk_lang::system::files::{FileKind, failed, write_atomically};
use semver::Version;

const HEADER: &str =
    "# Written by \"planwalk init\". Commit this file; edits by hand may be lost.\n";

#[derive(Clone, Debug, Default)]
pub struct LockFile {
    pub providers: BTreeMap<Provider, Locked>,
    /// The comment at the top, kept so that using several tools causes no churn.
    header: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Locked {
    pub version: Version,
    /// Only for people to read. Versions are chosen by the configuration's constraints.
    pub constraints: String,
    pub hashes: BTreeSet<String>,
}

impl Locked {
    /// Whether a package with these checksums may be used. An entry without any accepts all.
    pub(super) fn accepts<'a>(&self, mut checksums: impl Iterator<Item = &'a String>) -> bool {
        self.hashes.is_empty() || checksums.any(|checksum| self.hashes.contains(checksum))
    }
}

impl LockFile {
    pub const NAME: &str = ".terraform.lock.hcl";

    /// Reads a project's lock file. A missing file counts as an empty one.
    pub fn read(environment: &Environment) -> Result<LockFile, Diagnostics> {
        let bytes = match environment.reads().read(&environment.path(Self::NAME)) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(LockFile::default()),
            Err(error) => {
                let detail = format!("{}: {error}.", Self::NAME);
                return Err(Diagnostic::error("Cannot read the lock file")
                    .detail(detail)
                    .into());
            }
        };
        let body = parse_file(Self::NAME, &bytes)?;
        let mut diagnostics = Diagnostics::new();
        let mut providers = BTreeMap::new();
        for attribute in body.attributes.iter() {
            diagnostics.push(invalid(
                attribute.name_span,
                "Only provider blocks belong here.",
            ));
        }
        for block in body.blocks.iter() {
            if let Ok((provider, locked)) = diagnostics.record(read_entry(block))
                && providers.insert(provider, locked).is_some()
            {
                diagnostics.push(invalid(block.header_span, "This provider is listed twice."));
            }
        }
        let text = String::from_utf8_lossy(&bytes);
        let comments = text.lines().take_while(|line| line.starts_with('#'));
        let header = comments.map(|line| format!("{line}\n")).collect();
        diagnostics.into_result(LockFile { providers, header })
    }

    pub fn write(&self, environment: &Environment) -> Result<(), Diagnostic> {
        // Several directories may share one lock file through a link, which `Source` keeps.
        let path = environment.path(Self::NAME);
        write_atomically(&path, self.to_string().as_bytes(), FileKind::Source)
            .map_err(failed("Cannot write the lock file", Path::new(Self::NAME)))
    }
}

fn invalid(span: Span, detail: &str) -> Diagnostic {
    Diagnostic::error("Invalid lock file")
        .detail(detail)
        .at(span)
        .help("Restore the file from version control, or delete it and run `planwalk init`.")
}

fn read_entry(block: &Block) -> Result<(Provider, Locked), Diagnostic> {
    let provider = match (&*block.name, &block.labels[..]) {
        ("provider", [label]) => label.text.parse().ok(),
        _ => None,
    };
    let provider = provider.ok_or_else(|| {
        invalid(
            block.header_span,
            "Expected provider \"HOST/NAMESPACE/TYPE\".",
        )
    })?;
    let text = |expr: &Expr| {
        let text = expr.as_literal_string().map(str::to_owned);
        text.ok_or_else(|| invalid(expr.span, "Expected a plain string."))
    };
    let mut version = None;
    let mut constraints = String::new();
    let mut hashes = BTreeSet::new();
    for attribute in block.body.attributes.iter() {
        let value = &attribute.value;
        match (&*attribute.name, value.as_list()) {
            ("version", _) => version = text(value)?.parse().ok(),
            ("constraints", _) => constraints = text(value)?,
            ("hashes", Some(items)) => hashes = items.iter().map(text).collect::<Result<_, _>>()?,
            _ => {
                return Err(invalid(
                    attribute.span,
                    "Expected version, constraints or a list of hashes.",
                ));
            }
        }
    }
    let version = version.ok_or_else(|| {
        invalid(
            block.header_span,
            "The entry needs a version such as \"1.2.3\".",
        )
    })?;
    Ok((
        provider,
        Locked {
            version,
            constraints,
            hashes,
        },
    ))
}

impl fmt::Display for LockFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.header.is_empty() {
            HEADER
        } else {
            &self.header
        })?;
        for (provider, locked) in &self.providers {
            writeln!(f, "\nprovider \"{provider}\" {{")?;
            if locked.constraints.is_empty() {
                writeln!(f, "  version = \"{}\"", locked.version)?;
            } else {
                writeln!(f, "  version     = \"{}\"", locked.version)?;
                writeln!(f, "  constraints = {:?}", locked.constraints)?;
            }
            if !locked.hashes.is_empty() {
                writeln!(f, "  hashes = [")?;
                for hash in &locked.hashes {
                    writeln!(f, "    {hash:?},")?;
                }
                writeln!(f, "  ]")?;
            }
            writeln!(f, "}}")?;
        }
        Ok(())
    }
}
