//! Stands in for the review screen until it lands.

use std::sync::Arc;

use super::*;
use crate::review::Review;
#[derive(Default)]
pub struct Session {
    pub name: String,
    pub workspace: String,
    pub serial: Option<u64>,
    pub can_apply: bool,
    pub can_replan: bool,
    pub estimate: Option<String>,
    pub refreshed_at: Option<std::time::Instant>,
    pub excludes: Vec<String>,
    pub targets: Vec<String>,
}
pub struct ReviewScreen;
impl ReviewScreen {
    pub fn new(_: Arc<Review>, _: Session) -> Self {
        Self
    }
    pub fn replace_plan(&mut self, _: Arc<Review>, _: Session) {}
}
impl Screen for ReviewScreen {
    fn header(&self, _: &Context) -> Header {
        Header::default()
    }
    fn draw(&mut self, _: &mut ratatui::Frame, _: ratatui::layout::Rect, _: &Context) {}
    fn input(&mut self, _: Input, _: &Context) -> Option<Request> {
        Some(Request::Quit)
    }
    fn hints(&self) -> Vec<Hint> {
        vec![]
    }
}
pub fn diff_lines(
    _: &crate::document::ResourceChange,
    _: usize,
    _: &Theme,
) -> Vec<ratatui::text::Line<'static>> {
    Vec::new()
}
