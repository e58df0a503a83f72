//! Stack space for recursion whose depth follows the input.

/// What a caller may use before it reaches the next [`with_stack`]. It covers the recursions that
/// cannot ask for more, such as dropping the deepest value, in a debug build.
const RED_ZONE: usize = 192 << 10;
const SEGMENT: usize = 2 << 20;

/// Runs `work`, on a new stack segment if little of the current one is left. Call it once in each
/// round of a recursion, so that threads can start with small stacks. It panics if the system has
/// no memory for the segment.
#[inline]
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(RED_ZONE, SEGMENT, work)
}

/// Like [`with_stack`], for a library's recursion, which will use up to `bytes` without asking.
pub(crate) fn with_stack_of<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(RED_ZONE + bytes, SEGMENT + bytes, work)
}
