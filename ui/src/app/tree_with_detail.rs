//! A tree beside panels about the row under the cursor. The live screens and the state browser
//! are made of this: each supplies its nodes, the label of a row, and the panels.

use std::hash::Hash;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect, Spacing};
use ratatui::text::Line;

use super::labels::Label;
use super::panels::Panels;
use super::tree::{Direction, Filter, Nodes, Offscreen, RowPainter, TreeView};
use super::{Action, Hint, Input, ScreenContext, Theme, layout};
use crate::role::Role;

/// The text in which the filter looks for a row. A row with none never matches.
pub(crate) type SearchText<'a, K> = &'a dyn Fn(K) -> Option<&'a str>;

/// What a screen is told about a row that needs a label.
#[derive(Clone, Copy)]
pub(crate) struct Row<K> {
    pub key: K,
    pub parent: Option<K>,
    pub descendants: usize,
    /// The cells that its label may take.
    pub width: usize,
}

/// Where the two sides go. Zooming hides one of them.
pub(crate) struct Areas {
    pub tree: Option<Rect>,
    pub panels: Option<Rect>,
}

/// The result of handling a key.
pub(crate) enum Handled {
    Yes,
    /// It could not be done, for this reason.
    Refused(&'static str),
    /// It is the screen's own to handle.
    No(Action),
}

pub(crate) struct TreeWithDetail<K> {
    pub tree: TreeView<K>,
    pub panels: Panels,
    pub filter: Filter,
    pub is_zoomed: bool,
    /// Whether the user has placed the cursor. Until then, a live screen moves it with the run.
    pub was_moved: bool,
    /// The names of columns, on a line that stays above the rows.
    pub heading: Option<Line<'static>>,
}

impl<K> Default for TreeWithDetail<K> {
    fn default() -> Self {
        Self {
            tree: TreeView::default(),
            panels: Panels::default(),
            filter: Filter::default(),
            is_zoomed: false,
            was_moved: false,
            heading: None,
        }
    }
}

impl<K: Copy + Eq + Hash> TreeWithDetail<K> {
    pub(crate) fn set_nodes(&mut self, nodes: Nodes<K>, text: SearchText<K>) {
        let matches = self.matches(&nodes, text);
        self.tree.set_nodes(nodes, matches);
    }

    fn matches(&self, nodes: &Nodes<K>, text: SearchText<K>) -> Option<Vec<bool>> {
        if !self.filter.is_active() {
            return None;
        }
        let mut words = self.filter.words();
        let is_match = |node: usize| text(nodes[node].key).is_some_and(|text| words.matches(text));
        Some(nodes.all().map(is_match).collect())
    }

    fn apply_filter(&mut self, text: SearchText<K>) {
        let matches = self.matches(self.tree.nodes(), text);
        self.tree.set_filter(matches);
    }

    /// Moves to the next visible row that is wanted, and says whether there was one.
    pub(crate) fn select_next(&mut self, wanted: impl Fn(K) -> bool) -> bool {
        let tree = &self.tree;
        let is_visible = |node: &usize| tree.rows().binary_search(node).is_ok();
        let mut nodes = tree.nodes_from_cursor(Direction::Forward);
        let Some(node) = nodes.find(|node| wanted(tree.nodes()[*node].key) && is_visible(node))
        else {
            return false;
        };
        self.tree.select(node);
        self.note_move();
        true
    }

    fn note_move(&mut self) {
        self.was_moved = true;
        self.panels.scroll_to_start();
    }

    /// The tree takes `percent` of the room. Zooming keeps the panels if `prefers_panels` is set
    /// or the user has turned to one of them, and otherwise the tree.
    pub(crate) fn split(
        &self,
        area: Rect,
        percent: u16,
        prefers_panels: bool,
        context: &ScreenContext,
    ) -> Areas {
        if self.is_zoomed {
            return if prefers_panels || self.panels.is_past_first() {
                Areas {
                    tree: None,
                    panels: Some(area),
                }
            } else {
                Areas {
                    tree: Some(area),
                    panels: None,
                }
            };
        }
        let sizes = [Constraint::Percentage(percent), Constraint::Fill(1)];
        let layout = if context.is_wide() {
            Layout::horizontal(sizes)
        } else {
            Layout::vertical(sizes)
        };
        let [tree, panels] = layout.spacing(Spacing::Overlap(1)).areas(area).map(Some);
        Areas { tree, panels }
    }

    /// The lines that the tree needs, with one for the filter's field while that is open.
    pub(crate) fn wanted_height(&self) -> usize {
        self.tree.wanted_height() + usize::from(self.filter.is_typing())
    }

    pub(crate) fn draw_tree(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        mut title: Line<'static>,
        theme: &Theme,
        label: &dyn Fn(Row<K>) -> Label,
        address: SearchText<K>,
    ) {
        if self.filter.is_active() {
            title = theme.span(Role::Match, self.filter.describe()).into();
        }
        let inside = layout::pane(frame, area, title, true, theme);
        let text = |tree: &TreeView<K>, node: usize, width: usize| {
            let nodes = tree.nodes();
            let row = Row {
                key: nodes[node].key,
                parent: nodes.parent(node).map(|parent| nodes[parent].key),
                descendants: nodes.descendants(node).len(),
                width,
            };
            let others = tree.rows_near(node).iter();
            let others = others.filter_map(|other| address(nodes[*other].key));
            label(row).fit_among(others, Line::default(), width, theme)
        };
        let painter = RowPainter {
            theme,
            is_focused: true,
            text: &text,
            mark: None,
        };
        let heights = [
            Constraint::Length(self.heading.is_some().into()),
            Constraint::Fill(1),
        ];
        let [top, rows] = Layout::vertical(heights).areas(inside);
        frame.render_widget(self.heading.clone(), top);
        let offscreen = self.tree.draw(frame.buffer_mut(), rows, &painter);
        let status = theme.span(Role::Dim, describe(&offscreen));
        frame.render_widget(status, offscreen.status_area);
        self.filter.draw_field(frame, inside, theme);
    }

    /// Handles moving, folding, scrolling, zooming and filtering.
    pub(crate) fn input(&mut self, input: Input, text: SearchText<K>) -> Handled {
        let mut action = input.action();
        if self.filter.is_typing() {
            action = self.filter.input(input);
            if action.is_none() {
                self.apply_filter(text);
            }
        } else if let Input::Mouse(mouse) = input
            && self.tree.click(Position::new(mouse.column, mouse.row))
        {
            self.note_move();
        }
        let Some(action) = action else {
            return Handled::Yes;
        };
        match action {
            Action::Back if self.is_zoomed => self.is_zoomed = false,
            Action::Back if self.filter.is_active() => {
                self.filter.clear();
                self.apply_filter(text);
            }
            Action::Zoom => self.is_zoomed = !self.is_zoomed,
            Action::Filter => {
                self.is_zoomed = false;
                self.filter.start_typing();
            }
            Action::NextMatch => return self.select_match(Direction::Forward),
            Action::PreviousMatch => return self.select_match(Direction::Backward),
            Action::DetailDown => self.panels.scroll(1),
            Action::DetailUp => self.panels.scroll(-1),
            Action::NextPane => self.panels.turn(1),
            Action::PreviousPane => self.panels.turn(-1),
            _ if self.tree.act(action) => self.note_move(),
            _ => return Handled::No(action),
        }
        Handled::Yes
    }

    fn select_match(&mut self, direction: Direction) -> Handled {
        if let Err(reason) = self.tree.select_match(direction) {
            return Handled::Refused(reason);
        }
        self.note_move();
        Handled::Yes
    }

    /// A screen's own keys, then the keys handled here, and last the screen's way out.
    pub(crate) fn hints(&self, own: impl IntoIterator<Item = Hint>) -> Vec<Hint> {
        if self.filter.is_typing() {
            return Filter::typing_hints();
        }
        let (quit, mut hints): (Vec<_>, Vec<_>) = own
            .into_iter()
            .partition(|hint| hint.action == Action::Quit);
        hints.push(Hint::footer(Action::Filter, "filter"));
        if self.filter.is_active() {
            hints.extend([
                Hint::footer(Action::Back, "clear filter"),
                Hint::help(Action::NextMatch, "next match"),
                Hint::help(Action::PreviousMatch, "previous match"),
            ]);
        }
        hints.extend([
            Hint::help(Action::NextPane, "next pane"),
            Hint::help(Action::DetailDown, "scroll the detail down"),
            Hint::help(Action::DetailUp, "scroll the detail up"),
            Hint::help(Action::Zoom, "zoom"),
            Hint::help(Action::Fold, "fold"),
            Hint::help(Action::Unfold, "unfold"),
        ]);
        hints.extend(quit);
        hints
    }
}

fn describe(offscreen: &Offscreen) -> String {
    let hint = layout::scroll_hint(offscreen.rows_above, offscreen.rows_below);
    if hint.is_empty() {
        return hint;
    }
    format!("  {hint}")
}
