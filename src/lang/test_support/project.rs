//! A configuration in a temporary directory, which is never the process's own.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::addr::Provider;
use crate::config::{self, Config, Installed, LoadOptions, RawInputs};
use crate::diag::{Diagnostics, Reported};
use crate::system::Environment;

pub(crate) struct Project(TempDir);

impl Project {
    pub(crate) fn with_config(text: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("main.tf", text);
        project
    }

    pub(crate) fn environment(&self) -> Environment {
        Environment::empty(self.0.path())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub(crate) fn load(&self, diagnostics: &mut Diagnostics) -> Result<Config, Reported> {
        let environment = &self.environment();
        let options = LoadOptions {
            environment,
            dir: Path::new("."),
            host: &|_, _| Provider::OPENTOFU_HOST,
            inputs: &RawInputs::default(),
            ignored_file: None,
            shared: None,
        };
        let mut installed = Installed::new(environment, Path::new(".terraform"));
        config::load(&options, &mut installed, diagnostics)
    }
}
