//! Making a patch from places in a loaded configuration.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::{FilePatch, Patch, write};
use crate::addr::ModulePath;
use crate::config::module_source::ModuleSource;
use crate::config::{Config, files};
use crate::diag::{Diagnostic, FileId, Span};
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
    /// The source text that `before` was last found to be.
    checked: Option<FileId>,
    /// By their start and end. Only insertions can have several texts.
    replacements: BTreeMap<(usize, usize), Vec<String>>,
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
        let file = self.file_of(span.file)?;
        // Spans count from after a byte order mark.
        let before = file.before.as_deref().unwrap_or_default();
        let offset = before.len() - syntax::without_byte_order_mark(before).len();
        let (start, end) = (span.range().start + offset, span.range().end + offset);
        let same_place = file.replacements.get(&(start, end));
        if same_place.is_some_and(|texts| texts.iter().any(|it| it == text)) {
            return Ok(());
        }
        // No two overlap, so of those that start before this one ends, the last reaches furthest.
        let last = file.replacements.range(..(end, 0)).next_back();
        if last.is_some_and(|((_, other_end), _)| start < *other_end) {
            let error = Diagnostic::error("Two edits disagree");
            return Err(error.detail(format!("Both would change the same text at {span}.")));
        }
        let texts = file.replacements.entry((start, end)).or_default();
        texts.push(text.to_owned());
        Ok(())
    }

    /// It fails if the file is no longer that source text.
    fn file_of(&mut self, id: FileId) -> Result<&mut EditedFile, Diagnostic> {
        let source = id.source();
        let path = Path::new(&*source.name);
        let mut before = None;
        if self.files.get(path).is_none_or(|it| it.checked != Some(id)) {
            let bytes = match self.loaded(path)? {
                Some(bytes) => bytes,
                None => write::read(self.environment, path)?.unwrap_or_default(),
            };
            if syntax::source_text(syntax::without_byte_order_mark(&bytes)) != *source.text {
                return Err(write::changed_meanwhile(path));
            }
            before = Some(bytes);
        }
        let file = self.file(path, before);
        file.checked = Some(id);
        Ok(file)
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
            checked: None,
            replacements: BTreeMap::new(),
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
    fn edited(self) -> Vec<u8> {
        let original = self.before.as_deref().unwrap_or_default();
        let first_line = original.split_inclusive(|byte| *byte == b'\n').next();
        let line_break = match first_line {
            Some(line) if line.ends_with(b"\r\n") => "\r\n",
            _ => "\n",
        };
        let mut text = Vec::new();
        let mut copied = 0;
        for (&(start, end), new) in &self.replacements {
            text.extend(&original[copied..start]);
            text.extend(new.concat().replace('\n', line_break).bytes());
            copied = end;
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
