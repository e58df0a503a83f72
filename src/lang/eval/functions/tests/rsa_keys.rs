//! The key was made for this test by `ssh-keygen`, and the ciphertext by `openssl pkeyutl`.

use crate::test_support::TestScope;

const KEY: &str = include_str!("openssh_test_key");
const CIPHERTEXT: &str = "Gop0EKCi8jBuBxRjBfbXr2+B4vT8kvh8sxcD7s3jJ6nj1RXDaFbLI8OIZBzak4yVf6gdjD0kxFUtgdFh+IdVfPZl15t0Obc319wLiqLmkFQCxgvtsy4IvUYvjd882gVokP6/cXOdMKUDDSSQZ3LuArWK3E4eLFTGMb5DbH5Dui0=";

#[test]
fn rsadecrypt_reads_an_openssh_key() {
    let call = format!("rsadecrypt({CIPHERTEXT:?}, local.key)");
    let mut scope = TestScope::new();
    scope.set("local.key", KEY.into());
    assert_eq!(scope.value(&call), "a secret".into());

    let lines: Vec<&str> = KEY.lines().collect();
    let cut_short = [&lines[..6], &lines[lines.len() - 1..]].concat().join("\n");
    scope.set("local.key", cut_short.into());
    scope.errors(&call);
}
