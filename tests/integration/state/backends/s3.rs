//! The `s3` backend, against moto.

use reqwest::blocking::Client;
use serde_json::{Value, json};

use super::server::{Server, reply};
use super::{backend_block, configure, kills, live_through, lock_id, take_turns};
use crate::support::{Moto, Sandbox};

const BUCKET: &str = "bucket = \"states\"\nkey = \"team/main.tfstate\"\nuse_path_style = true\n";

/// moto checks no signature, but finds the service and the region in it.
fn authorization(service: &str) -> String {
    format!(
        "AWS4-HMAC-SHA256 Credential=test/20200101/eu-west-1/{service}/aws4_request, SignedHeaders=host, Signature=0"
    )
}

fn dynamodb(moto: &Moto, action: &str, body: Value) {
    let request = Client::new()
        .post(&moto.url)
        .header("authorization", authorization("dynamodb"));
    let request = request
        .header("x-amz-target", format!("DynamoDB_20120810.{action}"))
        .header("content-type", "application/x-amz-json-1.0");
    request
        .body(body.to_string())
        .send()
        .unwrap()
        .error_for_status()
        .unwrap();
}

fn start() -> (Sandbox, Moto) {
    let mut sandbox = Sandbox::new();
    let moto = Moto::start(&mut sandbox);
    let region = "<CreateBucketConfiguration><LocationConstraint>eu-west-1</LocationConstraint></CreateBucketConfiguration>";
    let request = Client::builder()
        .timeout(None)
        .build()
        .unwrap()
        .put(format!("{}/states", moto.url));
    request
        .header("authorization", authorization("s3"))
        .body(region)
        .send()
        .unwrap()
        .error_for_status()
        .unwrap();
    let table = json!({
        "TableName": "locks", "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{"AttributeName": "LockID", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "LockID", "AttributeType": "S"}],
    });
    dynamodb(&moto, "CreateTable", table);
    (sandbox, moto)
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn terraform_and_planwalk_take_turns_under_a_lock_file() {
    let (sandbox, moto) = start();
    // Nested arguments, sets and maps all count towards the checksum in the backend record.
    let role = r#"assume_role = { role_arn = "arn:aws:iam::123456789012:role/r", duration = "15m", tags = { b = "1", a = "2" } }"#;
    let accounts = r#"allowed_account_ids = ["123456789012", "1"]"#;
    configure(
        &sandbox,
        "s3",
        &format!(
            "{BUCKET}{role}\n{accounts}\nendpoints = {{ s3 = {:?} }}",
            moto.url
        ),
    );
    take_turns(&sandbox, "init -backend-config=use_lockfile=true", true);
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn terraform_and_planwalk_take_turns_under_dynamodb() {
    let (sandbox, _moto) = start();
    configure(
        &sandbox,
        "s3",
        &format!("{BUCKET}dynamodb_table = \"locks\"\nworkspace_key_prefix = \"a/b\""),
    );
    take_turns(&sandbox, "init", true);
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_whole_life_cycle_under_both_locks() {
    let (sandbox, moto) = start();
    live_through(
        &sandbox,
        "s3",
        &format!(
            "{BUCKET}dynamodb_table = \"locks\"\nuse_lockfile = true\nencrypt = true\nkms_key_id = \"alias/state\""
        ),
    );
    let object = Client::new().head(format!("{}/states/env:/second/team/main.tfstate", moto.url));
    let object = object
        .header("authorization", authorization("s3"))
        .send()
        .unwrap();
    assert_eq!(
        object.headers()["x-amz-server-side-encryption-aws-kms-key-id"],
        "alias/state"
    );
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn credentials_accounts_and_digests_are_checked() {
    let (mut sandbox, moto) = start();
    configure(
        &sandbox,
        "s3",
        &format!("{BUCKET}dynamodb_table = \"locks\""),
    );
    let init = |arguments: &str| format!("init -reconfigure -backend-config={arguments}");
    sandbox
        .fails(&init("bucket=missing"))
        .stderr_has("NoSuchBucket");
    sandbox
        .fails(&init(r#"'forbidden_account_ids=["123456789012"]'"#))
        .stderr_has("123456789012 is not allowed");
    let web = r#"'assume_role_with_web_identity={role_arn="arn:aws:iam::222222222222:role/r",web_identity_token="token"}'"#;
    sandbox
        .fails(&(init(web) + r#" -backend-config='allowed_account_ids=["1"]'"#))
        .stderr_has("222222222222 is not allowed");

    // A profile in the block counts before the keys in the environment.
    sandbox.fails(&init("profile=helper")).stderr_has("helper");
    sandbox.write(
        "keys.json",
        r#"{"Version": 1, "AccessKeyId": "test", "SecretAccessKey": "test"}"#,
    );
    sandbox.write(
        "aws.conf",
        "[profile helper]\nregion = eu-west-1\ncredential_process = cat keys.json\n",
    );
    sandbox
        .env("AWS_REGION", "")
        .ok(&(init("profile=helper") + r#" -backend-config='shared_config_files=["aws.conf"]'"#));

    sandbox.ok("apply -auto-approve -var=v=one");
    let digest =
        json!({"LockID": {"S": "states/team/main.tfstate-md5"}, "Digest": {"S": "0".repeat(32)}});
    dynamodb(
        &moto,
        "PutItem",
        json!({"TableName": "locks", "Item": digest}),
    );
    sandbox
        .fails("state list")
        .stderr_has("does not match its digest");
}

#[test]
fn a_credential_process_runs_in_the_chdir_directory() {
    let server = Server::start(Vec::new(), |signatures: &mut Vec<String>, request| {
        signatures.push(request.header("authorization").to_owned());
        reply(403, "")
    });
    let sandbox = Sandbox::new();
    sandbox.write(
        "aws",
        "[profile helper]\ncredential_process = cat keys.json\n",
    );
    sandbox.write(
        "keys.json",
        r#"{"Version": 1, "AccessKeyId": "FROMHELPER", "SecretAccessKey": "dummy"}"#,
    );
    let arguments = format!(
        "bucket = \"b\"\nkey = \"k\"\nregion = \"eu-west-1\"\nprofile = \"helper\"\n\
         shared_config_files = [\"aws\"]\nuse_path_style = true\n\
         endpoints = {{ s3 = {:?} }}",
        server.url
    );
    configure(&sandbox, "s3", &arguments);
    let mut init = sandbox.command("-chdir=../work init");
    Sandbox::finish(init.current_dir(sandbox.outside("home"))).exits(1);
    assert!(server.state()[0].contains("Credential=FROMHELPER/"));
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_fresh_clone_knows_what_a_vanished_runner_did() {
    let (mut sandbox, _moto) = start();
    let arguments = format!("{BUCKET}dynamodb_table = \"locks\"");
    kills::a_fresh_clone_knows_what_a_vanished_runner_did(&mut sandbox, "s3", &arguments);
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn random_kills_lose_nothing() {
    let (mut sandbox, _moto) = start();
    let arguments = format!("{BUCKET}dynamodb_table = \"locks\"");
    kills::random_kills_lose_nothing(&mut sandbox, "s3", &arguments, 0);
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_doubt_outlives_terraform_on_another_machine() {
    let (mut sandbox, _moto) = start();
    let arguments = format!("{BUCKET}dynamodb_table = \"locks\"");
    kills::a_doubt_outlives_terraform_on_another_machine(&mut sandbox, "s3", &arguments);
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_locks_of_a_killed_estate_are_released_together() {
    let (sandbox, _moto) = start();
    let place = |key: &str| format!("bucket = \"states\"\nkey = {key:?}\nuse_path_style = true");
    let root = |key: &str, body: &str| {
        let block = backend_block("s3", &format!("{}\nuse_lockfile = true", place(key)));
        sandbox.write(format!("{key}/main.tf"), block + body);
    };
    let kills_once = r#"
resource "terraform_data" "a" {
  provisioner "local-exec" {
    command = "test -e killed || { touch killed; kill -9 $(cat ../process); }"
  }
}
output "id" { value = terraform_data.a.id }"#;
    let reader = format!(
        "data \"terraform_remote_state\" \"a\" {{\nbackend = \"s3\"\nconfig = {{\n{}\n}}\n}}\n\
         resource \"terraform_data\" \"b\" {{ input = data.terraform_remote_state.a.outputs.id }}",
        place("a")
    );
    root("a", kills_once);
    root("b", &reader);
    sandbox.ok("init -all");
    let script = r#"echo $$ >process; exec "$0" apply -all -auto-approve"#;
    let mut run = sandbox.program("sh");
    let killed = Sandbox::finish(run.args(["-c", script, env!("CARGO_BIN_EXE_planwalk")]));
    assert_eq!(killed.code, None, "{killed}");

    let arguments = lock_id(&sandbox.fails("plan -all")).unwrap();
    sandbox.fails("force-unlock -force -all another");
    sandbox
        .ok(&format!("force-unlock -force {arguments}"))
        .stdout_has("a is unlocked. b is unlocked.");
    sandbox.ok("apply -all -auto-approve");
    for root in ["a", "b"] {
        sandbox
            .terraform(&format!("-chdir={root} plan -detailed-exitcode"))
            .exits(0);
    }
}

fn s3_error(code: &str) -> String {
    format!("<Error><Code>{code}</Code><Message>No</Message></Error>")
}

#[test]
fn rights_on_the_state_object_alone_are_enough() {
    let server = Server::start(None, |state: &mut Option<String>, request| {
        match (request.method.as_str(), request.path.as_str(), &*state) {
            ("GET", "/states/team/main.tfstate", None) => reply(404, s3_error("NoSuchKey")),
            ("GET", "/states/team/main.tfstate", Some(state)) => reply(200, state),
            ("PUT", "/states/team/main.tfstate", _) => {
                *state = Some(request.body.clone());
                reply(200, "")
            }
            _ => reply(403, s3_error("AccessDenied")),
        }
    });
    let mut sandbox = Sandbox::new();
    sandbox.env("AWS_ENDPOINT_URL", &server.url);
    kills::a_fresh_clone_knows_what_a_vanished_runner_did(&mut sandbox, "s3", BUCKET);
    sandbox.ok("workspace select default");

    // A table that cannot be reached keeps nobody from reading, nor from writing without its lock.
    sandbox.ok("init -reconfigure -backend-config=dynamodb_table=locks");
    sandbox.ok("state rm -lock=false fake_object.after");
    assert!(!server.state().as_ref().unwrap().contains("after"));
    sandbox.ok("init -reconfigure -backend-config=workspace_key_prefix=chosen");
    sandbox.fails("workspace list").stderr_has("AccessDenied");
}

#[test]
fn a_bucket_in_another_region_is_named() {
    let listener = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let mut sandbox = Sandbox::new();
    sandbox.env(
        "AWS_ENDPOINT_URL",
        format!("http://{}", listener.server_addr()),
    );
    configure(&sandbox, "s3", BUCKET);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for request in listener.incoming_requests() {
                let region = tiny_http::Header::from_bytes("x-amz-bucket-region", "ap-south-1");
                let response = tiny_http::Response::from_string(s3_error("PermanentRedirect"));
                _ = request.respond(response.with_status_code(301).with_header(region.unwrap()));
            }
        });
        let output = sandbox.run("init");
        listener.unblock();
        output
            .exits(1)
            .stderr_has("The bucket is in the region \"ap-south-1\"");
    });
}
