//! The user's configuration file: theme, keys, mouse and bell.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use toml::Spanned;

use super::keymap::Key;
use super::{Action, Keymap, Theme};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub theme: Theme,
    pub keymap: Keymap,
    /// Off unless asked for, because capturing the mouse stops text selection.
    pub mouse: bool,
    /// Never ring the bell.
    pub silent: bool,
    /// The editor's command line, as in `$EDITOR`.
    pub editor: Option<String>,
    /// The directory that relative file names start from, and that the editor starts in.
    pub dir: PathBuf,
}

/// Where settings come from. The command line reads the environment, and this crate does not.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// The configuration file, which need not exist.
    pub file: Option<PathBuf>,
    /// A theme's name or path, which wins over the file's.
    pub theme: Option<String>,
    /// The directory that relative paths start from.
    pub dir: PathBuf,
    pub no_color: bool,
    pub editor: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("{0}")]
    NoSuchTheme(String),
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{}, line {line}: {message}", path.display())]
    Invalid {
        path: PathBuf,
        line: usize,
        message: String,
    },
}

/// The format version of a theme or configuration file. Absent means 1.
#[derive(Default, Deserialize)]
#[serde(try_from = "u32")]
pub(super) struct Version;

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            1 => Ok(Self),
            _ => Err(format!(
                "this release reads version 1 of this file, not {version}"
            )),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SettingsFile {
    #[serde(rename = "version")]
    _version: Version,
    theme: Option<Spanned<String>>,
    mouse: bool,
    bell: Option<bool>,
    keys: BTreeMap<Action, Spanned<Vec<Key>>>,
}

/// A file's text, kept to turn a byte offset into a line.
#[derive(Default)]
struct Source {
    path: PathBuf,
    text: String,
}

impl Source {
    fn read(dir: &Path, path: &Path) -> Result<Self, SettingsError> {
        let path = path.to_owned();
        match fs::read_to_string(dir.join(&path)) {
            Ok(text) => Ok(Self { path, text }),
            Err(source) => Err(SettingsError::Unreadable { path, source }),
        }
    }

    fn error(&self, offset: usize, message: impl Into<String>) -> SettingsError {
        let line = self
            .text
            .bytes()
            .take(offset)
            .filter(|byte| *byte == b'\n')
            .count()
            + 1;
        SettingsError::Invalid {
            path: self.path.clone(),
            line,
            message: message.into(),
        }
    }

    fn toml_error(&self, error: &toml::de::Error) -> SettingsError {
        self.error(error.span().map_or(0, |span| span.start), error.message())
    }
}

impl Settings {
    pub fn load(sources: &Sources) -> Result<Self, SettingsError> {
        let source = match &sources.file {
            Some(path) if sources.dir.join(path).exists() => Source::read(&sources.dir, path)?,
            _ => Source::default(),
        };
        let file: SettingsFile =
            toml::from_str(&source.text).map_err(|error| source.toml_error(&error))?;
        let theme = match (&sources.theme, &file.theme) {
            (Some(name), _) => load_theme(&sources.dir, name, Path::new(""))?,
            (None, Some(name)) => {
                let folder = source.path.parent().unwrap_or(Path::new(""));
                load_theme(&sources.dir, name.get_ref(), folder).map_err(|error| match error {
                    SettingsError::NoSuchTheme(message) => source.error(name.span().start, message),
                    other => other,
                })?
            }
            (None, None) => Theme::default(),
        };
        Ok(Self {
            theme: if sources.no_color {
                theme.without_color()
            } else {
                theme
            },
            keymap: rebind(&file.keys, &source)?,
            mouse: file.mouse,
            silent: file.bell == Some(false),
            editor: sources.editor.clone(),
            dir: sources.dir.clone(),
        })
    }
}

fn load_theme(dir: &Path, name: &str, folder: &Path) -> Result<Theme, SettingsError> {
    if let Some(theme) = Theme::built_in(name) {
        return Ok(theme);
    }
    if !name.contains(['/', '.']) {
        return Err(SettingsError::NoSuchTheme(Theme::no_such_name(name)));
    }
    let source = Source::read(dir, &folder.join(name))?;
    Theme::parse(&source.text).map_err(|error| source.toml_error(&error))
}

fn rebind(
    keys: &BTreeMap<Action, Spanned<Vec<Key>>>,
    source: &Source,
) -> Result<Keymap, SettingsError> {
    let mut keymap = Keymap::default();
    let mut taken = Vec::new();
    for (action, keys) in keys {
        let offset = keys.span().start;
        for key in keys.get_ref() {
            if *key == Key::INTERRUPT && *action != Action::Interrupt {
                return Err(source.error(offset, "ctrl-c always interrupts"));
            }
            if taken.contains(key) {
                return Err(source.error(offset, format!("the key {key} is bound twice")));
            }
            taken.push(*key);
        }
        keymap.bind(*action, keys.get_ref());
    }
    Ok(keymap)
}
