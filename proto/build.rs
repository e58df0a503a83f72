//! Compiles the protocol definitions with protox, so that building needs no protoc.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=definitions");
    let files = [
        "health.proto",
        "messages.proto",
        "plugin.proto",
        "tfplugin5.proto",
        "tfplugin6.proto",
    ];
    let descriptors = protox::compile(files, ["definitions"])?;
    tonic_prost_build::configure()
        // Slices of the receive buffer, rather than copies of it.
        .bytes(".")
        .btree_map(".")
        .compile_fds(descriptors)?;
    Ok(())
}
