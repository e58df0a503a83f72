//! The list of past applies, above or beside what the one under the cursor did.

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::Line;

use super::reopened::Reopened;
use crate::app::labels::{self, Label, styled_line};
use crate::app::legend::{self, Mark};
use crate::app::panels::{Arrangement, Panel};
use crate::app::tree::Nodes;
use crate::app::tree_with_detail::{Handled, Row, TreeWithDetail};
use crate::app::{
    Action, Decision, Header, Hint, Input, Request, Screen, ScreenContext, ShellEffect, Theme,
    layout, themed,
};
use crate::history::{Archive, PastApply};
use crate::progress::RunProgress;
use crate::render::history::table;
use crate::review::Styled;
use crate::role::Role;
use crate::text::{escape, shorten};

/// The detail names this many changes. The result has them all.
const CHANGES_LISTED: usize = 200;

pub struct HistoryScreen<'a> {
    /// Newest first. A row's key is an index into these.
    applies: &'a [PastApply],
    /// A sentence for each thing that could not be read.
    problems: Vec<String>,
    archive: &'a dyn Archive,
    /// What the filter searches, for each apply.
    texts: Vec<String>,
    view: TreeWithDetail<usize>,
    /// The result of the apply that the cursor was last on.
    previewed: Option<(usize, Result<RunProgress, String>)>,
    reopened: Option<Reopened>,
}

impl<'a> HistoryScreen<'a> {
    pub fn new(applies: &'a [PastApply], problems: Vec<String>, archive: &'a dyn Archive) -> Self {
        let text = |apply: &PastApply| format!("{} {}", apply.origin(), apply.outcome.label().1);
        let texts: Vec<_> = applies.iter().map(text).collect();
        let mut nodes = Nodes::default();
        for place in 0..applies.len() {
            nodes.push(place, 0);
        }
        let mut view = TreeWithDetail::default();
        view.set_nodes(nodes, &|place| Some(&texts[place]));
        Self {
            applies,
            problems,
            archive,
            texts,
            view,
            previewed: None,
            reopened: None,
        }
    }

    /// Goes to an apply and opens it, or says why nothing of it can be shown.
    pub fn open(&mut self, place: usize) -> Result<(), String> {
        self.view.tree.select(place);
        self.reopened = Some(Reopened::open(&self.applies[place], place, self.archive)?);
        Ok(())
    }

    fn rows(&self, context: &ScreenContext) -> Vec<Styled> {
        let room_for_who = usize::from(context.width).saturating_sub(68).max(8);
        let cells = |apply: &PastApply| {
            let (role, outcome) = apply.outcome.label();
            let commit = apply.commit.as_deref().unwrap_or("");
            let strength = if apply.local { Role::Text } else { Role::Dim };
            [
                Styled::new(strength, apply.local_time()),
                Styled::new(role, outcome),
                apply.short_counts(),
                Styled::new(strength, shorten(&apply.who, room_for_who)),
                Styled::new(Role::Dim, crate::text::head(commit, 7)),
                Styled::new(Role::Dim, if apply.local { "here" } else { "" }),
            ]
        };
        table(&Vec::from_iter(self.applies.iter().map(cells)))
    }

    fn panels(&mut self, width: usize, theme: &Theme) -> Vec<Panel> {
        let mut lines = Vec::new();
        for problem in &self.problems {
            lines.push(styled_line(Role::Warning, escape(problem), theme));
        }
        let Some(place) = self.view.tree.selected_key() else {
            return vec![Panel::new("Apply", "Apply", lines)];
        };
        let apply = &self.applies[place];
        lines.push(styled_line(Role::Text, escape(&apply.origin()), theme));
        lines.push(themed::line(&apply.ending(), theme));
        lines.push(Line::default());
        self.previewed.take_if(|(previewed, _)| *previewed != place);
        let (_, run) = (self.previewed).get_or_insert_with(|| (place, self.archive.result(place)));
        match run {
            Ok(run) => lines.extend(changes(run, width, theme)),
            Err(reason) => lines.push(styled_line(Role::Dim, escape(reason), theme)),
        }
        vec![Panel::new("Apply", "Apply", lines)]
    }
}

/// The changes of an apply, those that went worst first.
fn changes(run: &RunProgress, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let (Some(apply), Some((_, summary))) = (&run.apply, &run.finished) else {
        return Vec::new();
    };
    let mut changes: Vec<_> = summary.outcomes.iter().zip(&apply.changes).collect();
    changes.sort_by_key(|(outcome, change)| (**outcome, change.effect()));
    let mut lines = Vec::new();
    let listed = &changes[..changes.len().min(CHANGES_LISTED)];
    for (outcome, change) in listed {
        let sign = labels::sign(change.effect(), change.symbol(), theme);
        let label = Label::of(vec![sign], &change.address, Role::Text);
        let label = label.right(labels::outcome(**outcome, theme));
        let others = listed.iter().map(|(_, other)| other.address.as_str());
        lines.push(label.fit_among(others, Line::default(), width.min(100), theme));
    }
    if changes.len() > CHANGES_LISTED {
        let rest = format!("and {} more", changes.len() - CHANGES_LISTED);
        lines.push(styled_line(Role::Dim, rest, theme));
    }
    lines
}

impl Screen for HistoryScreen<'_> {
    fn header(&self, context: &ScreenContext) -> Header {
        if let Some(reopened) = &self.reopened {
            return reopened.header(context);
        }
        let count = match self.applies.len() {
            1 => "1 apply".to_owned(),
            count => format!("{count} applies"),
        };
        Header {
            badge: "HISTORY".into(),
            role: Role::Accent,
            middle: Line::default(),
            right: styled_line(Role::Dim, count, context.theme),
        }
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        if let Some(reopened) = &mut self.reopened {
            return reopened.draw(frame, area, context);
        }
        let theme = context.theme;
        // The list needs the whole width, and its rows, two borders and a line for the filter.
        let height = (self.applies.len() + 3).min(usize::from(area.height / 2)) as u16;
        let [mut list, detail] =
            layout::stack(area, [Constraint::Length(height), Constraint::Fill(1)]);
        if self.view.is_zoomed {
            list = area;
        }
        let rows = self.rows(context);
        let label = |row: Row<usize>| Label {
            start: themed::line(&rows[row.key], theme).spans,
            ..Label::default()
        };
        let title = "Applies, the newest first".into();
        self.view
            .draw_tree(frame, list, title, theme, &label, &|_| None);
        if !self.view.is_zoomed {
            let panels = self.panels(detail.width.saturating_sub(4).into(), theme);
            (self.view.panels).draw(frame, detail, panels, Arrangement::Stacked, theme);
        }
    }

    fn input(&mut self, input: Input, context: &ScreenContext) -> Option<Request> {
        if let Some(reopened) = &mut self.reopened {
            let request = reopened.input(input, context);
            if request != Some(Decision::Quit.into()) {
                return request;
            }
            self.reopened = None;
            return None;
        }
        let notice = |text: String| Some(ShellEffect::Notice(text).into());
        match self.view.input(input, &|place| Some(&self.texts[place])) {
            Handled::Refused(reason) => notice(reason.to_owned()),
            Handled::No(Action::Enter) => notice(self.open(self.view.tree.selected_key()?).err()?),
            Handled::No(Action::Copy) => {
                let id = &self.applies[self.view.tree.selected_key()?].id;
                Some(ShellEffect::Copy(escape(id).into_owned()).into())
            }
            Handled::No(Action::Quit) => Some(Decision::Quit.into()),
            Handled::Yes | Handled::No(_) => None,
        }
    }

    fn hints(&self) -> Vec<Hint> {
        if let Some(reopened) = &self.reopened {
            return reopened.hints();
        }
        let selected = self.view.tree.selected_key();
        let mut hints = Vec::new();
        if selected.is_some_and(|place| self.applies[place].local) {
            hints.push(Hint::footer(Action::Enter, "review and result"));
        }
        hints.push(Hint::footer(Action::Copy, "copy the id"));
        hints.push(Hint::footer(Action::Quit, "quit"));
        self.view.hints(hints)
    }

    fn legend(&self) -> Vec<Mark> {
        (self.reopened.as_ref()).map_or_else(legend::history, Reopened::legend)
    }

    fn is_typing(&self) -> bool {
        match &self.reopened {
            Some(reopened) => reopened.is_typing(),
            None => self.view.filter.is_typing(),
        }
    }
}
