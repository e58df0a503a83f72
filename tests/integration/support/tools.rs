//! Finds the programs and providers that `scripts/install-test-tools` installs.

use std::env;
use std::net::TcpListener;
use std::path::PathBuf;

fn root() -> PathBuf {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    variable("PLANWALK_TEST_TOOLS").unwrap_or_else(|| {
        let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        cache.unwrap_or_default().join("planwalk-test-tools")
    })
}

/// Looks among the installed tools, then on `PATH`.
pub fn find(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = std::iter::once(root().join("bin")).chain(env::split_paths(&path));
    let found = folders
        .map(|folder| folder.join(program))
        .find(|file| file.is_file())?;
    // PostgreSQL's programs look for each other beside their real path.
    found.canonicalize().ok()
}

#[track_caller]
pub fn require(program: &str) -> PathBuf {
    find(program).unwrap_or_else(|| panic!("{program} is missing: run scripts/install-test-tools"))
}

/// A filesystem mirror of the real providers, under both default hosts.
pub fn find_provider_mirror() -> Option<PathBuf> {
    Some(root().join("conda/plugins")).filter(|mirror| mirror.is_dir())
}

#[track_caller]
pub fn provider_mirror() -> PathBuf {
    find_provider_mirror().expect("the real providers are missing: run scripts/install-test-tools")
}

/// A filesystem mirror of the kubernetes provider, under Terraform's host.
pub fn kubernetes_mirror() -> PathBuf {
    root().join("kubernetes/plugins")
}

/// The folder in which Ansible finds `community.general`.
pub fn ansible_collections() -> PathBuf {
    root().join("collections")
}

/// A loopback port for a server that cannot choose its own.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}
