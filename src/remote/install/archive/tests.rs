//! An archive unpacks inside its folder, or not at all.

use std::fs;
use std::io::Write;

use tar::EntryType::{self, Fifo, Link, Regular, Symlink};
use tempfile::TempDir;

use super::{Format, unpack};
use crate::project_path::ProjectPath;

/// Each entry is a kind, a name, and contents or a link's target. Names are written unchecked.
fn tar(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (kind, name, text) in entries {
        let mut header = tar::Header::new_gnu();
        let (contents, target) = if *kind == Regular {
            (*text, "")
        } else {
            ("", *text)
        };
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(*kind);
        header.set_mode(0o644);
        header.set_size(contents.len() as u64);
        header.set_cksum();
        builder.append(&header, contents.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let options =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, contents) in files {
        writer
            .start_file(*name, options.unix_permissions(0o755))
            .unwrap();
        std::io::Write::write_all(&mut writer, contents).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn unpack_in(scratch: &TempDir, bytes: &[u8], format: Format) -> Result<(), String> {
    fs::write(scratch.path().join("archive"), bytes).unwrap();
    unpack(
        &ProjectPath::resolved(scratch.path().join("archive")),
        format,
        &ProjectPath::resolved(scratch.path().join("out")),
    )
    .map_err(|error| error.to_string())
}

#[test]
fn every_format_unpacks_with_its_inner_links() {
    let plain = tar(&[
        (Regular, "./a/b.tf", "text"),
        (Symlink, "c/soft", "../a/b.tf"),
        (Link, "hard", "a/b.tf"),
    ]);
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(&plain).unwrap();
    let mut xz = Vec::new();
    lzma_rs::xz_compress(&mut &plain[..], &mut xz).unwrap();
    for (format, bytes) in [
        (Format::TarGzip, gzip(&plain)),
        (Format::TarBzip2, bzip2.finish().unwrap()),
        (Format::TarXz, xz),
        (Format::Tar, plain),
    ] {
        let scratch = TempDir::new().unwrap();
        unpack_in(&scratch, &bytes, format).unwrap();
        for name in ["out/a/b.tf", "out/c/soft", "out/hard"] {
            assert_eq!(
                fs::read_to_string(scratch.path().join(name)).unwrap(),
                "text",
                "{format:?}"
            );
        }
    }
}

#[test]
fn nothing_is_written_or_linked_outside_the_folder() {
    for case in 0.. {
        let scratch = TempDir::new().unwrap();
        let outside = scratch.path().join("outside");
        fs::write(&outside, "untouched").unwrap();
        let absolute = outside.to_str().unwrap();
        let cases = [
            (Format::Zip, zip(&[("../outside", b"x")])),
            (Format::Zip, zip(&[("a\\..\\..\\outside", b"x")])),
            (Format::Tar, tar(&[(Regular, "a/../../outside", "x")])),
            (Format::Tar, tar(&[(Regular, absolute, "x")])),
            (
                Format::Tar,
                tar(&[(Symlink, "up", ".."), (Regular, "up/outside", "x")]),
            ),
            (
                Format::Tar,
                tar(&[(Symlink, "up", ".."), (Symlink, "up/new", "out")]),
            ),
            (
                Format::Tar,
                tar(&[(Symlink, "file", absolute), (Regular, "file", "x")]),
            ),
            (
                Format::Tar,
                tar(&[(Symlink, "here", "."), (Symlink, "leak", "here/../outside")]),
            ),
            (Format::Tar, tar(&[(Link, "leak", "../outside")])),
            (Format::Tar, tar(&[(Fifo, "pipe", "")])),
            (Format::Zip, b"not an archive".to_vec()),
            (
                Format::TarGzip,
                gzip(&tar(&[(Regular, "a", "x")]))[..40].to_vec(),
            ),
        ];
        let Some((format, bytes)) = cases.get(case) else {
            break;
        };
        assert!(unpack_in(&scratch, bytes, *format).is_err(), "case {case}");
        assert_eq!(
            fs::read_to_string(&outside).unwrap(),
            "untouched",
            "case {case}"
        );
        assert_eq!(scratch.path().read_dir().unwrap().count(), 3, "case {case}");
    }
}
