//! Finding the modules that `init` has installed.

use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;

use super::module_source::ModuleSource;
use super::{Located, Locator, Manifest, ManifestRecord, ModuleRequest};
use crate::diag::{Code, Diagnostic, Diagnostics, Reported};
use crate::system::Environment;

/// Local sources are read where they stand, so they need no `init`.
pub struct Installed {
    environment: Environment,
    data_dir: PathBuf,
    /// Read when the first module that is not local is asked for.
    records: Option<FxHashMap<String, ManifestRecord>>,
}

impl Installed {
    pub fn new(environment: &Environment, data_dir: &Path) -> Self {
        Self {
            environment: environment.clone(),
            data_dir: data_dir.to_owned(),
            records: None,
        }
    }

    fn find(&mut self, request: &ModuleRequest<'_>) -> Result<Located, Diagnostic> {
        let ModuleRequest {
            path,
            origin,
            parent_dir,
        } = request;
        if let ModuleSource::Local(relative) = &origin.source {
            return Ok(Located {
                dir: join_lexically(parent_dir, relative),
                version: None,
            });
        }
        let records = match &mut self.records {
            Some(records) => records,
            None => {
                let records = Manifest::read(&self.environment, &self.data_dir)?
                    .modules
                    .into_iter();
                self.records
                    .insert(records.map(|record| (record.key.clone(), record)).collect())
            }
        };
        let stale = |summary: &str, detail: String| {
            Diagnostic::error(summary)
                .code(Code::NeedsInit)
                .detail(detail)
                .at(origin.source_span)
                .help("Run `planwalk init`.")
        };
        let record = records.get(&Manifest::key(path));
        let Some(record) = record.filter(|record| self.environment.path(&record.dir).is_dir())
        else {
            return Err(stale(
                "Module not installed",
                format!("{path} is not installed yet."),
            ));
        };
        if !origin.source.is_recorded_as(&record.source) {
            let detail =
                format!("{path} was installed from another source than the one written now.");
            return Err(stale("Module source has changed", detail));
        }
        let installed = record.version.as_deref().and_then(|text| text.parse().ok());
        if let (Some(constraint), Some(installed)) = (&origin.version, installed)
            && !constraint.versions.allows(&installed)
        {
            let detail = format!(
                "{path} is installed at {installed}, which \"{}\" rules out.",
                constraint.versions
            );
            return Err(
                stale("Module version requirements have changed", detail).at(constraint.span)
            );
        }
        Ok(Located {
            dir: record.dir.clone().into(),
            version: record.version.clone(),
        })
    }
}

impl Locator for Installed {
    fn locate(
        &mut self,
        requests: &[ModuleRequest<'_>],
        diagnostics: &mut Diagnostics,
    ) -> Vec<Result<Located, Reported>> {
        requests
            .iter()
            .map(|request| diagnostics.record(self.find(request)))
            .collect()
    }
}

/// Where a local source leads, without `.` and needless `..`, as `path.module` shows it.
pub fn join_lexically(dir: &Path, relative: &str) -> PathBuf {
    let mut joined = PathBuf::new();
    for component in dir.join(relative).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if joined.file_name().is_some() => {
                joined.pop();
            }
            other => joined.push(other),
        }
    }
    if joined.as_os_str().is_empty() {
        ".".into()
    } else {
        joined
    }
}
