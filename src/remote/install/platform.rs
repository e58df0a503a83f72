//! The platform that packages are chosen for.

use std::env::consts::{ARCH, OS};

/// This machine, as packages name it: `linux_amd64`.
pub fn host_platform() -> String {
    let os = if OS == "macos" { "darwin" } else { OS };
    let architecture = match ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    };
    format!("{os}_{architecture}")
}
