//! The home screen's state, drawing and keys.

use std::time::SystemTime;

use chrono::Local;
use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::Line;

use super::{Answer, Finding, HomeRoot, Lock, detail, rows};
use crate::app::labels::{self, Label, styled_line};
use crate::app::legend::{self, Mark};
use crate::app::panels::{Arrangement, Panel};
use crate::app::tree::Nodes;
use crate::app::tree_with_detail::{Handled, Row, TreeWithDetail};
use crate::app::{
    Action, Decision, Header, Hint, Input, Request, Screen, ScreenContext, ShellEffect, Theme,
    layout, themed,
};
use crate::review::Styled;
use crate::role::Role;
use crate::text::{escape, plural};

/// The cells of a row that the tree's marks take.
const MARGIN: usize = 4;
const BORDERS: usize = 2;
const PADDING: usize = 2;

/// Why the screen was left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HomeChoice {
    Quit,
    /// The root at this place in the list.
    Open(usize),
    ReviewAll,
    CheckAgain,
}

/// It outlasts a visit to a root, so that the cursor and the filter are where they were.
#[derive(Default)]
pub struct HomeScreen {
    /// A row's key is an index into these.
    roots: Vec<HomeRoot>,
    /// What the filter searches, for each root.
    texts: Vec<String>,
    /// About the estate as a whole, a sentence each.
    warnings: Vec<String>,
    /// The time of day at which the checks began.
    began: String,
    view: TreeWithDetail<usize>,
    choice: Option<HomeChoice>,
}

impl HomeScreen {
    /// Starts afresh with roots of which nothing is known yet.
    pub fn set_roots(&mut self, roots: Vec<HomeRoot>, warnings: Vec<String>) {
        let selected = self.selected().map(|root| root.name.clone());
        let place = roots
            .iter()
            .position(|root| Some(&root.name) == selected.as_ref());
        self.roots = roots;
        self.warnings = warnings;
        self.began = Local::now().format("%H:%M:%S").to_string();
        self.index();
        if let Some(place) = place.filter(|place| self.view.tree.passes_filter(*place)) {
            self.view.tree.select(place);
        }
    }

    /// Each answer is for the root at that place in the list.
    pub fn answer(&mut self, answers: impl IntoIterator<Item = (usize, Answer)>) {
        let mut answers = answers.into_iter().peekable();
        if answers.peek().is_none() {
            return;
        }
        for (place, answer) in answers {
            self.roots[place].take(answer);
        }
        self.index();
    }

    /// No more answers will come.
    pub(super) fn give_up(&mut self) {
        for root in &mut self.roots {
            root.give_up();
        }
        self.index();
    }

    pub(super) fn is_checking(&self) -> bool {
        !self.roots.iter().all(HomeRoot::is_checked)
    }

    /// What was chosen, once a key has asked to leave the screen.
    pub fn take_choice(&mut self) -> HomeChoice {
        self.choice.take().unwrap_or(HomeChoice::Quit)
    }

    fn index(&mut self) {
        self.texts = self.roots.iter().map(rows::search_text).collect();
        let mut nodes = Nodes::default();
        for place in 0..self.roots.len() {
            nodes.push(place, 0);
        }
        self.view
            .set_nodes(nodes, &|place| Some(&self.texts[place]));
    }

    fn selected(&self) -> Option<&HomeRoot> {
        self.roots.get(self.view.tree.selected_key()?)
    }

    fn panels(&self, theme: &Theme) -> Vec<Panel> {
        let (title, lines) = match self.selected() {
            Some(root) => (escape(&root.name).into_owned(), detail::lines(root)),
            None => ("Root".to_owned(), Vec::new()),
        };
        let lines = lines.iter().map(|line| themed::line(line, theme)).collect();
        let mut panels = vec![Panel::new("Root", title, lines)];
        if !self.warnings.is_empty() {
            let line = |text: &String| styled_line(Role::Warning, escape(text), theme);
            panels.push(Panel::new(
                "Warnings",
                "Warnings",
                self.warnings.iter().map(line).collect(),
            ));
        }
        panels
    }

    /// How many roots need a look, for each reason that any does.
    fn tally(&self) -> Styled {
        let count =
            |holds: fn(&HomeRoot) -> bool| self.roots.iter().filter(|root| holds(root)).count();
        let mut text = Styled::default();
        for (role, word, count) in [
            (
                Role::Error,
                "not planned",
                count(|root| matches!(root.pending, Finding::Failed(_))),
            ),
            (
                Role::Warning,
                "locked",
                count(|root| matches!(root.lock, Finding::Known(Lock::Held(_)))),
            ),
            (
                Role::Update,
                "pending",
                count(|root| {
                    root.pending
                        .known()
                        .is_some_and(|it| it.has_changes || it.is_partial)
                }),
            ),
            (
                Role::Drift,
                "drifted",
                count(|root| root.pending.known().is_some_and(|it| it.drift_count > 0)),
            ),
        ] {
            if count > 0 {
                text.push(role, format!("{count} {word}  "));
            }
        }
        text
    }

    fn leave(&mut self, choice: HomeChoice) -> Option<Request> {
        self.choice = Some(choice);
        Some(Decision::Quit.into())
    }
}

impl Screen for HomeScreen {
    fn header(&self, context: &ScreenContext) -> Header {
        let theme = context.theme;
        let right = if self.is_checking() {
            let checked = self.roots.iter().filter(|root| root.is_checked()).count();
            let text = format!("checked {checked} of {}", self.roots.len());
            Line::from(vec![
                labels::spinner(SystemTime::now(), theme),
                theme.span(Role::Dim, text),
            ])
        } else {
            styled_line(Role::Dim, format!("as of {}", self.began), theme)
        };
        Header {
            badge: "HOME".into(),
            role: Role::Accent,
            middle: themed::line(&self.tally(), theme),
            right,
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let theme = context.theme;
        // Beside its rows, the table has a line of headings and one for what the filter hides.
        let height = (self.roots.len() + BORDERS + 2).min(usize::from(area.height) * 2 / 3) as u16;
        let [mut list, detail] =
            layout::stack(area, [Constraint::Length(height), Constraint::Fill(1)]);
        if self.view.is_zoomed {
            list = area;
        }
        let lines = rows::lines(
            &self.roots,
            usize::from(area.width).saturating_sub(BORDERS + PADDING + MARGIN),
        );
        let heading = Styled::plain(" ".repeat(MARGIN)).then(&lines[0]);
        self.view.heading = Some(themed::line(&heading, theme));
        let label = |row: Row<usize>| Label {
            start: themed::line(&lines[row.key + 1], theme).spans,
            ..Label::default()
        };
        let mut title = Line::from(plural(self.roots.len(), "root"));
        if !self.warnings.is_empty() {
            title.push_span(theme.span(
                Role::Warning,
                format!(", {}", plural(self.warnings.len(), "warning")),
            ));
        }
        self.view
            .draw_tree(frame, list, title, theme, &label, &|_| None);
        if !self.view.is_zoomed {
            let panels = self.panels(theme);
            let arrangement = if panels.len() > 1 {
                Arrangement::Tabs
            } else {
                Arrangement::Stacked
            };
            self.view
                .panels
                .draw(frame, detail, panels, arrangement, theme);
        }
    }

    fn input(&mut self, input: Input, _: &ScreenContext) -> Option<Request> {
        match self.view.input(input, &|place| Some(&self.texts[place])) {
            Handled::Refused(reason) => Some(ShellEffect::Notice(reason.to_owned()).into()),
            Handled::No(Action::Enter) => {
                self.leave(HomeChoice::Open(self.view.tree.selected_key()?))
            }
            Handled::No(Action::Approve) => self.leave(HomeChoice::ReviewAll),
            Handled::No(Action::Replan | Action::Refresh) => self.leave(HomeChoice::CheckAgain),
            Handled::No(Action::Copy) => {
                Some(ShellEffect::Copy(escape(&self.selected()?.name).into_owned()).into())
            }
            Handled::No(Action::Quit) => self.leave(HomeChoice::Quit),
            Handled::Yes | Handled::No(_) => None,
        }
    }

    fn hints(&self) -> Vec<Hint> {
        let mut hints = Vec::new();
        hints.extend(self.selected().map(|_| Hint::footer(Action::Enter, "open")));
        hints.extend([
            Hint::footer(Action::Approve, "review all roots"),
            Hint::footer(Action::Replan, "check again"),
            Hint::help(Action::Copy, "copy the name"),
            Hint::footer(Action::Quit, "quit"),
        ]);
        let mut hints = self.view.hints(hints);
        hints.retain(|hint| !matches!(hint.action, Action::Fold | Action::Unfold));
        hints
    }

    fn legend(&self) -> Vec<Mark> {
        legend::home()
    }

    fn is_typing(&self) -> bool {
        self.view.filter.is_typing()
    }
}
