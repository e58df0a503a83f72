//! Judging a plan by the gates of the project file, and by `-deny-destroy`.

use std::collections::BTreeMap;

use planwalk_engine::plan::{Action, Change, Mode, Plan};
use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::config::Config;
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;
use planwalk_ui::review::{Denial, Review, Violation};
use planwalk_ui::text::plural;

use super::Job;
use crate::cli::project::Project;
use crate::cli::project_file::{
    ActionRule, Gate, GatedAction, HoldsData, ProjectFile, Protections, Rule,
};

/// What can be done to an object that exists, which a move must not make possible.
const ON_EXISTING: [(GatedAction, &str); 4] = [
    (GatedAction::Destroy, "destroyed"),
    (GatedAction::Replace, "replaced"),
    (GatedAction::Forget, "forgotten"),
    (GatedAction::Update, "updated"),
];

pub(crate) struct Gates {
    file: Vec<Gate>,
    /// It is judged apart, so that nothing in the file can weaken it.
    flag: Option<Gate>,
    pub(super) protections: Protections,
    pub(super) holds_data: Vec<HoldsData>,
    pub(super) keeps_record: bool,
}

/// A gate, and all that a plan does against it.
pub(super) struct Breach<'a> {
    gate: &'a Gate,
    violations: Vec<Violation>,
}

impl Gates {
    /// Reads the project file as it is now.
    pub(crate) fn load(project: &Project, job: &Job) -> Result<Self, Diagnostics> {
        ProjectFile::note_read(project.environment.dir(), project.environment.reads());
        let file = ProjectFile::load(project.environment.dir())?;
        Ok(Self {
            file: file.gates,
            protections: file.protections,
            holds_data: file.holds_data,
            keeps_record: file.keeps_record,
            flag: job.flags.deny_destroy.then(Gate::deny_destroy),
        })
    }

    /// Whether a gate is about notices, which only a review has.
    pub(super) fn need_review(&self) -> bool {
        let mut rules = self.file.iter().map(|gate| &gate.rule);
        rules.any(|rule| matches!(rule, Rule::FailOn(_)))
    }

    /// The gates that the plan breaks. `stored` is the state that it was made from, and `review`
    /// must be given if [`Self::need_review`] says so.
    pub(super) fn judge(
        &self,
        plan: &Plan,
        config: &Config,
        stored: &State,
        review: Option<&Review>,
    ) -> Vec<Breach<'_>> {
        let mut moved_from = BTreeMap::new();
        if plan.mode == Mode::Destroy && !self.file.is_empty() {
            moved_from = planwalk_engine::previous_addresses(config, stored);
        }
        let mut breaches = Vec::new();
        for gates in [self.flag.as_slice(), &self.file] {
            let mut judge = Judge::new(gates, &plan.origin.workspace);
            if judge.breaches.is_empty() {
                continue;
            }
            for change in &plan.changes {
                let previous = change.previous_address.as_ref();
                judge.change(
                    change,
                    previous.or_else(|| moved_from.get(&change.address.instance)),
                );
            }
            // A refresh stores the moves too, and lists them only as drift.
            if plan.mode == Mode::RefreshOnly {
                for drift in &plan.drift {
                    judge.move_of(drift);
                }
            }
            if let Some(review) = review {
                judge.notices(review);
            }
            breaches.extend(judge.breaches);
        }
        breaches.retain(|breach| !breach.violations.is_empty());
        breaches
    }
}

/// Holds a plan against one list of gates, in which the last that covers an action decides.
struct Judge<'a> {
    /// One for each gate that holds in the workspace.
    breaches: Vec<Breach<'a>>,
}

impl<'a> Judge<'a> {
    fn new(gates: &'a [Gate], workspace: &str) -> Self {
        let holding = gates.iter().filter(|gate| gate.holds_in(workspace));
        let breaches = holding.map(|gate| Breach {
            gate,
            violations: Vec::new(),
        });
        Self {
            breaches: breaches.collect(),
        }
    }

    /// The last rule that covers the action, with its index.
    fn deciding(
        &self,
        action: GatedAction,
        address: &ResourceInstance,
    ) -> Option<(usize, &'a ActionRule)> {
        for (index, breach) in self.breaches.iter().enumerate().rev() {
            if let Rule::Actions(rule) = &breach.gate.rule
                && rule.covers(action, address)
            {
                return Some((index, rule));
            }
        }
        None
    }

    fn denying(&self, action: GatedAction, address: &ResourceInstance) -> Option<usize> {
        let (index, rule) = self.deciding(action, address)?;
        (!rule.allows).then_some(index)
    }

    /// An object that moves is judged at both its addresses.
    fn change(&mut self, change: &Change, previous: Option<&ResourceInstance>) {
        let address = &change.address;
        let import = change.import.as_ref();
        let import = import.map(|_| (GatedAction::Import, "imported"));
        let mut is_denied = false;
        for (action, done) in gated(change.action).into_iter().chain(import) {
            let denying = (self.denying(action, &address.instance))
                .or_else(|| self.denying(action, previous?));
            let Some(index) = denying else {
                continue;
            };
            let text = match previous {
                Some(previous) => {
                    format!("{address} would be {done}, after a move from {previous}")
                }
                None => format!("{address} would be {done}"),
            };
            self.add(index, change, text);
            is_denied = true;
        }
        if !is_denied {
            self.move_of(change);
        }
    }

    fn move_of(&mut self, change: &Change) {
        let (Some(from), to) = (&change.previous_address, &change.address.instance) else {
            return;
        };
        let denying =
            (self.denying(GatedAction::Move, from)).or_else(|| self.denying(GatedAction::Move, to));
        if let Some(index) = denying {
            return self.add(index, change, format!("{from} would be moved to {to}"));
        }
        if matches!(change.action, Action::Delete | Action::Forget) {
            return;
        }
        // Otherwise one plan could move an object out from under a gate, and the next destroy it.
        let allowing = self.deciding(GatedAction::Move, from);
        for (action, done) in ON_EXISTING {
            if let Some(index) = self.denying(action, from)
                && self.denying(action, to).is_none()
                && allowing.is_none_or(|(allowing, _)| allowing < index)
            {
                let text = format!("{from} would be moved to {to}, where it could be {done}");
                return self.add(index, change, text);
            }
        }
    }

    fn notices(&mut self, review: &Review) {
        for breach in &mut self.breaches {
            let Rule::FailOn(kinds) = &breach.gate.rule else {
                continue;
            };
            for notice in &review.notices {
                if kinds.contains(&notice.kind) {
                    breach
                        .violations
                        .extend(Violation::of_notice(review, notice));
                }
            }
        }
    }

    fn add(&mut self, index: usize, change: &Change, text: String) {
        let address = &change.address;
        self.breaches[index].violations.push(Violation {
            text,
            address: Some(address.instance.to_string()),
            deposed: address.deposed.as_ref().map(ToString::to_string),
        });
    }
}

/// What gates call an action, and the word for having done it.
fn gated(action: Action) -> Option<(GatedAction, &'static str)> {
    match action {
        Action::NoOp => None,
        Action::Create => Some((GatedAction::Create, "created")),
        Action::Read => Some((GatedAction::Read, "read during the apply")),
        Action::Update => Some((GatedAction::Update, "updated")),
        Action::DeleteThenCreate | Action::CreateThenDelete => {
            Some((GatedAction::Replace, "replaced"))
        }
        Action::Delete => Some((GatedAction::Destroy, "destroyed")),
        Action::Forget => Some((GatedAction::Forget, "forgotten")),
    }
}

impl Breach<'_> {
    /// `planwalk.toml:4`, or the flag.
    fn gate_name(&self) -> String {
        match self.gate.span {
            Some(span) => span.to_string(),
            None => "-deny-destroy".to_owned(),
        }
    }

    pub(super) fn error(&self) -> Diagnostic {
        let summary = match self.gate.span {
            Some(_) => "A gate denies the plan".to_owned(),
            None => format!(
                "The plan destroys {}",
                plural(self.violations.len(), "object")
            ),
        };
        let mut detail = String::new();
        if let Some(message) = &self.gate.message {
            detail += &format!("{}\n\n", message.trim());
        }
        detail += &format!(
            "{} forbids the following, so nothing was changed.\n",
            self.gate_name()
        );
        for violation in &self.violations {
            detail += &format!("\n  {}", violation.text);
        }
        Diagnostic::error(summary).at(self.gate.span).detail(detail)
    }

    pub(super) fn into_denial(self) -> Denial {
        Denial {
            gate: self.gate_name(),
            message: self.gate.message.clone(),
            violations: self.violations,
        }
    }
}
