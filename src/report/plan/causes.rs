//! A plan's causes, as the plan document holds them. Each struct is taken apart field by field, so
//! that a field added in the engine cannot be forgotten here.

use planwalk_engine::plan::{Causes, Hop, HopKind, Location, Trace};
use planwalk_ui::document::{self, PlanExtension};

/// An extension that has the causes and nothing else.
pub(super) fn extension(causes: &Causes) -> PlanExtension {
    let Causes {
        hops,
        traces,
        unset,
    } = causes;
    PlanExtension {
        hops: hops.iter().cloned().map(hop).collect(),
        traces: traces.iter().cloned().map(trace).collect(),
        unset: unset.clone(),
        ..PlanExtension::default()
    }
}

fn trace(trace: Trace) -> document::Trace {
    let Trace {
        address,
        attribute,
        hop,
    } = trace;
    document::Trace {
        address,
        attribute,
        hop,
    }
}

fn hop(hop: Hop) -> document::Hop {
    let Hop {
        kind,
        subject,
        attribute,
        expression,
        value,
        location,
        known,
        from,
    } = hop;
    document::Hop {
        kind: match kind {
            HopKind::Argument => document::HopKind::Argument,
            HopKind::Input => document::HopKind::Input,
            HopKind::Variable => document::HopKind::Variable,
            HopKind::Local => document::HopKind::Local,
            HopKind::Output => document::HopKind::Output,
            HopKind::Resource => document::HopKind::Resource,
            HopKind::Data => document::HopKind::Data,
            HopKind::Provider => document::HopKind::Provider,
        },
        subject,
        attribute,
        expression,
        value,
        location: location.map(|Location { file, line }| document::Location {
            file: file.to_string(),
            line,
        }),
        known,
        from,
    }
}
