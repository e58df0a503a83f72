//! What the project files in and above an estate say about it.
//!
//! Unlike gates, these sections add up over all the files above a root, so that a root with a file
//! of its own keeps the workspaces that the estate's file gives it.

use std::path::{Path, PathBuf};

use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};

use crate::cli::project_file::{EstateSections, ProjectFile, WorkspaceSection};

pub(super) struct ProjectFiles {
    /// The estate's directory.
    pub top: PathBuf,
    /// A file comes before those below it.
    pub files: Vec<File>,
}

pub(super) struct File {
    dir: PathBuf,
    pub sections: EstateSections,
    /// A file above the estate's directory may speak of roots that are not in the estate.
    pub is_inside: bool,
}

impl File {
    /// A directory as the file's patterns see it, if it is below the file.
    pub(super) fn path_of<'a>(&self, dir: &'a Path) -> Option<&'a Path> {
        dir.strip_prefix(&self.dir).ok()
    }
}

impl ProjectFiles {
    /// The files in `top` and above it.
    pub(super) fn above(top: &Path) -> Result<Self, Diagnostics> {
        let mut files = Self {
            top: top.to_owned(),
            files: Vec::new(),
        };
        let outwards: Vec<_> = top.ancestors().enumerate().collect();
        for (levels, dir) in outwards.into_iter().rev() {
            files.add(dir, Path::new(&"../".repeat(levels)))?;
        }
        Ok(files)
    }

    /// Adds the file of a directory below the estate's, if it has one that is not here yet.
    pub(super) fn enter(&mut self, path: &Path) -> Result<(), Diagnostics> {
        self.add(&self.top.join(path), path)
    }

    fn add(&mut self, dir: &Path, shown: &Path) -> Result<(), Diagnostics> {
        if ProjectFile::is_in(dir) && !self.files.iter().any(|file| file.dir == dir) {
            self.files.push(File {
                dir: dir.to_owned(),
                sections: ProjectFile::load_in(dir, shown)?.estate,
                is_inside: dir.starts_with(&self.top),
            });
        }
        Ok(())
    }

    fn holding_for<'a, 'd>(
        &'a self,
        dir: &'d Path,
    ) -> impl Iterator<Item = (&'a EstateSections, &'d Path)> {
        let files = self.files.iter();
        files.filter_map(move |file| Some((&file.sections, file.path_of(dir)?)))
    }

    pub(super) fn excludes(&self, dir: &Path) -> bool {
        self.holding_for(dir)
            .any(|(sections, path)| sections.exclude.iter().any(|it| it.pattern.matches(path)))
    }

    pub(super) fn includes(&self, dir: &Path) -> bool {
        self.holding_for(dir).any(|(sections, path)| {
            sections
                .include
                .iter()
                .any(|it| it.pattern.matches_exactly(path))
        })
    }

    /// The `[[workspace]]` sections that hold for a root's directory, in the order that they apply.
    pub(super) fn workspaces(&self, dir: &Path) -> Vec<&WorkspaceSection> {
        let mut found = Vec::new();
        for (sections, path) in self.holding_for(dir) {
            for section in &sections.workspaces {
                let patterns = &section.directories;
                if patterns.is_empty() || patterns.iter().any(|it| it.pattern.matches(path)) {
                    found.push(section);
                }
            }
        }
        found
    }

    /// A misspelt directory would otherwise run a root in the wrong workspace, or not at all.
    pub(super) fn check_patterns(&self, roots: &[PathBuf]) -> Result<(), Diagnostics> {
        let mut errors = Diagnostics::new();
        for file in self.files.iter().filter(|file| file.is_inside) {
            let paths = || roots.iter().filter_map(|dir| file.path_of(dir));
            for included in &file.sections.include {
                if !paths().any(|path| included.pattern.matches_exactly(path)) {
                    errors.push(matches_nothing(included.span));
                }
            }
            for directory in file
                .sections
                .workspaces
                .iter()
                .flat_map(|it| &it.directories)
            {
                if !paths().any(|path| directory.pattern.matches(path)) {
                    errors.push(matches_nothing(directory.span));
                }
            }
        }
        errors.into_result(())
    }
}

pub(super) fn matches_nothing(span: Span) -> Diagnostic {
    Diagnostic::error("Invalid project file")
        .detail(format!("{} matches no root.", span.text()))
        .at(span)
}
