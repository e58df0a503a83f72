//! A plan's causes, as the plan document holds them. Each struct is taken apart field by field, so
//! that a field added in the engine cannot be forgotten here.

use planwalk_engine::plan::{
    Cause, CauseKind, CauseOf, Causes, Explanation, Follows, Hop, HopKind, Location, Trace,
};
use planwalk_ui::document::{self, PlanExtension};

/// An extension that has the causes and nothing else.
pub(super) fn extension(causes: &Causes) -> PlanExtension {
    let Causes {
        hops,
        traces,
        unset,
        causes,
        explanations,
        explained,
    } = causes;
    PlanExtension {
        hops: hops.iter().cloned().map(hop).collect(),
        traces: traces.iter().cloned().map(trace).collect(),
        unset: unset.clone(),
        causes: causes.iter().cloned().map(cause).collect(),
        explanations: explanations.iter().cloned().map(explanation).collect(),
        explained: explained.clone(),
        ..PlanExtension::default()
    }
}

fn cause(cause: Cause) -> document::Cause {
    let Cause {
        kind,
        subject,
        difference,
        location,
        old_text,
        new_text,
        is_uncommitted,
    } = cause;
    document::Cause {
        kind: match kind {
            CauseKind::Edit => document::CauseKind::Edit,
            CauseKind::Variable => document::CauseKind::Variable,
            CauseKind::File => document::CauseKind::File,
            CauseKind::Output => document::CauseKind::Output,
            CauseKind::Data => document::CauseKind::Data,
            CauseKind::Provider => document::CauseKind::Provider,
            CauseKind::Module => document::CauseKind::Module,
            CauseKind::Function => document::CauseKind::Function,
            CauseKind::Drift => document::CauseKind::Drift,
            CauseKind::Unfinished => document::CauseKind::Unfinished,
            CauseKind::Unchanged => document::CauseKind::Unchanged,
            CauseKind::Read => document::CauseKind::Read,
        },
        subject,
        difference,
        location: location.map(place),
        old_text,
        new_text,
        uncommitted: is_uncommitted,
    }
}

fn explanation(explanation: Explanation) -> document::Explanation {
    let Explanation {
        is_recorded,
        causes,
        follows,
    } = explanation;
    let cause = |CauseOf {
                     attribute,
                     cause,
                     via,
                 }| document::CauseOf {
        attribute,
        cause,
        via,
    };
    let followed = |Follows {
                        attribute,
                        address,
                        read,
                        via,
                    }| document::Follows {
        attribute,
        address,
        read,
        via,
    };
    document::Explanation {
        recorded: is_recorded,
        causes: causes.into_iter().map(cause).collect(),
        follows: follows.into_iter().map(followed).collect(),
    }
}

fn place(Location { file, line }: Location) -> document::Location {
    let file = file.to_string();
    document::Location { file, line }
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
        location: location.map(place),
        known,
        from,
    }
}
