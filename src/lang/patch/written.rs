//! The blocks of a module as they are written, before overrides are merged and meta-arguments taken.

use rustc_hash::FxHashMap;

use crate::config::files::{self, ParsedFile};
use crate::config::{Config, ModuleNode};
use crate::diag::Diagnostics;
use crate::syntax::Block;

/// Parses a module's files when it is first asked about them. Spans are those of the configuration.
pub struct WrittenBlocks<'a> {
    config: &'a Config,
    by_dir: FxHashMap<&'a str, Vec<ParsedFile>>,
}

impl<'a> WrittenBlocks<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self {
            config,
            by_dir: FxHashMap::default(),
        }
    }

    /// The top-level block with this header, and then those that override it, in their order.
    pub fn find(&mut self, module: &ModuleNode, kind: &str, labels: &[&str]) -> Vec<Block> {
        let snapshot = &self.config.snapshot;
        let stored = snapshot.modules.iter().find(|it| it.path == module.path);
        let Some((dir, contents)) = stored.and_then(|it| snapshot.dirs.get_key_value(&it.dir))
        else {
            return Vec::new();
        };
        // The configuration has loaded, so its problems have been reported.
        let known = &mut Diagnostics::new();
        let parsed = self.by_dir.entry(dir).or_insert_with(|| {
            let mut parsed = files::parse(&module.dir, contents, None, known);
            parsed.sort_by_key(|file| file.is_override);
            parsed
        });
        let mut found = Vec::new();
        for file in parsed {
            let label_count = |name: &str| (name == kind).then_some(labels.len());
            let body = file.body.with_blocks(label_count, known);
            for block in body.blocks_named(kind) {
                let written = block.labels.iter().map(|it| &*it.text);
                if written.eq(labels.iter().copied()) {
                    found.push(block.clone());
                }
            }
        }
        found
    }
}
