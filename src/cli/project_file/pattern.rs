//! Patterns for names, directories and addresses.
//!
//! An address is matched step by step and not as text, so a dot or bracket in an instance key
//! means nothing, and a pattern that could match no address is an error.

use std::path::Path;

use planwalk_lang::addr::{InstanceKey, Mode, ModuleStep, ResourceInstance};
use planwalk_lang::syntax::address::parse_resource_instance;

const SHAPES: &str = "A pattern names a module, as in `module.db`, or a resource, as in `aws_instance.web` or `aws_instance.*`. `**.` before it stands for any modules.";
const KEYS: &str =
    "A key is a number, a string in double quotes or a star, as in `[0]`, `[\"a\"]` or `[*]`.";

/// Text in which each `*` stands for any run of characters. It holds the pieces between the stars.
pub(super) struct Glob(Vec<String>);

impl Glob {
    /// For the name of a type, resource or module.
    pub(super) fn name(text: &str) -> Result<Self, String> {
        let is_allowed = |c: char| !c.is_ascii() || c.is_alphanumeric() || "_-*".contains(c);
        let is_name = text.chars().all(is_allowed) && !text.contains(char::is_whitespace);
        if text.is_empty() || !is_name || text.contains("**") {
            return Err(format!(
                "{text:?} is not a name. A name has letters, digits, `_` and `-`, and `*` stands for any of them."
            ));
        }
        Ok(Self::split(text))
    }

    pub(super) fn workspace(text: &str) -> Result<Self, String> {
        let plain = text.replace('*', "x");
        if plain.is_empty() || planwalk_remote::backend::check_workspace_name(&plain).is_err() {
            return Err(format!("No workspace can have the name {text:?}."));
        }
        Ok(Self::split(text))
    }

    fn split(text: &str) -> Self {
        Self(text.split('*').map(str::to_owned).collect())
    }

    /// For what stands between the quotes of a key. It has the language's escapes, and `\*`.
    fn quoted(text: &str) -> Option<Self> {
        let mut pieces = Vec::new();
        let mut piece = String::new();
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            match character {
                '*' => pieces.push(unescape(&std::mem::take(&mut piece))?),
                '\\' => match characters.next()? {
                    '*' => piece.push('*'),
                    other => piece.extend(['\\', other]),
                },
                _ => piece.push(character),
            }
        }
        pieces.push(unescape(&piece)?);
        Some(Self(pieces))
    }

    pub(super) fn matches(&self, text: &str) -> bool {
        let [first, middle @ .., last] = self.0.as_slice() else {
            return self.0 == [text];
        };
        let Some(mut rest) = text.strip_prefix(first.as_str()) else {
            return false;
        };
        for piece in middle {
            match rest.split_once(piece.as_str()) {
                Some((_, after)) => rest = after,
                None => return false,
            }
        }
        rest.ends_with(last.as_str())
    }
}

/// A directory below the project file, and all that is in it. `None` stands for `**`.
pub(crate) struct DirectoryPattern(Vec<Option<Glob>>);

impl DirectoryPattern {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let mut steps = Vec::new();
        for step in text.strip_suffix('/').unwrap_or(text).split('/') {
            match step {
                "." => {}
                "**" => steps.push(None),
                _ if step.is_empty() || step == ".." || step.contains(['\\', '?', '[', '{']) => {
                    return Err(format!(
                        "{text:?} is not a directory below this file, such as `envs/prod` or `**/prod-*`."
                    ));
                }
                _ => steps.push(Some(Glob::split(step))),
            }
        }
        Ok(Self(steps))
    }

    pub(crate) fn matches(&self, directory: &Path) -> bool {
        directory
            .ancestors()
            .any(|outer| self.matches_exactly(outer))
    }

    /// Whether it names the directory itself, and not one around it.
    pub(crate) fn matches_exactly(&self, directory: &Path) -> bool {
        let names: Vec<_> = directory.iter().map(|it| it.to_string_lossy()).collect();
        Self::fits(&self.0, &names)
    }

    fn fits(steps: &[Option<Glob>], names: &[impl AsRef<str>]) -> bool {
        match (steps, names) {
            ([], _) => names.is_empty(),
            ([None, rest @ ..], _) => {
                (0..=names.len()).any(|skipped| Self::fits(rest, &names[skipped..]))
            }
            ([Some(glob), rest @ ..], [name, below @ ..]) => {
                glob.matches(name.as_ref()) && Self::fits(rest, below)
            }
            (_, []) => false,
        }
    }
}

/// `PATH` or `PATH@WORKSPACE`. The path names whole directories, and a lone `*` any at all.
pub(crate) struct RootPattern {
    path: DirectoryPattern,
    workspace: Option<Glob>,
}

impl RootPattern {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let (path, workspace) = match text.rsplit_once('@') {
            Some((path, workspace)) => (path, Some(Glob::workspace(workspace)?)),
            None => (text, None),
        };
        let path =
            DirectoryPattern::parse(if path == "*" { "**" } else { path }).map_err(|_| {
                format!(
                    "{text:?} is not a pattern for roots, such as `network`, `apps/*` or `*@prod`."
                )
            })?;
        Ok(Self { path, workspace })
    }

    pub(crate) fn matches(&self, directory: &Path, workspace: &str) -> bool {
        self.workspace
            .as_ref()
            .is_none_or(|glob| glob.matches(workspace))
            && self.path.matches_exactly(directory)
    }

    pub(crate) fn names_workspace(&self) -> bool {
        self.workspace.is_some()
    }
}

/// Reads the text of a key as `-target` would.
fn unescape(text: &str) -> Option<String> {
    match parse_resource_instance(&format!("a.b[\"{text}\"]"))
        .ok()?
        .key
    {
        InstanceKey::Str(key) => Some(key.to_string()),
        _ => None,
    }
}

enum KeyPattern {
    /// `[*]`, or no key at all.
    Any,
    Int(i64),
    Str(Glob),
}

impl KeyPattern {
    /// `text` is what stands between the brackets.
    fn parse(text: &str) -> Option<Self> {
        if text == "*" {
            return Some(Self::Any);
        }
        match text.strip_prefix('"') {
            Some(rest) => Glob::quoted(rest.strip_suffix('"')?).map(Self::Str),
            None => text.parse().ok().filter(|index| *index >= 0).map(Self::Int),
        }
    }

    fn matches(&self, key: &InstanceKey) -> bool {
        match (self, key) {
            (Self::Any, _) => true,
            (Self::Int(wanted), InstanceKey::Int(index)) => wanted == index,
            (Self::Str(glob), InstanceKey::Str(key)) => glob.matches(key),
            _ => false,
        }
    }
}

/// The name and key of a module call or a resource.
struct InstancePattern {
    name: Glob,
    key: KeyPattern,
}

impl InstancePattern {
    fn parse(step: &str) -> Result<Self, String> {
        let Some((name, key)) = step.split_once('[') else {
            return Ok(Self {
                name: Glob::name(step)?,
                key: KeyPattern::Any,
            });
        };
        let key = key.strip_suffix(']').and_then(KeyPattern::parse);
        Ok(Self {
            name: Glob::name(name)?,
            key: key.ok_or(KEYS)?,
        })
    }

    fn matches(&self, name: &str, key: &InstanceKey) -> bool {
        self.name.matches(name) && self.key.matches(key)
    }
}

enum ModulePattern {
    /// `**`: any number of modules, or none.
    AnyDepth,
    Call(InstancePattern),
}

struct ResourcePattern {
    mode: Mode,
    type_name: Glob,
    instance: InstancePattern,
}

impl ResourcePattern {
    fn parse(mode: Mode, type_name: &str, name: &str) -> Result<Self, String> {
        Ok(Self {
            mode,
            type_name: Glob::name(type_name)?,
            instance: InstancePattern::parse(name)?,
        })
    }

    fn matches(&self, address: &ResourceInstance) -> bool {
        let local = &address.resource.local;
        self.mode == local.mode
            && self.type_name.matches(&local.type_name)
            && self.instance.matches(&local.name, &address.key)
    }
}

pub(super) struct AddressPattern {
    modules: Vec<ModulePattern>,
    /// Without one, the pattern covers all that is in the modules, at any depth.
    resource: Option<ResourcePattern>,
}

impl AddressPattern {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let steps = split_steps(text);
        let mut rest = steps.as_slice();
        let mut modules = Vec::new();
        let resource = loop {
            match rest {
                ["**", "**", ..] | ["data" | "module"] | ["data", _] => return Err(SHAPES.into()),
                ["**", after @ ..] => {
                    modules.push(ModulePattern::AnyDepth);
                    rest = after;
                }
                ["module", call, after @ ..] => {
                    modules.push(ModulePattern::Call(InstancePattern::parse(call)?));
                    rest = after;
                }
                [] | ["*"] => break None,
                ["data", type_name, name] => {
                    break Some(ResourcePattern::parse(Mode::Data, type_name, name)?);
                }
                [type_name, name] => {
                    break Some(ResourcePattern::parse(Mode::Managed, type_name, name)?);
                }
                _ => return Err(SHAPES.into()),
            }
        };
        Ok(Self { modules, resource })
    }

    pub(super) fn matches(&self, address: &ResourceInstance) -> bool {
        let resource = self.resource.as_ref();
        resource.is_none_or(|resource| resource.matches(address))
            && self.modules_match(&self.modules, address.module().steps())
    }

    fn modules_match(&self, patterns: &[ModulePattern], steps: &[ModuleStep]) -> bool {
        match (patterns, steps) {
            ([], _) => steps.is_empty() || self.resource.is_none(),
            ([ModulePattern::AnyDepth, rest @ ..], _) => {
                (0..=steps.len()).any(|skipped| self.modules_match(rest, &steps[skipped..]))
            }
            ([ModulePattern::Call(call), rest @ ..], [step, inner @ ..]) => {
                call.matches(&step.name, &step.key) && self.modules_match(rest, inner)
            }
            (_, []) => false,
        }
    }
}

/// Splits at each dot that is outside quotes.
fn split_steps(text: &str) -> Vec<&str> {
    let mut steps = Vec::new();
    let mut start = 0;
    let mut is_quoted = false;
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '"' => is_quoted = !is_quoted,
            '.' if !is_quoted => {
                steps.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    steps.push(&text[start..]);
    steps
}
