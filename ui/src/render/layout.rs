//! The two ways of laying out text.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// planwalk's own, arranged by cause and folded, for people.
    #[default]
    Review,
    /// Terraform's, for programs that read its text.
    Terraform,
}

/// How a plan is printed.
#[derive(Clone, Copy, Debug, Default)]
pub struct TextOptions {
    pub layout: Layout,
    /// Every change on its own, with all of its attributes.
    pub verbose: bool,
    pub colour: bool,
}
