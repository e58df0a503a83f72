//! `-platform`, for `lock` and `mirror`.

use planwalk_remote::install::providers::host_platform;

#[derive(clap::Args)]
pub(crate) struct PlatformFlags {
    /// A platform such as darwin_arm64; may be repeated, and is this machine's by default
    #[arg(long, value_name = "OS_ARCH", value_parser = parse_platform)]
    platform: Vec<String>,
}

impl PlatformFlags {
    pub(crate) fn or_this_machine(self) -> Vec<String> {
        if self.platform.is_empty() {
            return vec![host_platform()];
        }
        self.platform
    }
}

fn parse_platform(text: &str) -> Result<String, &'static str> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric());
    match text.split_once('_') {
        Some((os, architecture)) if is_word(os) && is_word(architecture) => Ok(text.to_owned()),
        _ => Err("expected OS_ARCH, such as linux_amd64"),
    }
}
