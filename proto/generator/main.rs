//! Writes `proto/src/generated/` from `proto/definitions/`. It uses protox, and so needs no protoc.

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let proto = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let files = [
        "messages.proto",
        "plugin.proto",
        "tfplugin5.proto",
        "tfplugin6.proto",
    ];
    let descriptors = protox::compile(files, [proto.join("definitions")])?;
    prost_build::Config::new()
        .out_dir(proto.join("src/generated"))
        // Fields of bytes are slices of the receive buffer, rather than copies of it.
        .bytes(["."])
        .btree_map(["."])
        .compile_fds(descriptors)?;
    Ok(())
}
