//! Version 1, which is only read: `format::Body` in postcard's encoding.
//!
//! It stored no steps, so they are derived on reading by the code that planning uses. Of what a
//! plan left out, it stored only the objects that were held back.

mod format;
mod read;

pub(super) use read::read;
