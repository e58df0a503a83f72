//! Values, expressions, bodies and the console.

mod bodies;
mod codecs;
mod console;
mod diagnostics;
mod expressions;
mod limits;
mod numbers;
mod properties;
mod random;
mod scope;
