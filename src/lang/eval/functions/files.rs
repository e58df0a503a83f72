//! Reading files.

use std::fs::File;
use std::io::{self, ErrorKind, Read};

use super::encoding::to_base64;
use super::function::{Arguments, CallError, CallResult, Function, string};
use super::{glob, paths};
use crate::system::ReadLog;
use crate::value::{Type, Value, limits};

pub(super) fn functions() -> Vec<Function> {
    let function = |name, ty, body| Function::new(name, [string("path")], ty, body).reading_files();
    vec![
        function("file", Type::String, |args| {
            read_text(args).map(Value::string)
        })
        .about("The contents of a UTF-8 text file."),
        function("filebase64", Type::String, |args| read(args).map(to_base64))
            .about("The contents of any file, in Base64."),
        function("fileexists", Type::Bool, exists).about("Whether there is a file at a path."),
        Function::new(
            "fileset",
            [string("path"), string("pattern")],
            Type::set(Type::String),
            file_set,
        )
        .reading_files()
        .about("The files under a directory whose relative paths match a pattern."),
    ]
}

pub(super) fn unreadable(args: &Arguments, error: &io::Error) -> CallError {
    if error.kind() == ErrorKind::NotFound {
        let message = "the file must exist before the run starts, and there is none at this path";
        return args.invalid(0, message, &args[0]);
    }
    args.invalid(
        0,
        &format!("the file cannot be read ({})", error.kind()),
        &args[0],
    )
}

fn reads<'a>(args: &'a Arguments) -> &'a ReadLog {
    args.function_context().environment.reads()
}

pub(super) fn open(args: &Arguments) -> CallResult<File> {
    let path = paths::resolve(args)?;
    // Reading a pipe may never end, and reading the terminal would take the keys from the screen.
    if args.function_context().guard.is_some() && path.metadata().is_ok_and(|it| !it.is_file()) {
        return Err(args.invalid(0, "it is a directory or a special file", &args[0]));
    }
    reads(args).note_file(&path, args.read_by());
    File::open(path).map_err(|error| unreadable(args, &error))
}

fn read(args: &Arguments) -> CallResult<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = open(args)?.take(limits::MAX_STRING as u64 + 1);
    file.read_to_end(&mut bytes)
        .map_err(|error| unreadable(args, &error))?;
    limits::check_string(bytes.len())?;
    Ok(bytes)
}

pub(super) fn read_text(args: &Arguments) -> CallResult<String> {
    String::from_utf8(read(args)?).map_err(|_| {
        args.invalid(
            0,
            "the file is not UTF-8 text, though filebase64 could read it",
            &args[0],
        )
    })
}

fn exists(args: &Arguments) -> CallResult {
    let path = paths::resolve(args)?;
    reads(args).note_presence(&path, args.read_by());
    match path.metadata() {
        Ok(found) if found.is_file() => Ok(true.into()),
        Ok(_) => Err(args.invalid(0, "it is a directory or a special file", &args[0])),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false.into()),
        Err(error) => Err(unreadable(args, &error)),
    }
}

fn file_set(args: &Arguments) -> CallResult {
    let directory = args
        .function_context()
        .environment
        .path(paths::clean(args.text(0)));
    let pattern = args.text(1);
    let found = glob::files(&directory, pattern)
        .map_err(|cause| args.invalid(1, "the pattern is invalid", cause))?;
    let search = (directory.clone(), pattern.to_owned());
    let list_again = move || {
        let (directory, pattern) = &search;
        let found = glob::files(directory, pattern);
        found.map(|it| it.listing(directory)).unwrap_or_default()
    };
    let listing = || found.listing(&directory);
    reads(args).note_listing(&directory, pattern, args.read_by(), listing, list_again);
    Ok(Value::set(
        Type::String,
        found.files.into_iter().map(Value::string),
    ))
}
