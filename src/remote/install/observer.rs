//! Reports the progress of downloads.

/// Watches downloads, which run on several threads at once.
pub trait DownloadObserver: Sync {
    /// `total` is known where the server says it.
    fn advanced(&self, name: &str, bytes: u64, total: Option<u64>);
    fn ended(&self, name: &str);
}
