//! Making a patch from places in a loaded configuration.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::{FilePatch, Patch, write};
use crate::addr::ModulePath;
use crate::config::module_source::ModuleSource;
use crate::config::{Config, files};
use crate::diag::{Diagnostic, Span};
use crate::syntax;
use crate::system::Environment;

/// Collects edits, all of which refer to the files as they were loaded. Text is given with `\n`
/// for its line breaks, and gets those of its file.
pub struct Editor<'a> {
    environment: &'a Environment,
    config: &'a Config,
    files: BTreeMap<PathBuf, EditedFile>,
}

struct EditedFile {
    before: Option<Bytes>,
    replacements: Vec<(Range<usize>, String)>,
    /// Top-level blocks for the end of the file.
    blocks: Vec<String>,
}

impl Config {
    /// Whether a module is the user's own to edit, and not a copy that `init` installed.
    pub fn is_own_module(&self, path: &ModulePath) -> bool {
        let Some(node) = self.module(path) else {
            return false;
        };
        let (Some(origin), Some(caller)) = (&node.origin, path.parent()) else {
            return true;
        };
        matches!(origin.source, ModuleSource::Local(_))
            && !node.dir.iter().any(|part| part == ".terraform")
            && self.is_own_module(&caller)
    }
}

impl<'a> Editor<'a> {
    pub fn new(environment: &'a Environment, config: &'a Config) -> Self {
        Self {
            environment,
            config,
            files: BTreeMap::new(),
        }
    }

    /// Puts `text` in the place of a span, which is empty for an insertion. The same edit may be
    /// made twice. The span is in a configuration file or a variables file.
    pub fn replace(&mut self, span: Span, text: &str) -> Result<(), Diagnostic> {
        let source = span.file.source();
        let path = Path::new(&*source.name);
        let before = match self.loaded(path)? {
            Some(bytes) => bytes,
            None => write::read(self.environment, path)?.unwrap_or_default(),
        };
        // Spans count from after a byte order mark.
        let content = syntax::without_byte_order_mark(&before);
        if syntax::source_text(content) != *source.text {
            return Err(write::changed_meanwhile(path));
        }
        let offset = before.len() - content.len();
        let range = span.range().start + offset..span.range().end + offset;
        let edit = (range, text.to_owned());
        let file = self.file(path, Some(before));
        if file.replacements.contains(&edit) {
            return Ok(());
        }
        let overlaps = |other: &Range<usize>| other.start < edit.0.end && edit.0.start < other.end;
        if file.replacements.iter().any(|(other, _)| overlaps(other)) {
            let error = Diagnostic::error("Two edits disagree");
            return Err(error.detail(format!("Both would change the same text at {span}.")));
        }
        file.replacements.push(edit);
        Ok(())
    }

    /// Adds a top-level block to a module's file `STEM.tf`, which is made if there is none.
    pub fn append(
        &mut self,
        module: &ModulePath,
        stem: &str,
        block: &str,
    ) -> Result<(), Diagnostic> {
        let node = self.config.module(module);
        let Some(node) = node.filter(|_| self.config.is_own_module(module)) else {
            return Err(installed(&module.to_string()));
        };
        // OpenTofu's file would hide the one that is written.
        let mut path = files::shown_path(&node.dir, &format!("{stem}.tofu"));
        if self.loaded(&path)?.is_none() {
            path.set_extension("tf");
        }
        let before = self.loaded(&path)?;
        self.file(&path, before).blocks.push(syntax::tidy(block));
        Ok(())
    }

    /// A file that was formatted stays so. In any other, only the edits differ.
    pub fn finish(self) -> Patch {
        let mut patch = Patch::default();
        for (path, file) in self.files {
            let name = path.to_string_lossy();
            let before = file.before.clone();
            let original = before.as_deref().unwrap_or_default();
            let mut after = file.edited();
            // An edited text is registered for diagnostics as soon as it is parsed.
            if !files::is_configuration(&path.file_name().unwrap_or_default().to_string_lossy()) {
                syntax::keep_confidential(&name, &after);
            }
            let content = syntax::without_byte_order_mark(original);
            if !name.ends_with(".json")
                && syntax::format(&name, original).is_ok_and(|formatted| formatted == content)
                && let Ok(formatted) = syntax::format(&name, &after)
            {
                after = [&original[..original.len() - content.len()], &formatted].concat();
            }
            if after != original {
                let after = Some(after.into());
                patch.files.insert(path, FilePatch { before, after });
            }
        }
        patch
    }

    fn file(&mut self, path: &Path, before: Option<Bytes>) -> &mut EditedFile {
        self.files.entry(path.to_owned()).or_insert(EditedFile {
            before,
            replacements: Vec::new(),
            blocks: Vec::new(),
        })
    }

    /// A configuration file as it was loaded. It fails for one of an installed module.
    fn loaded(&self, path: &Path) -> Result<Option<Bytes>, Diagnostic> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let snapshot = &self.config.snapshot;
        for module in &snapshot.modules {
            if files::shown_path(Path::new(&module.dir), &name) != path {
                continue;
            }
            if !self.config.is_own_module(&module.path) {
                return Err(installed(&path.to_string_lossy()));
            }
            let files = snapshot.dirs.get(&module.dir);
            return Ok(files.and_then(|files| files.get(&*name)).cloned());
        }
        Ok(None)
    }
}

impl EditedFile {
    fn edited(mut self) -> Vec<u8> {
        let original = self.before.as_deref().unwrap_or_default();
        let first_line = original.split_inclusive(|byte| *byte == b'\n').next();
        let line_break = match first_line {
            Some(line) if line.ends_with(b"\r\n") => "\r\n",
            _ => "\n",
        };
        let mut text = Vec::new();
        let mut copied = 0;
        (self.replacements).sort_by_key(|(range, _)| (range.start, range.end));
        for (range, new) in &self.replacements {
            text.extend(&original[copied..range.start]);
            text.extend(new.replace('\n', line_break).bytes());
            copied = range.end;
        }
        text.extend(&original[copied..]);
        for block in &self.blocks {
            let blank_line = line_break.repeat(2);
            while !text.is_empty() && !text.ends_with(blank_line.as_bytes()) {
                text.extend(line_break.bytes());
            }
            text.extend(block.replace('\n', line_break).bytes());
        }
        text
    }
}

fn installed(what: &str) -> Diagnostic {
    Diagnostic::error("An installed module is not edited")
        .detail(format!("{what} is a copy that `init` made."))
}
