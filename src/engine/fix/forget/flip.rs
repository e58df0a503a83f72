//! Making a `removed` block keep the objects that it destroys.

use planwalk_lang::config::{Removed, files};
use planwalk_lang::diag::Diagnostic;
use planwalk_lang::patch::{Draft, Editor};

pub(super) fn keep_objects(editor: &mut Editor, removed: &Removed) -> Result<(), Diagnostic> {
    let by_hand = || {
        Diagnostic::error("Cannot edit the removed block")
            .detail(format!(
                "The block at {} destroys the objects.",
                removed.span
            ))
            .help("Set `destroy` to false in its `lifecycle`.")
    };
    let source = removed.span.file.source();
    let file = files::parse_file(&source.name, source.text.as_bytes()).map_err(|_| by_hand())?;
    // A JSON file has no blocks until it is decoded.
    let mut blocks = file.blocks.iter();
    let block = blocks.find(|block| block.header_span.range() == removed.span.range());
    let block = block.ok_or_else(by_hand)?;
    let mut draft = Draft::default();
    match block.body.blocks_named("lifecycle").next() {
        Some(lifecycle) => match lifecycle.body.attribute("destroy") {
            Some(destroy) => draft.replace(&destroy.value, "false"),
            None => draft.add_argument(lifecycle, "destroy = false".to_owned()),
        },
        None => draft.add_block(block, "lifecycle {\n  destroy = false\n}".to_owned()),
    }
    draft.apply(editor)
}
