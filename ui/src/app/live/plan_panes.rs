//! Where the tree and the panels go while planning, and after a plan has failed.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::{Content, LiveScreen, failure, planning};
use crate::app::panels::{self, Arrangement, Panel};
use crate::app::{ScreenContext, help, layout};

fn inner_width(area: Rect) -> usize {
    area.width.saturating_sub(4).into()
}

impl LiveScreen<'_> {
    pub(super) fn draw_plan(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let areas = (self.live.view).split(area, 50, self.live.shows_diff, context);
        self.update_nodes(areas.tree.unwrap_or(area).height.saturating_sub(2).into());
        self.follow_run();
        let is_zoomed = self.live.view.is_zoomed;
        let wanted = self.live.view.wanted_height();
        let most = usize::from(area.height) / 3;
        // Errors are read at the full width, and so are the panels under a short tree.
        let is_failure = matches!(self.content(), Content::Errors);
        if !is_zoomed && (is_failure || (!context.is_wide() && wanted <= most)) {
            let (tree, rest) = layout::take_top(area, wanted.min(most));
            self.draw_tree(frame, tree, context);
            return self.draw_panels(frame, rest, Arrangement::Stacked, context);
        }
        let is_wide = context.is_wide() && !is_zoomed;
        match areas.tree {
            Some(area) if is_wide => self.draw_plan_tree(frame, area, context),
            Some(area) => self.draw_tree(frame, area, context),
            None => {}
        }
        if let Some(area) = areas.panels {
            let arrangement = if is_wide {
                Arrangement::Stacked
            } else {
                Arrangement::Tabs
            };
            self.draw_panels(frame, area, arrangement, context);
        }
    }

    /// The room that a short tree leaves shows what has been found, and what the marks mean.
    fn draw_plan_tree(&mut self, frame: &mut Frame, area: Rect, context: &ScreenContext) {
        let theme = context.theme;
        let (tree, rest) = layout::take_top(area, self.live.view.wanted_height());
        let width = inner_width(area);
        let mut extras = Vec::new();
        if matches!(self.content(), Content::Declarations) {
            let room = rest.height.into();
            extras.push(planning::found_panel(self.run, width, room, theme));
        }
        extras.push(help::marks_panel(self, width, context));
        if !panels::any_fits(&extras, rest.height.saturating_sub(1).into()) {
            return self.draw_tree(frame, area, context);
        }
        self.draw_tree(frame, tree, context);
        panels::draw_extras(frame, rest, extras, theme);
    }

    fn draw_panels(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        arrangement: Arrangement,
        context: &ScreenContext,
    ) {
        let run = self.run;
        let theme = context.theme;
        let width = inner_width(area);
        let mut panels = self.panels(width, context);
        match self.content() {
            Content::Errors => panels.extend([
                failure::resources(run, width, theme),
                help::keys_panel(self, width, context),
                help::marks_panel(self, width, context),
            ]),
            Content::Declarations | Content::ChangesFound => {
                let recent = run.log.len().saturating_sub(area.height.into());
                let log = run.log.range(recent..).map(|line| &**line);
                panels.push(Panel {
                    is_extra: true,
                    ..Panel::log(log, true, theme)
                });
            }
            _ => {}
        }
        (self.live.view.panels).draw(frame, area, panels, arrangement, theme);
    }
}
