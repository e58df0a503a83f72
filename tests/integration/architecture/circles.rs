//! Finds the import circles that cross a folder.
//!
//! A file imports another if it names something that the other defines. Re-exports are followed, so
//! a `mod.rs` that only declares and re-exports is in no circle. Within each folder, the plain files
//! may form circles among themselves, but no circle may pass through a subfolder.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::source::File;

type Module<'a> = Vec<&'a str>;

struct Crate<'a> {
    modules: BTreeMap<Module<'a>, (&'a str, File<'a>)>,
}

/// What a path leads to.
enum Target<'a> {
    Module(Module<'a>),
    ItemIn(Module<'a>),
}

impl<'a> Crate<'a> {
    fn new(files: &'a BTreeMap<String, String>) -> Self {
        let mut modules = BTreeMap::new();
        for (name, code) in files {
            let mut module: Module = name.trim_end_matches(".rs").split('/').collect();
            module.pop_if(|last| matches!(*last, "mod" | "lib"));
            modules.insert(module, (name.as_str(), File::parse(code)));
        }
        Self { modules }
    }

    /// `None` for what is not in this crate, or is a local name.
    fn resolve(&self, from: &Module<'a>, path: &[&'a str], depth: usize) -> Option<Target<'a>> {
        let mut module = from.clone();
        for (index, &name) in path.iter().enumerate() {
            match name {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ => match self.look_up(&module, name, index + 1 == path.len(), depth)? {
                    Target::Module(inner) => module = inner,
                    item @ Target::ItemIn(_) => return Some(item),
                },
            }
        }
        Some(Target::Module(module))
    }

    /// A function may have the name of a module, and is meant if the name ends the path.
    fn look_up(
        &self,
        module: &Module<'a>,
        name: &'a str,
        is_last: bool,
        depth: usize,
    ) -> Option<Target<'a>> {
        let (_, file) = self.modules.get(module)?;
        let child = [module.as_slice(), &[name]].concat();
        let has_child = self.modules.contains_key(&child);
        if has_child && !is_last {
            return Some(Target::Module(child));
        }
        // Globs can lead back to where they started.
        if depth > 8 {
            return None;
        }
        for import in file.uses.iter().filter(|import| import.name == name) {
            match self.resolve(module, &import.path, depth + 1) {
                Some(Target::ItemIn(_)) if !is_last && name.starts_with(char::is_lowercase) => {}
                target => return target,
            }
        }
        if file.items.contains(&name) && (is_last || name.starts_with(char::is_uppercase)) {
            return Some(Target::ItemIn(module.clone()));
        }
        if has_child {
            return Some(Target::Module(child));
        }
        for glob in file.uses.iter().filter(|import| import.name == "*") {
            if glob.path[0].starts_with(char::is_lowercase)
                && let Some(Target::Module(source)) = self.resolve(module, &glob.path, depth + 4)
                && let Some(target) = self.look_up(&source, name, is_last, depth + 1)
            {
                return Some(target);
            }
        }
        None
    }

    /// Each pair of an importing and an imported file, with one name that joins them.
    fn imports(&self) -> BTreeMap<(&'a str, &'a str), String> {
        let mut imports = BTreeMap::new();
        for (module, (name, file)) in &self.modules {
            let mut paths: BTreeSet<&[&str]> = file.paths.iter().map(Vec::as_slice).collect();
            // A trait is used without being named, so only a folder's own file may re-export.
            if !name.ends_with("mod.rs") && *name != "lib.rs" {
                paths.extend(file.uses.iter().map(|import| import.path.as_slice()));
            }
            for path in paths {
                if let Some(Target::ItemIn(other)) = self.resolve(module, path, 0) {
                    let pair = (*name, self.modules[&other].0);
                    imports.entry(pair).or_insert_with(|| path.join("::"));
                }
            }
        }
        imports
    }
}

/// One circle for each folder that is in any, in words.
pub(crate) fn circles(files: &BTreeMap<String, String>) -> Vec<String> {
    // The nodes are files and folders, and an edge joins two of them that lie side by side.
    let mut edges: BTreeMap<&str, BTreeMap<&str, String>> = BTreeMap::new();
    for ((from, to), name) in Crate::new(files).imports() {
        if from != to {
            let (source, target) = (entry_apart_from(from, to), entry_apart_from(to, from));
            let reason = format!("{from} uses {name} of {to}");
            edges.entry(source).or_default().insert(target, reason);
        }
    }
    let mut circles = Vec::new();
    for &folder in edges.keys().filter(|node| node.ends_with('/')) {
        let mut reached = BTreeSet::new();
        let mut queue = VecDeque::from([(folder, format!("{folder} is in a circle:"))]);
        while let Some((node, route)) = queue.pop_front() {
            if node == folder && !reached.is_empty() {
                circles.push(route);
                break;
            }
            for (&next, reason) in edges.get(node).into_iter().flatten() {
                if reached.insert(next) {
                    queue.push_back((next, format!("{route}\n  {reason}")));
                }
            }
        }
    }
    circles
}

/// The outermost folder that holds `file` but not `other`, or else `file` itself.
fn entry_apart_from<'a>(file: &'a str, other: &str) -> &'a str {
    file.match_indices('/')
        .map(|(at, _)| &file[..=at])
        .find(|folder| !other.starts_with(folder))
        .unwrap_or(file)
}
