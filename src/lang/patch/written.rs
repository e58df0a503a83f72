//! The blocks of a module as they are written, before overrides are merged and meta-arguments taken.

use rustc_hash::FxHashMap;

use crate::addr::{ModulePath, Name};
use crate::config::{Config, ModuleNode, files};
use crate::diag::Diagnostics;
use crate::syntax::Block;

/// By their type, followed by their labels.
type Blocks = FxHashMap<Vec<Name>, Vec<Block>>;

/// Parses a module's files when it is first asked about them. Spans are those of the configuration.
pub struct WrittenBlocks<'a> {
    dirs: FxHashMap<&'a ModulePath, &'a str>,
    config: &'a Config,
    by_dir: FxHashMap<&'a str, Blocks>,
}

impl<'a> WrittenBlocks<'a> {
    pub fn new(config: &'a Config) -> Self {
        let modules = config.snapshot.modules.iter();
        Self {
            dirs: modules.map(|it| (&it.path, &*it.dir)).collect(),
            config,
            by_dir: FxHashMap::default(),
        }
    }

    /// The `resource`, `module` or `variable` block with this header, and then those that override
    /// it, in their order.
    pub fn find(&mut self, module: &ModuleNode, kind: &str, labels: &[&str]) -> Vec<Block> {
        let Some(&dir) = self.dirs.get(&module.path) else {
            return Vec::new();
        };
        let blocks = (self.by_dir.entry(dir)).or_insert_with(|| read(self.config, module, dir));
        let header: Vec<_> = [kind]
            .iter()
            .chain(labels)
            .map(|it| Name::from(*it))
            .collect();
        blocks.get(&header).cloned().unwrap_or_default()
    }
}

fn read(config: &Config, module: &ModuleNode, dir: &str) -> Blocks {
    let mut blocks = Blocks::default();
    let Some(contents) = config.snapshot.dirs.get(dir) else {
        return blocks;
    };
    let label_count = |name: &str| match name {
        "resource" => Some(2),
        "module" | "variable" => Some(1),
        _ => None,
    };
    // The configuration has loaded, so its problems have been reported.
    let known = &mut Diagnostics::new();
    let mut parsed = files::parse(&module.dir, contents, None, known);
    parsed.sort_by_key(|file| file.is_override);
    for file in parsed {
        for block in file.body.with_blocks(label_count, known).blocks.iter() {
            let labels = block.labels.iter().map(|it| &it.text);
            let header = [&block.name].into_iter().chain(labels).cloned().collect();
            blocks.entry(header).or_default().push(block.clone());
        }
    }
    blocks
}
