//! Plans as people read them: folded, explained, and free of secrets.

mod causes;
mod compare;
mod documents;
mod reports;
mod stories;
