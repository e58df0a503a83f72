//! `file`: copies a file, a directory or a string to another machine.

use std::io;
use std::sync::atomic::AtomicBool;

use planwalk_lang::system::Environment;

use super::ssh::{self, Item, Settings, SshConnection};
use super::{Arguments, Transcript};
use crate::project_path::ProjectPath;

pub(super) fn run(
    config: Arguments<'_>,
    connection: Arguments<'_>,
    environment: &Environment,
    transcript: &mut Transcript<'_>,
    cancelled: &AtomicBool,
) -> Result<(), String> {
    let settings = Settings::read(connection, environment)?;
    let destination = config.required("destination")?;
    let (flags, items) = match config.text("content") {
        Some(text) => (
            "",
            vec![Item::Text {
                name: "tf-file-content",
                mode: 0o644,
                contents: text.into(),
            }],
        ),
        None => {
            let source = config.required("source")?;
            list(source, environment).map_err(|error| {
                format!(
                    "Cannot read the source {}: {}.",
                    transcript.quote(source),
                    error.kind()
                )
            })?
        }
    };
    ssh::block_on(cancelled, async {
        let session = SshConnection::open(&settings, transcript).await?;
        let result = session.upload(destination, flags, &items, transcript).await;
        session.close().await;
        result
    })
}

/// What to send, and scp's flags for it. A trailing slash means a directory's contents alone.
fn list(source: &str, environment: &Environment) -> io::Result<(&'static str, Vec<Item>)> {
    let path = ProjectPath::expanding_home(environment, source);
    let contents_only = source.ends_with('/') || path.shown().file_name().is_none();
    let top = usize::from(contents_only);
    let mut items = Vec::new();
    let mut entered = 0;
    let tree = walkdir::WalkDir::new(&path)
        .follow_links(true)
        .min_depth(top);
    for entry in tree.sort_by_file_name() {
        let entry = entry?;
        let depth = entry.depth() - top;
        items.extend((depth..entered).map(|_| Item::Leave));
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_directory = entry.file_type().is_dir();
        entered = depth + usize::from(is_directory);
        items.push(if is_directory {
            Item::Enter { name }
        } else {
            Item::File {
                name,
                path: entry.into_path(),
            }
        });
    }
    items.extend((0..entered).map(|_| Item::Leave));
    Ok((if contents_only { " -r -d" } else { " -r" }, items))
}
