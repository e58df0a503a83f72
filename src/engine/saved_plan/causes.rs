//! The stored form of causes. Both versions find its fields by name: version 1 in a JSON string,
//! and version 2 in its MessagePack. It may gain optional fields, and must keep those that it has.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::stored_enum::stored_enum;
use crate::plan;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Causes {
    hops: Vec<Hop>,
    traces: Vec<Trace>,
    /// Early plans of version 1 lack it.
    #[serde(default)]
    unset: BTreeMap<String, Vec<String>>,
    /// Plans that were made before there was an apply record lack these three.
    #[serde(default)]
    causes: Vec<Cause>,
    #[serde(default)]
    explanations: Vec<Explanation>,
    #[serde(default)]
    explained: BTreeMap<String, usize>,
}

#[derive(Serialize, Deserialize)]
struct Cause {
    kind: CauseKind,
    subject: String,
    difference: String,
    location: Option<Location>,
    old_text: Option<String>,
    new_text: Option<String>,
    is_uncommitted: bool,
}

#[derive(Serialize, Deserialize)]
struct Explanation {
    is_recorded: bool,
    /// The attribute, the cause and the hops between them.
    causes: Vec<(String, usize, Vec<usize>)>,
    /// The attribute, the other change, what is read of it and the hops between them.
    follows: Vec<(String, String, Option<String>, Vec<usize>)>,
}

stored_enum!(CauseKind for plan::CauseKind {
    Edit, Variable, File, Output, Data, Provider, Module, Function, Drift, Unfinished, Unchanged, Read,
});

impl Cause {
    fn new(cause: plan::Cause) -> Self {
        Self {
            kind: cause.kind.into(),
            subject: cause.subject,
            difference: cause.difference,
            location: cause.location.map(Location::new),
            old_text: cause.old_text,
            new_text: cause.new_text,
            is_uncommitted: cause.is_uncommitted,
        }
    }

    fn read(self) -> plan::Cause {
        plan::Cause {
            kind: self.kind.into(),
            subject: self.subject,
            difference: self.difference,
            location: self.location.map(Location::read),
            old_text: self.old_text,
            new_text: self.new_text,
            is_uncommitted: self.is_uncommitted,
        }
    }
}

impl Explanation {
    fn new(explanation: plan::Explanation) -> Self {
        let (causes, follows) = (
            explanation.causes.into_iter(),
            explanation.follows.into_iter(),
        );
        Self {
            is_recorded: explanation.is_recorded,
            causes: causes.map(|it| (it.attribute, it.cause, it.via)).collect(),
            follows: follows
                .map(|it| (it.attribute, it.address, it.read, it.via))
                .collect(),
        }
    }

    fn read(self) -> plan::Explanation {
        let cause = |(attribute, cause, via)| plan::CauseOf {
            attribute,
            cause,
            via,
        };
        let follows = |(attribute, address, read, via)| plan::Follows {
            attribute,
            address,
            read,
            via,
        };
        plan::Explanation {
            is_recorded: self.is_recorded,
            causes: self.causes.into_iter().map(cause).collect(),
            follows: self.follows.into_iter().map(follows).collect(),
        }
    }
}

impl Location {
    fn new(plan::Location { file, line }: plan::Location) -> Self {
        Self { file, line }
    }

    fn read(self) -> plan::Location {
        let Self { file, line } = self;
        plan::Location { file, line }
    }
}

#[derive(Serialize, Deserialize)]
struct Trace {
    address: String,
    attribute: String,
    hop: usize,
}

#[derive(Serialize, Deserialize)]
struct Hop {
    kind: HopKind,
    subject: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    attribute: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expression: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Location>,
    #[serde(default)]
    known: bool,
    from: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct Location {
    file: Arc<str>,
    line: usize,
}

stored_enum!(HopKind for plan::HopKind {
    Argument, Input, Variable, Local, Output, Resource, Data, Provider,
});

impl Causes {
    pub(crate) fn new(causes: plan::Causes) -> Self {
        let hop = |hop: plan::Hop| Hop {
            kind: hop.kind.into(),
            subject: hop.subject,
            attribute: hop.attribute,
            expression: hop.expression,
            value: hop.value,
            location: hop.location.map(Location::new),
            known: hop.known,
            from: hop.from,
        };
        let trace = |plan::Trace {
                         address,
                         attribute,
                         hop,
                     }| Trace {
            address,
            attribute,
            hop,
        };
        Self {
            hops: causes.hops.into_iter().map(hop).collect(),
            traces: causes.traces.into_iter().map(trace).collect(),
            unset: causes.unset,
            causes: causes.causes.into_iter().map(Cause::new).collect(),
            explanations: causes
                .explanations
                .into_iter()
                .map(Explanation::new)
                .collect(),
            explained: causes.explained,
        }
    }

    pub(crate) fn read(self) -> Result<plan::Causes, String> {
        let leads_back = |(index, hop): (usize, &Hop)| hop.from.iter().all(|from| *from < index);
        if !self.hops.iter().enumerate().all(leads_back)
            || self.traces.iter().any(|trace| trace.hop >= self.hops.len())
        {
            return Err("a chain of causes is broken".to_owned());
        }
        let hop = |hop: Hop| plan::Hop {
            kind: hop.kind.into(),
            subject: hop.subject,
            attribute: hop.attribute,
            expression: hop.expression,
            value: hop.value,
            location: hop.location.map(Location::read),
            known: hop.known,
            from: hop.from,
        };
        let trace = |Trace {
                         address,
                         attribute,
                         hop,
                     }| plan::Trace {
            address,
            attribute,
            hop,
        };
        Ok(plan::Causes {
            hops: self.hops.into_iter().map(hop).collect(),
            traces: self.traces.into_iter().map(trace).collect(),
            unset: self.unset,
            causes: self.causes.into_iter().map(Cause::read).collect(),
            explanations: self
                .explanations
                .into_iter()
                .map(Explanation::read)
                .collect(),
            explained: self.explained,
        })
    }
}
