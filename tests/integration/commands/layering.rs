//! The dependency rules of the architecture.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// Each source file's path under `src`, and its code without comments and unit tests.
fn sources() -> Vec<(String, String)> {
    let files = walkdir::WalkDir::new(src()).into_iter().map(Result::unwrap);
    let files = files.filter(|file| file.path().extension().is_some_and(|ending| ending == "rs"));
    let read = |file: walkdir::DirEntry| {
        let text = fs::read_to_string(file.path()).unwrap();
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code: Vec<_> = product
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        (
            file.path()
                .strip_prefix(src())
                .unwrap()
                .display()
                .to_string(),
            code.join("\n"),
        )
    };
    files.map(read).collect()
}

/// The first name of every path that starts at `crate`, also inside `use crate::{..}`.
fn layers_used(code: &str) -> Vec<String> {
    let mut names = Vec::new();
    for rest in code.split("crate::").skip(1) {
        let (mut depth, mut at_start) = (0, true);
        for (index, c) in rest.char_indices() {
            match c {
                '{' => (depth, at_start) = (depth + 1, depth == 0),
                '}' => depth -= 1,
                ',' => at_start = depth == 1,
                _ if at_start && c.is_alphabetic() => {
                    names.push(
                        rest[index..]
                            .chars()
                            .take_while(|c| c.is_alphanumeric() || *c == '_')
                            .collect(),
                    );
                    at_start = false;
                }
                _ => {}
            }
            if depth == 0 {
                break;
            }
        }
    }
    names
}

#[test]
fn grouped_imports_are_read() {
    let code = "use crate::{addr::{A, B}, state}; crate::plan::f(a, b)";
    assert_eq!(layers_used(code), ["addr", "state", "plan"]);
}

#[test]
fn a_layer_uses_only_the_layers_before_it() {
    let lib = fs::read_to_string(src().join("lib.rs")).unwrap();
    let declared = Regex::new(r"(?m)^(?:pub )?mod (\w+);").unwrap();
    let layers: Vec<_> = declared
        .captures_iter(&lib)
        .map(|found| found[1].to_owned())
        .collect();
    let rank = |name: &str| layers.iter().position(|layer| layer == name);
    assert!(rank("diag").unwrap() < rank("cli").unwrap());
    let mut faults = Vec::new();
    for (path, code) in sources() {
        let own = rank(path.split(['/', '.']).next().unwrap());
        let higher = layers_used(&code)
            .into_iter()
            .filter(|used| rank(used) > own);
        faults.extend(higher.map(|used| format!("{path} uses {used}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn outside_interfaces_stay_in_their_own_layers() {
    let rules: [(&str, &[&str]); 5] = [
        (r"\bplanwalk_ui\b", &["report/", "cli/"]),
        (r"\bplanwalk_proto\b", &["provider/plugin/"]),
        (r"\bhcl::", &["syntax/"]),
        (r"\benv::(args|vars?)(_os)?\b", &["cli/"]),
        (r"\be?print(ln)?!", &[]),
    ];
    let sources = sources();
    let mut faults = Vec::new();
    for (pattern, allowed) in rules {
        let pattern = Regex::new(pattern).unwrap();
        let others = sources
            .iter()
            .filter(|(path, _)| !allowed.iter().any(|folder| path.starts_with(folder)));
        faults.extend(others.filter_map(|(path, code)| {
            Some(format!("{path} uses {}", pattern.find(code)?.as_str()))
        }));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_ui_does_not_depend_on_the_engine() {
    let manifest = fs::read_to_string(src().join("../ui/Cargo.toml")).unwrap();
    assert!(!manifest.lines().any(|line| line.starts_with("planwalk")));
}
