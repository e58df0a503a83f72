//! Plans as people read them: folded, explained, and free of secrets.

mod causes;
mod compare;
mod documents;
mod layouts;
mod notices;
mod partial;
mod reports;
mod stories;
