//! Finding and loading the test files of a directory.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{TestFile, TestRun};
use planwalk_lang::addr::{ModulePath, Name, Provider};
use planwalk_lang::config::files::{self, Endings};
use planwalk_lang::config::{self, Config, Constraint, LoadOptions, Locator};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::system::Environment;

const TEST_FILES: Endings = [
    (".tftest.hcl", ".tofutest.hcl"),
    (".tftest.json", ".tofutest.json"),
];

#[derive(Default)]
pub struct Suite {
    /// In order of their paths.
    pub files: Vec<TestFile>,
    pub test_dir: PathBuf,
}

impl Suite {
    pub const DEFAULT_DIRECTORY: &str = "tests";

    /// Reads the files in the root module's directory and in `test_dir`, and the modules that they
    /// run.
    pub fn load(
        options: &LoadOptions<'_>,
        test_dir: &Path,
        locator: &mut dyn Locator,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let test_dir = config::join_lexically(options.dir, &test_dir.to_string_lossy());
        let mut dirs = vec![options.dir, &test_dir];
        dirs.dedup();
        let mut test_files: Vec<_> = dirs
            .into_iter()
            .flat_map(|dir| read_dir(options.environment, dir, diagnostics))
            .collect();
        test_files.sort_by(|a, b| a.path.cmp(&b.path));
        for file in &mut test_files {
            for run in &mut file.runs {
                if let Some((source, version)) = &run.module {
                    let key = manifest_key(&file.path, run);
                    run.config = config::load_for_test(
                        &key,
                        (source, version.as_ref()),
                        options,
                        locator,
                        diagnostics,
                    )
                    .ok()
                    .map(Arc::new);
                }
            }
        }
        Self {
            files: test_files,
            test_dir,
        }
    }

    /// The modules that runs use in place of the root.
    pub(crate) fn modules(&self) -> impl Iterator<Item = &Arc<Config>> {
        self.files
            .iter()
            .flat_map(|file| &file.runs)
            .filter_map(|run| run.config.as_ref())
    }

    /// What `config` and the modules of the runs need between them.
    pub fn requirements(&self, config: &Config) -> BTreeMap<Provider, Vec<Constraint>> {
        let mut all = config.requirements();
        for (provider, constraints) in self.modules().flat_map(|module| module.requirements()) {
            all.entry(provider).or_default().extend(constraints);
        }
        all
    }
}

fn read_dir(environment: &Environment, dir: &Path, diagnostics: &mut Diagnostics) -> Vec<TestFile> {
    let contents = match files::read(environment, dir, &TEST_FILES, diagnostics) {
        Ok(contents) => contents,
        Err(error) => {
            let is_absent = matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            );
            let detail = format!("{}: {error}", dir.display());
            if !is_absent {
                diagnostics
                    .push(Diagnostic::error("Cannot read the test directory").detail(detail));
            } else if !dir.ends_with(Suite::DEFAULT_DIRECTORY) {
                diagnostics
                    .push(Diagnostic::warning("The test directory does not exist").detail(detail));
            }
            return Vec::new();
        }
    };
    let decode = |(name, bytes): (String, bytes::Bytes)| {
        let path = files::shown_path(dir, &name).to_string_lossy().into_owned();
        let body = diagnostics.record(files::parse_file(&path, &bytes)).ok()?;
        Some(TestFile::decode(environment, path, &body, diagnostics))
    };
    contents.into_iter().filter_map(decode).collect()
}

/// `test.tests.main.setup`, as Terraform records it.
fn manifest_key(path: &str, run: &TestRun) -> ModulePath {
    let parts = path.strip_suffix(".tftest.hcl").unwrap_or(path).split('/');
    ["test"]
        .into_iter()
        .chain(parts)
        .chain([&*run.name])
        .map(Name::from)
        .collect()
}
