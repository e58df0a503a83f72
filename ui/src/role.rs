//! What text is for. A theme, or the plain-text renderer, turns that into a style.

use serde::Deserialize;

/// What a piece of text is for. The names, in kebab case, are those of theme files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    Text,
    Dim,
    Strong,
    Accent,
    Border,
    BorderFocused,
    Title,
    /// The row under the cursor, in the focused pane.
    Cursor,
    /// A selected range, or the cursor of a pane without focus.
    Selection,
    /// Text that matches the filter.
    Match,
    Key,
    Create,
    Update,
    Replace,
    Destroy,
    Read,
    /// Moves, imports and forgetting: only the state changes.
    Move,
    Unknown,
    Sensitive,
    Drift,
    /// The changed words inside an added line.
    AddedWord,
    RemovedWord,
    /// A file and line.
    Source,
    Running,
    Success,
    Warning,
    Error,
    /// The loudest thing on a screen, such as a half-replaced object.
    Danger,
}

impl Role {
    pub(crate) const COUNT: usize = Self::Danger as usize + 1;
}
