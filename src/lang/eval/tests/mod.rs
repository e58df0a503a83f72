//! Expressions and bodies, evaluated without the engine.

mod bodies;
mod diagnostics;
mod expressions;
mod limits;
