//! Numbers, codecs, and properties of random values.

mod codecs;
mod depth;
mod numbers;
mod properties;
