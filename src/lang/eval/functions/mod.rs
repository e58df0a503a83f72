//! The built-in functions, one file per family.

mod characters;
mod collections;
mod context;
mod conversion;
mod crypto;
mod csv;
mod datetime;
mod encoding;
mod files;
mod format;
mod function;
mod glob;
mod guard;
mod gzip;
mod lists;
mod maps;
mod network;
mod numbers;
mod paths;
mod pattern;
mod printf;
mod rsa_key;
mod sensitivity;
mod sets;
mod strings;
mod templates;
mod text_encoding;

mod yaml;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub use context::{FunctionContext, Phase, ResultRecord};
pub use function::{CallError, Function, Host, Parameter};
pub use guard::Guard;

static FUNCTIONS: LazyLock<FxHashMap<&str, Function>> = LazyLock::new(|| {
    let families = [
        collections::functions,
        conversion::functions,
        crypto::functions,
        csv::functions,
        datetime::functions,
        encoding::functions,
        files::functions,
        format::functions,
        lists::functions,
        maps::functions,
        network::functions,
        numbers::functions,
        paths::functions,
        pattern::functions,
        sensitivity::functions,
        sets::functions,
        strings::functions,
        templates::functions,
        text_encoding::functions,
        yaml::functions,
    ];
    let functions = families.into_iter().flat_map(|family| family());
    functions
        .map(|function| (function.name, function))
        .collect()
});

/// Whether a built-in function looks at the disk.
pub fn reads_files(name: &str) -> bool {
    FUNCTIONS
        .get(name)
        .is_some_and(|function| function.reads_files)
}

/// The built-in function called `name` or `core::name`.
///
/// `try`, `can` and `convert` are listed for their signatures, but take expressions rather than
/// values, so the evaluator runs them itself.
pub fn lookup(name: &str) -> Option<&'static Function> {
    FUNCTIONS.get(name.strip_prefix("core::").unwrap_or(name))
}

/// Every built-in function, sorted by name.
pub fn all() -> impl Iterator<Item = &'static Function> {
    let mut functions: Vec<_> = FUNCTIONS.values().collect();
    functions.sort_by_key(|function| function.name);
    functions.into_iter()
}

#[cfg(test)]
mod tests;
