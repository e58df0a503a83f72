//! The `[[gate]]` sections: what a plan may not do.

use planwalk_lang::addr::ResourceInstance;
use planwalk_lang::diag::{Diagnostics, Reported, Span};
use planwalk_ui::review::NoticeKind;
use serde::Deserialize;
use toml::Spanned;

use super::lists::{List, Reader, any_or_absent};
use super::pattern::{AddressPattern, Glob};
use super::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GatedAction {
    Create,
    Update,
    Replace,
    Destroy,
    Forget,
    Import,
    Move,
    Read,
}

const ACTIONS: [(&str, GatedAction); 8] = [
    ("create", GatedAction::Create),
    ("update", GatedAction::Update),
    ("replace", GatedAction::Replace),
    ("destroy", GatedAction::Destroy),
    ("forget", GatedAction::Forget),
    ("import", GatedAction::Import),
    ("move", GatedAction::Move),
    ("read", GatedAction::Read),
];

pub(crate) struct Gate {
    pub rule: Rule,
    /// Where the rule is written. `-deny-destroy` has no such place.
    pub span: Option<Span>,
    pub message: Option<String>,
    workspaces: Option<Vec<Glob>>,
}

pub(crate) enum Rule {
    Actions(ActionRule),
    FailOn(Vec<NoticeKind>),
}

pub(crate) struct ActionRule {
    pub allows: bool,
    actions: Vec<GatedAction>,
    addresses: Option<Vec<AddressPattern>>,
    types: Option<Vec<Glob>>,
}

/// A gate as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[gate]] table")]
pub(super) struct GateTable {
    deny: Option<List>,
    allow: Option<List>,
    fail_on: Option<List>,
    addresses: Option<List>,
    types: Option<List>,
    workspaces: Option<List>,
    message: Option<String>,
}

impl Gate {
    /// The gate that `-deny-destroy` stands for.
    pub(crate) fn deny_destroy() -> Self {
        Self {
            rule: Rule::Actions(ActionRule {
                allows: false,
                actions: vec![GatedAction::Destroy],
                addresses: None,
                types: None,
            }),
            span: None,
            message: None,
            workspaces: None,
        }
    }

    pub(crate) fn holds_in(&self, workspace: &str) -> bool {
        any_or_absent(&self.workspaces, |glob| glob.matches(workspace))
    }

    pub(super) fn read(
        table: Spanned<GateTable>,
        source: &Source,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Reported> {
        let header = table.span();
        let table = table.into_inner();
        diagnostics.attempt(|diagnostics| {
            let mut reader = Reader {
                source,
                diagnostics,
            };
            let workspaces = reader.patterns(&table.workspaces, Glob::workspace);
            let (rule, list) = match (&table.deny, &table.allow, &table.fail_on) {
                (Some(list), None, None) | (None, Some(list), None) => {
                    (reader.action_rule(list, &table), list)
                }
                (None, None, Some(list)) => (reader.notice_rule(list, &table), list),
                _ => {
                    let detail = "A gate needs exactly one of `deny`, `allow` and `fail_on`.";
                    return Err(diagnostics.report(source.error(header, detail)));
                }
            };
            Ok(Self {
                rule,
                span: Some(source.span(list.span())),
                message: table.message.clone(),
                workspaces,
            })
        })
    }
}

impl ActionRule {
    /// Whether the rule speaks of this action at this address. A replacement destroys an object,
    /// so a rule about destroying speaks of it too.
    pub(crate) fn covers(&self, action: GatedAction, address: &ResourceInstance) -> bool {
        let names_action = self.actions.contains(&action)
            || (action == GatedAction::Replace && self.actions.contains(&GatedAction::Destroy));
        names_action
            && any_or_absent(&self.types, |glob| glob.matches(address.type_name()))
            && any_or_absent(&self.addresses, |pattern| pattern.matches(address))
    }
}

impl Reader<'_> {
    fn action_rule(&mut self, list: &List, table: &GateTable) -> Rule {
        Rule::Actions(ActionRule {
            allows: table.allow.is_some(),
            actions: self.names(list, "action", &ACTIONS),
            addresses: self.patterns(&table.addresses, AddressPattern::parse),
            types: self.patterns(&table.types, Glob::name),
        })
    }

    fn notice_rule(&mut self, list: &List, table: &GateTable) -> Rule {
        for narrowing in table.addresses.iter().chain(&table.types) {
            let detail = "A notice is about the whole plan, so `fail_on` takes neither `addresses` nor `types`.";
            self.report(narrowing.span(), detail);
        }
        Rule::FailOn(self.names(list, "notice", &NoticeKind::NAMED))
    }
}
