//! The built-in functions. `tests/conformance` checks what each returns against recorded results.

mod calls;
mod properties;
mod rsa_keys;
