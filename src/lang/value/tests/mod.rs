//! Numbers, codecs, and properties of random values.

mod codecs;
mod numbers;
mod properties;
