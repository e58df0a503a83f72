//! The plan as data. It holds every decision, its order included, and apply only carries it out.

mod causes;
mod change;
mod deferred;
mod found_moves;
mod left_out;
mod model;
mod notes;
mod shapes;
mod steps;

pub use causes::{
    Cause, CauseKind, CauseOf, Causes, Explanation, Follows, Hop, HopKind, Location, Trace,
};
pub use change::{Action, Change, Import, OutputChange, Reason};
pub use deferred::{Deferred, DeferredBlocks, DeferredReason, no_progress_error};
pub use found_moves::{FoundMoves, Twins};
pub(crate) use left_out::subjects_covering;
pub use left_out::{LeftOut, LeftOutReason, LeftOutSubject};
pub use model::{Mode, Origin, Plan, StateMove};
pub(crate) use notes::scope_arguments;
pub use notes::{Notes, Offer, ProviderScope};
pub use shapes::{Shape, ShapeId, ShapeKind, Shapes};
pub(crate) use steps::{DeclarationAddress, DeclarationInstance, DeclarationName, Step};
pub(crate) use steps::{StepGraph, StepId};
