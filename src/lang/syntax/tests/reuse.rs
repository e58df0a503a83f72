//! A cached parse equals a fresh one, wherever the blocks have moved.

use crate::syntax::{self, ParseCache};

const BLOCKS: [&str; 3] = [
    "a \"label\" {\n  x = [for k, v in f(y...) : -v[*].z[0] if !k]\n  inner {\n    y = { (k) = a ? 1 + 2 : \"${b}\" }\n  }\n}\n",
    "b {\n  text = \"%{if x}${y}%{else}%{for v in z}.%{endfor}%{endif}\"\n}\n",
    "c = 1\n",
];

/// The whole tree with the place of each node, but without the identities of expressions.
fn described(body: &syntax::Body) -> String {
    let identity = regex::Regex::new(r"ExprId\(\d+\)").unwrap();
    identity.replace_all(&format!("{body:?}"), "").into_owned()
}

#[track_caller]
fn parse(cache: &mut ParseCache, name: &str, text: &str) -> syntax::Body {
    let cached = cache.parse_file(name, text.as_bytes()).unwrap();
    let fresh = syntax::parse_file(name, text.as_bytes()).unwrap();
    assert_eq!(described(&cached), described(&fresh));
    cached
}

#[test]
fn only_changed_blocks_are_parsed_again() {
    let [a, b, c] = BLOCKS;
    let mut cache = ParseCache::default();
    parse(&mut cache, "main.tf", &format!("{a}{b}{c}"));
    assert_eq!(cache.parsed_items(), 3);
    cache.forget_unused();
    parse(
        &mut cache,
        "main.tf",
        &format!("# moved\n{c}\n{a}new {{}}\n"),
    );
    parse(&mut cache, "other.tf", b);
    assert_eq!(cache.parsed_items(), 4);
}

#[test]
fn equal_blocks_have_their_own_places_and_identities() {
    let body = parse(&mut ParseCache::default(), "main.tf", &BLOCKS[1].repeat(2));
    let id = |block: usize| body.blocks[block].body.attributes[0].value.id;
    assert_ne!(id(0), id(1));
}

#[test]
fn a_block_that_a_round_did_not_use_is_forgotten() {
    let mut cache = ParseCache::default();
    for block in [BLOCKS[0], BLOCKS[1], BLOCKS[0]] {
        parse(&mut cache, "main.tf", block);
        cache.forget_unused();
    }
    assert_eq!(cache.parsed_items(), 3);
}

#[test]
fn errors_are_reported_each_time() {
    let mut cache = ParseCache::default();
    for _ in 0..2 {
        let file = b"a = 1\na = 1\nb = +\n";
        assert_eq!(cache.parse_file("main.tf", file).unwrap_err().len(), 2);
    }
}
