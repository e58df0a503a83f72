//! Keys as data: the footer, the help and the user's own bindings all come from here.

use std::fmt;
use std::str::FromStr;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::Deserialize;

/// What a key means. The names, in kebab case, are those of the user's configuration file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Up,
    Down,
    Top,
    Bottom,
    PageUp,
    PageDown,
    HalfPageUp,
    HalfPageDown,
    Fold,
    Unfold,
    DetailUp,
    DetailDown,
    Enter,
    Back,
    NextPane,
    PreviousPane,
    Zoom,
    NextUnopened,
    PreviousUnopened,
    Filter,
    NextMatch,
    PreviousMatch,
    FilterAction,
    Why,
    /// Evaluate an expression against the plan.
    Ask,
    Tree,
    LessContext,
    MoreContext,
    Reveal,
    Skip,
    SelectRange,
    Only,
    /// Open the menu of fixes.
    Fix,
    /// Undo the last fix.
    Undo,
    Edit,
    Copy,
    CopyValue,
    /// List an object's dependencies and dependents.
    Links,
    Workspace,
    Write,
    Log,
    Notices,
    Follow,
    Approve,
    Replan,
    /// Re-plan with a full refresh.
    Refresh,
    /// Plan a failed plan again, with deferral.
    AllowDeferral,
    Drain,
    Interrupt,
    Help,
    Quit,
}

const DEFAULTS: &[(Action, &[&str])] = &[
    (Action::Up, &["k", "up"]),
    (Action::Down, &["j", "down"]),
    (Action::Top, &["g", "home"]),
    (Action::Bottom, &["G", "end"]),
    (Action::PageUp, &["pageup"]),
    (Action::PageDown, &["pagedown"]),
    (Action::HalfPageUp, &["ctrl-u"]),
    (Action::HalfPageDown, &["ctrl-d"]),
    (Action::Fold, &["h", "left"]),
    (Action::Unfold, &["l", "right"]),
    (Action::DetailUp, &["K"]),
    (Action::DetailDown, &["J"]),
    (Action::Enter, &["enter"]),
    (Action::Back, &["esc"]),
    (Action::NextPane, &["tab"]),
    (Action::PreviousPane, &["backtab"]),
    (Action::Zoom, &["+"]),
    (Action::NextUnopened, &["]"]),
    (Action::PreviousUnopened, &["["]),
    (Action::Filter, &["/"]),
    (Action::NextMatch, &["n"]),
    (Action::PreviousMatch, &["N"]),
    (Action::FilterAction, &["f"]),
    (Action::Why, &["w"]),
    (Action::Ask, &[":"]),
    (Action::Tree, &["t"]),
    (Action::LessContext, &["{"]),
    (Action::MoreContext, &["}"]),
    (Action::Reveal, &["s"]),
    (Action::Skip, &["space"]),
    (Action::SelectRange, &["v"]),
    (Action::Only, &["o"]),
    (Action::Fix, &["m"]),
    (Action::Undo, &["u"]),
    (Action::Edit, &["e"]),
    (Action::Copy, &["y"]),
    (Action::CopyValue, &["Y"]),
    (Action::Links, &["d"]),
    (Action::Workspace, &["S"]),
    (Action::Write, &["W"]),
    (Action::Log, &["L"]),
    (Action::Notices, &["!"]),
    (Action::Follow, &["F"]),
    (Action::Approve, &["a"]),
    (Action::Replan, &["r"]),
    (Action::Refresh, &["R"]),
    (Action::AllowDeferral, &["D"]),
    (Action::Drain, &["x"]),
    (Action::Interrupt, &["ctrl-c"]),
    (Action::Help, &["?"]),
    (Action::Quit, &["q"]),
];

const NAMED: &[(&str, KeyCode)] = &[
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("pageup", KeyCode::PageUp),
    ("pagedown", KeyCode::PageDown),
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("tab", KeyCode::Tab),
    ("backtab", KeyCode::BackTab),
    ("backspace", KeyCode::Backspace),
    ("delete", KeyCode::Delete),
    ("insert", KeyCode::Insert),
    ("space", KeyCode::Char(' ')),
];

/// A key with its modifiers, written as in `G`, `ctrl-d`, `alt-enter` or `f5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Key {
    code: KeyCode,
    modifiers: KeyModifiers,
}

impl Key {
    /// Always interrupts, so that no configuration can leave someone without a way out.
    pub(crate) const INTERRUPT: Self = Self {
        code: KeyCode::Char('c'),
        modifiers: KeyModifiers::CONTROL,
    };
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        // Shift is already in the character's case, and terminals differ on reporting it.
        Self {
            code: event.code,
            modifiers: event.modifiers - KeyModifiers::SHIFT,
        }
    }
}

impl From<Key> for KeyEvent {
    fn from(key: Key) -> Self {
        Self::new(key.code, key.modifiers)
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut modifiers = KeyModifiers::NONE;
        let mut name = text;
        for (prefix, modifier) in [
            ("ctrl-", KeyModifiers::CONTROL),
            ("alt-", KeyModifiers::ALT),
        ] {
            if let Some(rest) = name.strip_prefix(prefix) {
                modifiers |= modifier;
                name = rest;
            }
        }
        let named = NAMED
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, code)| *code);
        let function = || {
            name.strip_prefix('f')?
                .parse()
                .ok()
                .filter(|n| (1..=24).contains(n))
        };
        let code = named
            .or_else(|| name.parse().ok().map(KeyCode::Char))
            .or_else(|| function().map(KeyCode::F))
            .ok_or_else(|| {
                format!(
                    "{text:?} is not a key; write one like \"j\", \"ctrl-d\", \"enter\" or \"f5\""
                )
            })?;
        Ok(Self { code, modifiers })
    }
}

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.modifiers.contains(KeyModifiers::CONTROL) {
            f.write_str("ctrl-")?;
        }
        if self.modifiers.contains(KeyModifiers::ALT) {
            f.write_str("alt-")?;
        }
        match (NAMED.iter().find(|(_, code)| *code == self.code), self.code) {
            (Some((name, _)), _) => f.write_str(name),
            (None, KeyCode::F(number)) => write!(f, "f{number}"),
            (None, code) => write!(f, "{code}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Keymap {
    bindings: Vec<(Key, Action)>,
}

impl Default for Keymap {
    fn default() -> Self {
        let bindings = DEFAULTS.iter().flat_map(|(action, keys)| {
            keys.iter()
                .map(|key| (key.parse().expect("a default key is valid"), *action))
        });
        Self {
            bindings: bindings.collect(),
        }
    }
}

impl Keymap {
    pub(crate) fn action(&self, event: KeyEvent) -> Option<Action> {
        let key = Key::from(event);
        if key == Key::INTERRUPT {
            return Some(Action::Interrupt);
        }
        self.bindings
            .iter()
            .find(|(bound, _)| *bound == key)
            .map(|(_, action)| *action)
    }

    pub(crate) fn keys(&self, action: Action) -> impl Iterator<Item = Key> + '_ {
        self.bindings
            .iter()
            .filter(move |(_, bound)| *bound == action)
            .map(|(key, _)| *key)
    }

    /// The first key of an action, to name in a sentence.
    pub fn label(&self, action: Action) -> String {
        self.keys(action)
            .next()
            .map_or_else(|| "(no key)".to_owned(), |key| key.to_string())
    }

    /// Gives an action exactly these keys, taking them from any action that had them.
    pub(crate) fn bind(&mut self, action: Action, keys: &[Key]) {
        self.bindings
            .retain(|(key, bound)| *bound != action && !keys.contains(key));
        self.bindings.extend(keys.iter().map(|key| (*key, action)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_keys_are_distinct_and_print_as_written() {
        let keymap = Keymap::default();
        for (action, keys) in DEFAULTS {
            for text in *keys {
                let key: Key = text.parse().unwrap();
                assert_eq!(key.to_string(), *text);
                assert_eq!(keymap.action(key.into()), Some(*action));
            }
        }
    }

    #[test]
    fn binding_takes_a_key_from_its_old_action() {
        let mut keymap = Keymap::default();
        keymap.bind(Action::Quit, &["x".parse().unwrap()]);
        assert_eq!(keymap.action(KeyCode::Char('x').into()), Some(Action::Quit));
        assert_eq!(keymap.action(KeyCode::Char('q').into()), None);
        assert_eq!(keymap.keys(Action::Drain).count(), 0);
    }
}
