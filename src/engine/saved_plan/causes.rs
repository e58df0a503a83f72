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
            location: hop
                .location
                .map(|plan::Location { file, line }| Location { file, line }),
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
            location: hop
                .location
                .map(|Location { file, line }| plan::Location { file, line }),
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
        })
    }
}
