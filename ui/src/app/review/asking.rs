//! The prompt's place in the review: where it asks, and the room that it gets.

use ratatui::Frame;
use ratatui::layout::Rect;

use super::ReviewScreen;
use crate::address;
use crate::app::question::Reply;
use crate::app::{Request, ScreenContext, ShellEffect, layout};
use crate::review::outline::Kind;
use crate::review::trees::Order;

impl ReviewScreen {
    pub(super) fn open_prompt(&mut self) -> Option<Request> {
        if !self.session.can_replan {
            let why = "A saved or past plan lacks the values to ask. `planwalk plan` has them.";
            return Some(ShellEffect::Notice(why.to_owned()).into());
        }
        self.ask.open(self.places_to_ask());
        None
    }

    /// Closes the prompt, and says whether it was open.
    pub(in crate::app) fn close_prompt(&mut self) -> bool {
        self.ask.close()
    }

    /// The selection, then each module around it. The root module is always there.
    fn places_to_ask(&self) -> Vec<String> {
        let outline = &self.tree().outline;
        let mut places = Vec::new();
        let mut calls = Vec::new();
        if let Some(node) = self.tree().node()
            && let Some(&first) = outline.members(node).first()
        {
            let object = self.review.address(first);
            calls = address::split_modules(object).0;
            match outline.nodes[node].kind {
                Kind::Group(..) if self.order == Order::Module => {
                    calls.truncate(outline.nodes[node].depth + 1);
                    if outline.nodes[node].is_secondary {
                        calls.clear();
                    }
                }
                Kind::Group(..) => calls.clear(),
                // Its address is that of the object that took its place.
                _ if self.review.deposed(first).is_some() => {}
                _ => places.push(object.to_owned()),
            }
        }
        // An object sees all that its module does, so that module need not follow it.
        for count in (0..=calls.len()).rev().skip(places.len()) {
            let steps = calls[..count].iter().map(|call| format!("module.{call}"));
            places.push(steps.collect::<Vec<_>>().join("."));
        }
        places
    }

    /// Answers a [`Decision::Ask`](crate::app::Decision::Ask).
    pub fn show_reply(&mut self, ticket: u64, reply: Reply) {
        self.ask.show_reply(ticket, reply);
    }

    /// Says whether another plan is being made, in which case no answer is current.
    pub(in crate::app) fn set_outdated(&mut self, is_outdated: bool) {
        self.ask.is_outdated = is_outdated;
    }

    pub(super) fn draw_with_prompt(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        context: &ScreenContext,
    ) {
        let mut own = area;
        if let Some(above) = self.ask.area_above(area) {
            self.draw_panes(frame, above, context);
            (_, own) = layout::take_top(area, usize::from(above.height) - 2);
        }
        self.ask.draw(frame, own, context.theme);
    }
}
