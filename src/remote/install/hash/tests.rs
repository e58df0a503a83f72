use std::os::unix::fs::FileExt;

use super::*;

fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

#[test]
fn the_hash_cache_notices_a_rewrite_that_keeps_size_and_time_and_survives_damage() {
    let scratch = tempfile::tempdir().unwrap();
    let path = ProjectPath::resolved(scratch.path().join("program"));
    let cache = scratch.path().join("cache");
    fs::write(&path, vec![0; 300_000]).unwrap();
    let cached = || Hasher::new(Some(&cache)).file(&path).unwrap();
    let truth = || digest(&fs::read(&path).unwrap());
    assert_eq!(cached(), truth());

    let file = File::options().write(true).open(&path).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_at(b"x", 1000).unwrap();
    file.set_modified(modified).unwrap();
    assert_eq!(cached(), truth());

    let record = cache
        .join("hashes-v1")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let whole = fs::read_to_string(&record).unwrap();
    fs::write(&record, whole.replace(&truth(), &digest(b""))).unwrap();
    assert_eq!(cached(), truth());
    assert_eq!(fs::read_to_string(&record).unwrap(), whole);
}

#[test]
fn a_version_1_hash_record_still_opens() {
    let sample = include_str!("../../../../tests/integration/install/samples/hash-record-v1");
    let identity = "2049 131 300000 1700000000.000000001 1700000000.000000002";
    assert_eq!(
        read_record(sample, identity),
        Some(digest(&[0; 300_000]).as_str())
    );
    assert_eq!(read_record(sample, &identity.replace("131", "132")), None);
}
