//! Many root modules in one command.
