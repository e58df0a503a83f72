//! A gzip writer whose bytes equal Terraform's.
//!
//! Any valid stream would decompress alike, but providers compare the compressed text, and a
//! difference in `user_data` replaces a server. So each choice that RFC 1951 leaves to the
//! compressor is made here as Go's standard library makes it at its default level.

mod block;
mod huffman;
mod matcher;

use block::BitWriter;
use matcher::Matcher;

/// Deflate, no name, no time, unknown operating system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

pub(super) fn compress(input: &[u8]) -> Vec<u8> {
    let mut writer = BitWriter::new(HEADER.to_vec());
    let mut matcher = Matcher::new(input);
    while let Some((symbols, original)) = matcher.next_block() {
        block::write(&mut writer, &symbols, original);
    }
    // Terraform flushes and then closes, and each leaves an empty block.
    block::write_stored(&mut writer, &[], false);
    block::write_stored(&mut writer, &[], true);
    let mut output = writer.into_bytes();
    output.extend(crc32fast::hash(input).to_le_bytes());
    output.extend((input.len() as u32).to_le_bytes());
    output
}
