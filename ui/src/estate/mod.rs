//! Many root modules as one plan and one run.
//!
//! Every address gains its root, as in `[network] aws_vpc.main`, and every file the root's path.
//! With that done, the views of one root can show them all.

mod causes;
mod merge;
mod naming;
mod root;
mod standing;

pub use causes::join_causes;
pub use merge::{MergedPlan, merge};
pub use naming::{RootName, list_roots};
pub use root::{EarlierFailure, EstateRoot, RootDocument, StillUsed};
pub use standing::Standing;
