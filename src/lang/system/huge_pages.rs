//! The size of the pages that the allocator is given.

/// For a process of many threads that each need little memory. With huge pages, every one of them
/// would have megabytes cleared for it. Child processes inherit the setting.
pub fn avoid_huge_pages() {
    // SAFETY: this sets a flag of the process, and reads no memory. A refusal only costs time.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_THP_DISABLE, 1_u64, 0_u64, 0_u64, 0_u64);
    }
}
