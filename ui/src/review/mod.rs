//! A plan made ready to read: diffed, redacted, folded and explained.
//!
//! Renderers get values only through this module, as [`diff::Row`]s, [`typed::Node`]s and
//! [`Styled`] text, which hold no control character and, but for `-show-sensitive`, no secret.

mod build;
mod cause;
mod causes;
mod checks;
pub mod compare;
mod copies;
mod counts;
mod data;
mod data_loss;
mod declarations;
mod deferred;
mod denial;
mod descriptions;
mod destination;
pub mod diff;
mod digest;
mod distinctions;
mod entry;
mod estate;
mod estate_notices;
mod estate_tree;
mod fix;
mod fix_request;
mod left_out;
mod model;
mod notices;
pub mod outline;
mod outside_wildcards;
mod phrases;
mod ports;
mod preview;
mod redacted;
mod revision;
mod secrets_shown;
mod shifts;
mod stored;
mod styled;
pub mod trees;
pub(crate) mod typed;
mod wildcards;

pub(crate) use cause::Root;
pub use cause::{Cause, Link};
pub(crate) use causes::WhyLine;
pub(crate) use checks::{FailingCheck, failing_checks};
pub(crate) use counts::Counts;
pub(crate) use data_loss::{counted_data_mark, data_mark};
pub(crate) use deferred::{DeferredGroup, deferred_line};
pub use denial::{Denial, Violation};
pub use entry::{Attribute, Entry, EntryId};
pub(crate) use estate_notices::still_used_mark;
pub use fix::{FixPreview, Outcome, SourceDiff, SourceLine, Twin, Twins};
pub use fix_request::{FixMenu, FixRequest, TwinAnswers};
pub(crate) use left_out::partial_line;
pub(crate) use left_out::{LeftOutGroup, group as group_left_out};
pub use model::Review;
pub use notices::{Notice, NoticeKind};
pub use preview::{Choice, PlanDifference, Preview, PreviewRow};
pub(crate) use revision::Revision;
pub use stored::StoredState;
pub(crate) use stored::{Item, Leaf};
pub use styled::Styled;
pub use wildcards::may_be_in as may_hold_wildcard;
