//! Paths as text. Nothing here touches the disk.

use std::path::PathBuf;

use super::function::{Arguments, CallError, CallResult, Function, string};
use crate::value::Type;

pub(super) fn functions() -> Vec<Function> {
    let function = |name, body| Function::new(name, [string("path")], Type::String, body);
    vec![
        function("abspath", absolute).about("A path made absolute, from the working directory."),
        function("basename", |args| Ok(base_name(args.text(0)).into()))
            .about("The last part of a path."),
        function("dirname", |args| {
            Ok(clean(args.text(0).trim_end_matches(|c| c != '/')).into())
        })
        .about("A path without its last part."),
        function("pathexpand", |args| Ok(expand_home(args)?.into()))
            .about("Replaces a leading `~` with the home directory."),
    ]
}

/// The shortest spelling of a path, without regard to symbolic links.
pub(super) fn clean(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.pop_if(|last| *last != "..").is_some() || !root.is_empty() => {}
            _ => parts.push(part),
        }
    }
    if root.is_empty() && parts.is_empty() {
        ".".to_owned()
    } else {
        root.to_owned() + &parts.join("/")
    }
}

fn base_name(path: &str) -> &str {
    match path.rsplit('/').find(|part| !part.is_empty()) {
        Some(last) => last,
        None if path.is_empty() => ".",
        None => "/",
    }
}

fn absolute(args: &Arguments) -> CallResult {
    let path = args
        .function_context()
        .environment
        .path(".")
        .join(args.text(0));
    let path = std::path::absolute(path).map_err(CallError::new)?;
    Ok(clean(&path.to_string_lossy()).into())
}

fn expand_home(args: &Arguments) -> CallResult<String> {
    let Some(rest) = args.text(0).strip_prefix('~') else {
        return Ok(args.text(0).to_owned());
    };
    if !rest.is_empty() && !rest.starts_with(['/', '\\']) {
        return Err(CallError::at(
            0,
            "`~` can stand only for the current user's home directory",
        ));
    }
    let home = args.function_context().environment.home();
    let home = home.ok_or_else(|| {
        CallError::at(0, "there is no home directory for `~`, as HOME is not set")
    })?;
    Ok(clean(&format!("{}/{rest}", home.display())))
}

/// The file that the first argument names.
pub(super) fn resolve(args: &Arguments) -> CallResult<PathBuf> {
    Ok(args
        .function_context()
        .environment
        .path(clean(&expand_home(args)?)))
}
