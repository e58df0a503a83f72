//! The rules of `docs/architecture.md` that Cargo does not enforce by itself.

mod circles;
mod source;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex::Regex;

use self::circles::circles;
use self::source::{CRATES, read_crate, tokens};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn no_import_circle_crosses_a_folder() {
    for folder in CRATES {
        let files = read_crate(&root().join(folder));
        assert!(files.contains_key("lib.rs"), "{folder} is not a crate");
        let circles = circles(&files);
        assert!(circles.is_empty(), "in {folder}:\n{}", circles.join("\n"));
    }
}

fn circles_in(files: &[(&str, &str)]) -> Vec<String> {
    let files: BTreeMap<_, _> = files
        .iter()
        .map(|(name, code)| (name.to_string(), code.to_string()))
        .collect();
    circles(&files)
}

#[test]
fn a_circle_is_found_through_any_way_of_naming() {
    for way_back in [
        "use crate::a::A; fn f(_: A) {}",
        "use crate::{a::{self, inner}}; fn f(_: a::A) {}",
        "use crate::a as first; fn f() { first::inner::A::new() }",
        "use crate::a::*; fn f(_: A) {}",
        "fn f(_: super::a::A) {}",
        "use crate::Exported; fn f(_: Exported) {}",
    ] {
        let circles = circles_in(&[
            ("lib.rs", "mod a; mod b; pub use a::A as Exported;"),
            ("a/mod.rs", "mod inner; pub use inner::A;"),
            ("a/inner.rs", "use crate::b::B; pub struct A(B);"),
            ("b/mod.rs", &format!("pub struct B; {way_back}")),
        ]);
        assert_eq!(circles.len(), 2, "{way_back}: {circles:?}");
    }
}

#[test]
fn a_folder_may_not_be_in_a_circle_with_the_file_above_it() {
    let circles = circles_in(&[
        ("lib.rs", "mod a; pub struct Top; fn f() { a::g(); }"),
        ("a/mod.rs", "use super::Top; pub fn g() -> Top { Top }"),
    ]);
    assert_eq!(
        circles,
        ["a/ is in a circle:\n  a/mod.rs uses Top of lib.rs\n  lib.rs uses a::g of a/mod.rs"]
    );
}

#[test]
fn neighbouring_files_re_exports_and_prose_make_no_circle() {
    let circles = circles_in(&[
        ("lib.rs", "mod a; mod b; pub use a::X; pub use b::B;"),
        ("a/mod.rs", "mod x; mod y; pub use x::X; pub use y::Y;"),
        ("a/x.rs", "use super::Y; pub struct X(Y, crate::B);"),
        ("a/y.rs", "use super::X; pub struct Y(X);"),
        (
            "b/mod.rs",
            "// crate::X\npub struct B; const C: (char, &str) = ('\"', \"crate::X\");",
        ),
    ]);
    assert_eq!(circles, [""; 0]);
}

/// What may be named only in certain places, and those places.
const CONFINED: [(&str, &[&str]); 9] = [
    (r"\bplanwalk_proto\b", &["src/engine/provider/plugin/"]),
    (r"\bhcl::", &["src/lang/syntax/"]),
    (r"\be?print(ln)? !", &[]),
    (r"\bset_current_dir\b", &["src/cli/entry.rs"]),
    (
        r"\benv::(args|vars?|current_dir)(_os)?\b",
        &["src/cli/entry.rs"],
    ),
    (r"\bprocess::exit\b", &["src/cli/term/signals/listener.rs"]),
    (
        r"\bnew_(multi|current)_thread\b|\breqwest::blocking\b",
        &["src/lang/system/runtime.rs"],
    ),
    (r"\breqwest::Client(Builder)?\b", &["src/remote/http/"]),
    // A named temporary file is how a second atomic writer would begin.
    (
        r"\bNamedTempFile::|\. tempfile(_in)? \(",
        &["src/lang/system/files.rs", "src/remote/temporary.rs"],
    ),
];

#[test]
fn each_outside_interface_is_used_in_one_place() {
    let rules = CONFINED.map(|(pattern, places)| (Regex::new(pattern).unwrap(), places));
    let mut breaches = Vec::new();
    for folder in CRATES {
        for (name, code) in read_crate(&root().join(folder)) {
            let path = format!("{folder}/{name}");
            let code = tokens(&code).join(" ").replace(" :: ", "::");
            for (pattern, places) in &rules {
                if let Some(found) = pattern.find(&code)
                    && !places.iter().any(|place| path.starts_with(place))
                {
                    breaches.push(format!("{path} uses {}", found.as_str()));
                }
            }
        }
    }
    assert!(breaches.is_empty(), "{breaches:#?}");
}

#[test]
fn each_crate_depends_only_on_those_below_it() {
    let allowed: [(&str, &[&str]); 5] = [
        ("proto", &[]),
        ("ui", &[]),
        ("src/lang", &[]),
        ("src/engine", &["planwalk-lang", "planwalk-proto"]),
        ("src/remote", &["planwalk-lang"]),
    ];
    let network = Regex::new("aws|object_store|reqwest|rustls|ssh|pgp|postgres|otlp").unwrap();
    for (folder, below) in allowed {
        let manifest = fs::read_to_string(root().join(folder).join("Cargo.toml")).unwrap();
        let dependencies = manifest
            .lines()
            .filter_map(|line| line.strip_suffix(".workspace = true"));
        for dependency in dependencies {
            let is_ours = dependency.starts_with("planwalk");
            assert!(
                !is_ours || below.contains(&dependency),
                "{folder} depends on {dependency}"
            );
            assert!(
                folder == "src/remote" || !network.is_match(dependency),
                "{folder} depends on {dependency}"
            );
        }
    }
}
