//! What each mark and abbreviation on a screen means.

use crate::effect::Effect;
use crate::role::Role;

/// A mark as it is drawn, with its meaning.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub(crate) sample: &'static str,
    pub(crate) role: Role,
    /// At most 40 cells, so that it takes one line of the smallest terminal.
    pub(crate) meaning: &'static str,
}

impl Mark {
    /// Whether it is a word such as STALE, which would pass for a fact if it were shown unasked.
    pub(crate) fn is_status(&self) -> bool {
        let is_loud = matches!(self.role, Role::Warning | Role::Danger | Role::Drift);
        self.sample == NO_LOCK.sample || (is_loud && self.sample.len() > 1)
    }
}

const fn mark(sample: &'static str, role: Role, meaning: &'static str) -> Mark {
    Mark {
        sample,
        role,
        meaning,
    }
}

const TREE: &[Mark] = &[
    mark("▸ ▾", Role::Dim, "a closed row, and an open one"),
    mark("vpc › x", Role::Text, "x in the module vpc: module.vpc.x"),
    mark("…", Role::Dim, "left out to fit"),
];

const COUNTS: Mark = mark("-/+8 ~2", Role::Text, "8 to replace and 2 to update");

const STALE: Mark = mark(
    "STALE",
    Role::Warning,
    "its inputs changed: a new plan is coming",
);

const NO_LOCK: Mark = mark(
    "no lock",
    Role::Dim,
    "others can use the state while you read",
);

const REVIEW: &[Mark] = &[
    mark("<- ~", Role::Move, "import, and then update"),
    mark("-> ~", Role::Move, "move, and then update"),
    mark(
        "HOLDS DATA",
        Role::Danger,
        "destroying it loses what it stores",
    ),
    mark("•", Role::Accent, "you have not opened this change yet"),
    mark("28 ×", Role::Strong, "28 similar changes in one row"),
    COUNTS,
    mark("then +4 <=1", Role::Dim, "it leads to 4 creates and 1 read"),
    mark(
        "name, 1 more",
        Role::Dim,
        "name and 1 other attribute change",
    ),
    mark("a → b", Role::Text, "the old value, and the new one"),
    mark(
        "! 1",
        Role::Warning,
        "in the top line: the plan has 1 notice",
    ),
    mark(
        "reverts drift",
        Role::Drift,
        "it undoes a change made outside",
    ),
    mark(
        "index shift",
        Role::Warning,
        "it takes the values of another index",
    ),
    mark(
        "deposed",
        Role::Warning,
        "left over from an unfinished replacement",
    ),
    mark(
        "PARTIAL",
        Role::Warning,
        "some changes are left out of this plan",
    ),
    mark(
        "DENIED",
        Role::Warning,
        "a gate forbids it, so it cannot apply",
    ),
    STALE,
    mark(
        "PROTECTED",
        Role::Danger,
        "type the workspace's name to approve",
    ),
    NO_LOCK,
];

const PLANNING: &[Mark] = &[
    mark("○", Role::Dim, "waiting"),
    mark("⠋", Role::Running, "being planned"),
    mark("✓", Role::Success, "planned"),
    mark("✗", Role::Error, "failed"),
    mark("·", Role::Dim, "not planned"),
    mark("× 3", Role::Dim, "it has 3 instances"),
    mark("1/3", Role::Dim, "1 of its 3 instances is planned"),
    mark("5/9+", Role::Text, "5 objects are planned, of at least 9"),
    mark("on x", Role::Dim, "it waits for x"),
    COUNTS,
];

const APPLYING: &[Mark] = &[
    mark("○", Role::Dim, "waiting"),
    mark("⠋", Role::Running, "running"),
    mark("✓", Role::Success, "done"),
    mark("✗", Role::Error, "failed"),
    mark(
        "·",
        Role::Warning,
        "blocked: something that it needs failed",
    ),
    mark("*", Role::Accent, "on the longest remaining path"),
    mark("··██··", Role::Success, "when in the apply a step ran"),
    mark("others 9s", Role::Dim, "similar steps of this run took 9s"),
    mark("on x", Role::Dim, "it waits for x"),
    COUNTS,
];

const FAILED_PLAN: &[Mark] = &[
    mark("✗", Role::Error, "an error"),
    mark("!", Role::Warning, "a warning"),
    mark("× 9", Role::Dim, "9 times, for different instances"),
    STALE,
];

const STATE: &[Mark] = &[
    mark(
        "tainted",
        Role::Error,
        "unfinished: the next plan replaces it",
    ),
    mark(
        "deposed",
        Role::Warning,
        "left over from an unfinished replacement",
    ),
    mark(
        "in doubt",
        Role::Warning,
        "a provider call has no known outcome",
    ),
];

const HISTORY: &[Mark] = &[
    mark("+2 ~1 -0", Role::Text, "2 added, 1 changed and 0 destroyed"),
    mark("(+2 …)", Role::Text, "planned: what was done is not known"),
    mark("here", Role::Dim, "its review and result can be opened"),
];

fn actions() -> Vec<Mark> {
    let of = |effect: Effect, meaning| mark(effect.symbol(), effect.role(), meaning);
    vec![
        of(Effect::Create, "create"),
        of(Effect::Update, "update in place"),
        of(Effect::Destroy, "destroy"),
        of(Effect::Replace, "replace: destroy, then create"),
        mark("+/-", Role::Replace, "replace: create, then destroy"),
        mark("+/.", Role::Create, "create, and forget the old object"),
        of(Effect::Read, "read a data source during apply"),
        of(Effect::Import, "import an object that exists"),
        of(Effect::Move, "move to another address"),
        of(Effect::Forget, "forget: stop managing it, but keep it"),
        of(Effect::Drift, "differs from the state, left as it is"),
    ]
}

pub(crate) fn review() -> Vec<Mark> {
    [&actions(), REVIEW, TREE].concat()
}

pub(crate) fn planning() -> Vec<Mark> {
    [PLANNING, TREE, &actions()].concat()
}

pub(crate) fn applying() -> Vec<Mark> {
    [APPLYING, TREE, &actions()].concat()
}

pub(crate) fn failed_plan() -> Vec<Mark> {
    [FAILED_PLAN, TREE, &actions()].concat()
}

const HOME: &[Mark] = &[
    mark("…", Role::Dim, "not checked yet"),
    mark("?", Role::Dim, "it could not be checked"),
    mark("unrecorded", Role::Dim, "a state, but no apply by planwalk"),
    mark("no lock", Role::Dim, "the backend is set up without one"),
    mark("+more", Role::Text, "only a later round can plan the rest"),
    COUNTS,
];

pub(crate) fn home() -> Vec<Mark> {
    [HOME, &actions()].concat()
}

pub(crate) fn history() -> Vec<Mark> {
    [HISTORY, &actions()].concat()
}

pub(crate) fn state() -> Vec<Mark> {
    [TREE, STATE].concat()
}
