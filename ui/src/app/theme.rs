//! Styles by role, read from TOML. A theme file is a patch over a built-in theme.

use std::collections::BTreeMap;

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;
use serde::Deserialize;
use unicode_width::UnicodeWidthChar;

use crate::role::Role;

const BUILT_IN: &[(&str, &str)] = &[
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    (
        "high-contrast",
        include_str!("../../themes/high-contrast.toml"),
    ),
    ("colorblind", include_str!("../../themes/colorblind.toml")),
    ("ascii", include_str!("../../themes/ascii.toml")),
];

#[derive(Clone, Debug)]
pub struct Theme {
    styles: [Style; Role::COUNT],
    symbols: BTreeMap<char, char>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ThemeFile {
    #[serde(default, rename = "version")]
    _version: super::settings::Version,
    extends: Option<BuiltIn>,
    #[serde(default)]
    styles: BTreeMap<Role, StyleText>,
    #[serde(default)]
    symbols: BTreeMap<Symbol, Symbol>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct BuiltIn(Theme);

impl TryFrom<String> for BuiltIn {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Theme::built_in(&name)
            .map(Self)
            .ok_or_else(|| Theme::no_such_name(&name))
    }
}

/// One character that takes one cell, so that swapping it moves nothing.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
struct Symbol(char);

impl TryFrom<String> for Symbol {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let narrow = text
            .parse::<char>()
            .ok()
            .filter(|symbol| symbol.width() == Some(1));
        narrow
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not one character, one cell wide"))
    }
}

/// A style in words, such as `bold red on #202020`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct StyleText(Style);

impl TryFrom<String> for StyleText {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let color = |word: &str| {
            word.parse::<Color>().map_err(|_| {
                format!(
                    "{word:?} is not a colour (a name, 0 to 255, or #rrggbb), \
                     nor bold, dim, italic, underline or reverse"
                )
            })
        };
        let mut style = Style::new();
        let mut words = text.split_whitespace();
        while let Some(word) = words.next() {
            style = match word {
                "bold" => style.add_modifier(Modifier::BOLD),
                "dim" => style.add_modifier(Modifier::DIM),
                "italic" => style.add_modifier(Modifier::ITALIC),
                "underline" => style.add_modifier(Modifier::UNDERLINED),
                "reverse" => style.add_modifier(Modifier::REVERSED),
                "on" => style.bg(color(
                    words.next().ok_or("\"on\" needs a colour after it")?,
                )?),
                word => style.fg(color(word)?),
            };
        }
        Ok(Self(style))
    }
}

impl Default for Theme {
    fn default() -> Self {
        let blank = Self {
            styles: [Style::new(); Role::COUNT],
            symbols: BTreeMap::new(),
        };
        blank.patched(toml::from_str(BUILT_IN[0].1).expect("the default theme is valid"))
    }
}

impl Theme {
    pub fn built_in(name: &str) -> Option<Self> {
        let (_, text) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
        Some(Self::parse(text).expect("a built-in theme is valid"))
    }

    pub(super) fn no_such_name(name: &str) -> String {
        let names: Vec<_> = BUILT_IN.iter().map(|(name, _)| *name).collect();
        format!(
            "no built-in theme is called {name:?}; they are {}",
            names.join(", ")
        )
    }

    pub(super) fn parse(text: &str) -> Result<Self, toml::de::Error> {
        let mut file: ThemeFile = toml::from_str(text)?;
        let base = file
            .extends
            .take()
            .map_or_else(Self::default, |base| base.0);
        Ok(base.patched(file))
    }

    fn patched(mut self, file: ThemeFile) -> Self {
        for (role, style) in file.styles {
            self.styles[role as usize] = style.0;
        }
        self.symbols
            .extend(file.symbols.into_iter().map(|(from, to)| (from.0, to.0)));
        self
    }

    /// The same symbols, with weight and inversion doing the work of colour.
    pub(crate) fn without_color(mut self) -> Self {
        self.styles = Self::built_in("ascii")
            .expect("the plain theme is built in")
            .styles;
        self
    }

    pub fn style(&self, role: Role) -> Style {
        self.styles[role as usize]
    }

    pub(crate) fn span(&self, role: Role, text: impl Into<String>) -> Span<'static> {
        Span::styled(text.into(), self.style(role))
    }

    /// Swaps symbols on a finished frame, so that screens need know only one set of them.
    pub(crate) fn swap_symbols(&self, buffer: &mut Buffer) {
        if self.symbols.is_empty() {
            return;
        }
        for cell in &mut buffer.content {
            let symbol = cell.symbol().parse::<char>().ok();
            if let Some(swapped) = symbol.and_then(|symbol| self.symbols.get(&symbol)) {
                cell.set_char(*swapped);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_built_in_theme_styles_every_role() {
        for (name, text) in BUILT_IN {
            let file: ThemeFile = toml::from_str(text).unwrap();
            assert_eq!(file.styles.len(), Role::COUNT, "{name}");
        }
    }

    #[test]
    fn a_file_patches_the_theme_that_it_extends() {
        let text = "extends = \"light\"\n[styles]\ncreate = \"bold blue on 17\"";
        let theme = Theme::parse(text).unwrap();
        let expected = Style::new().bold().fg(Color::Blue).bg(Color::Indexed(17));
        assert_eq!(theme.style(Role::Create), expected);
        assert_eq!(
            theme.style(Role::Error),
            Theme::built_in("light").unwrap().style(Role::Error)
        );
    }

    #[test]
    fn no_colour_survives_without_color() {
        let theme = Theme::default().without_color();
        assert!(
            theme
                .styles
                .iter()
                .all(|style| style.fg.is_none() && style.bg.is_none())
        );
    }
}
