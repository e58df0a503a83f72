//! A run as lines that are only ever appended.
