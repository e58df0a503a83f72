//! The patterns of `fileset`: `*`, `?`, `[a-z]`, `[^a-z]`, `{a,b}`, and `**` for any directories.

use std::fs;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::paths::clean;
use crate::system::{Listing, with_stack};

const MAX_ALTERNATIVES: usize = 10_000;

enum Part {
    Name(String),
    Wildcard(GlobMatcher),
    AnyDepth,
}

#[derive(Default)]
pub(super) struct Found {
    /// Relative to the directory that was searched.
    pub files: Vec<String>,
    /// Every path that a file was looked for in, whether or not it is a directory.
    searched: Vec<PathBuf>,
}

impl Found {
    pub(super) fn listing(&self, directory: &Path) -> Listing {
        let below = self.searched.iter().filter(|path| path.is_dir());
        Listing {
            files: self.files.iter().map(|file| directory.join(file)).collect(),
            directories: below.cloned().chain([directory.to_owned()]).collect(),
        }
    }
}

/// The regular files that match. Symbolic links are followed.
pub(super) fn files(directory: &Path, pattern: &str) -> Result<Found, String> {
    let mut search = Search {
        directory,
        found: Found::default(),
        ancestors: Vec::new(),
    };
    for alternative in expand_braces(pattern)? {
        let cleaned = clean(alternative.trim_start_matches('/'));
        let mut parts = cleaned
            .split('/')
            .map(part)
            .collect::<Result<Vec<_>, _>>()?;
        if matches!(parts.last(), Some(Part::AnyDepth)) {
            parts.push(part("*")?);
        }
        parts.dedup_by(|a, b| matches!((a, b), (Part::AnyDepth, Part::AnyDepth)));
        search.visit(Path::new(""), &parts);
    }
    Ok(search.found)
}

/// Alternatives may hold slashes, so they are multiplied out before the pattern is split.
fn expand_braces(pattern: &str) -> Result<Vec<String>, String> {
    let mut pending = vec![pattern.to_owned()];
    let mut expanded = Vec::new();
    while let Some(pattern) = pending.pop() {
        let cuts = first_group(&pattern)?;
        let (Some(&open), Some(&close)) = (cuts.first(), cuts.last()) else {
            expanded.push(pattern);
            continue;
        };
        let choices = cuts.windows(2).map(|cut| &pattern[cut[0] + 1..cut[1]]);
        pending.extend(
            choices.map(|choice| [&pattern[..open], choice, &pattern[close + 1..]].concat()),
        );
        if pending.len() + expanded.len() > MAX_ALTERNATIVES {
            return Err(format!("it has more than {MAX_ALTERNATIVES} alternatives"));
        }
    }
    Ok(expanded)
}

/// The offsets of the braces and commas of the first `{..}`, if there is one.
fn first_group(pattern: &str) -> Result<Vec<usize>, String> {
    let mut cuts = Vec::new();
    let mut depth = 0;
    let mut bytes = pattern.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, depth) {
            (b'\\', _) => _ = bytes.next(),
            (b'{', 0) | (b',' | b'}', 1) => cuts.push(at),
            _ => {}
        }
        match (byte, depth) {
            (b'{', _) => depth += 1,
            (b'}', 1) => return Ok(cuts),
            (b'}', 2..) => depth -= 1,
            _ => {}
        }
    }
    if depth == 0 {
        Ok(cuts)
    } else {
        Err("a `{` is never closed".into())
    }
}

fn part(text: &str) -> Result<Part, String> {
    if text == "**" {
        return Ok(Part::AnyDepth);
    }
    if !text.contains(['*', '?', '[', '\\']) {
        return Ok(Part::Name(text.to_owned()));
    }
    // Only `^` negates a class. globset takes `!` too, unless something else comes first.
    let text = text.replace("[!", "[/!");
    let glob = GlobBuilder::new(&text).backslash_escape(true).build();
    glob.map(|glob| Part::Wildcard(glob.compile_matcher()))
        .map_err(|error| error.kind().to_string())
}

struct Search<'a> {
    directory: &'a Path,
    found: Found,
    /// The real paths of the directories that `**` is inside, so that a loop of links ends.
    ancestors: Vec<PathBuf>,
}

impl Search<'_> {
    fn visit(&mut self, relative: &Path, parts: &[Part]) {
        with_stack(|| {
            let path = self.directory.join(relative);
            let names = || {
                fs::read_dir(&path)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| entry.file_name())
            };
            if !parts.is_empty() {
                self.found.searched.push(path.clone());
            }
            match parts {
                [] if path.is_file() => self
                    .found
                    .files
                    .push(relative.to_string_lossy().into_owned()),
                [] => {}
                [Part::Name(name), rest @ ..] => self.visit(&relative.join(name), rest),
                [Part::Wildcard(matcher), rest @ ..] => {
                    for name in names().filter(|name| matcher.is_match(name)) {
                        self.visit(&relative.join(name), rest);
                    }
                }
                [Part::AnyDepth, rest @ ..] => {
                    let Ok(real) = path.canonicalize() else {
                        return;
                    };
                    if !real.is_dir() || self.ancestors.contains(&real) {
                        return;
                    }
                    self.visit(relative, rest);
                    self.ancestors.push(real);
                    for name in names() {
                        self.visit(&relative.join(name), parts);
                    }
                    self.ancestors.pop();
                }
            }
        })
    }
}
