use std::time::Duration;

use planwalk_lang::diag::Code;
use planwalk_lang::system::Environment;

use super::*;
use crate::http::test_server::{TestServer, redirect, reply};
use crate::test_support::TestProject;

fn store(kind_name: &str, arguments: &[(&str, &str)], environment: &Environment) -> Box<dyn Store> {
    let mut settings = Settings::new(kind(kind_name).unwrap());
    for (name, value) in arguments {
        settings.set(name, (*value).into()).unwrap();
    }
    settings
        .open(environment)
        .unwrap()
        .store(DEFAULT_WORKSPACE)
        .unwrap()
}

fn open_locked(environment: &Environment, path: &str) -> Result<StateSession> {
    let lock = LockRequest {
        run: None,
        operation: "test",
        timeout: Duration::ZERO,
        keep_waiting: &|_| true,
    };
    let options = SessionOptions {
        environment,
        mode: Mode::Write(Some(lock)),
        workspace: DEFAULT_WORKSPACE,
        data_dir: ".terraform".as_ref(),
        snapshot_interval: Duration::MAX,
        stores_journal: true,
    };
    StateSession::open(store("local", &[("path", path)], environment), &options)
}

#[test]
fn two_projects_in_one_process_have_their_own_states_and_exclude_each_other_from_a_shared_one() {
    let projects = [TestProject::new(), TestProject::new()];
    let [first, second] = projects.each_ref().map(|project| project.environment(&[]));
    let held = open_locked(&first, "own.tfstate").unwrap();
    let _other = open_locked(&second, "own.tfstate").unwrap();
    assert_eq!(held.location(), "own.tfstate");

    // Each refused attempt opens and closes the file, which must not release the lock.
    let shared = projects[0].path("own.tfstate");
    for _ in 0..2 {
        let refusal = open_locked(&second, shared.to_str().unwrap())
            .err()
            .unwrap();
        assert_eq!(refusal.code, Code::StateLocked);
    }
    held.persist(&Default::default()).unwrap();
    let written = projects.each_ref().map(|project| {
        !std::fs::read(project.path("own.tfstate"))
            .unwrap()
            .is_empty()
    });
    assert_eq!(written, [true, false]);
}

#[test]
fn a_state_is_not_redirected_from_https_to_http() {
    let plain = TestServer::plain(&[reply(200, "")]);
    let secure =
        TestServer::tls(&[307, 308, 302].map(|status| redirect(status, plain.url("/state"))));
    let arguments = [
        ("address", &*secure.origin),
        ("client_ca_certificate_pem", TestServer::authority()),
    ];
    let mut store = store("http", &arguments, &TestProject::new().environment(&[]));
    for result in [
        store.write(b"{}"),
        store.write(b"{}"),
        store.read().map(drop),
    ] {
        let error = result.unwrap_err();
        assert!(error.detail.contains("from HTTPS to plain HTTP"), "{error}");
    }
    assert!(plain.take_requests().is_empty());
}

/// The bearer token with which the `gcs` backend reads, given this file of credentials.
fn google_token(credentials: serde_json::Value) -> String {
    let storage = TestServer::plain(&[reply(200, "{}")]);
    let project = TestProject::new();
    project.write("google.json", credentials.to_string());
    let arguments = [
        ("bucket", "b"),
        ("credentials", "google.json"),
        ("storage_custom_endpoint", &storage.origin),
    ];
    store("gcs", &arguments, &project.environment(&[]))
        .read()
        .unwrap();
    storage.take_requests()[0].headers["authorization"].replace("Bearer ", "")
}

#[test]
fn a_google_user_exchanges_the_refresh_token() {
    let accounts = TestServer::plain(&[reply(
        200,
        r#"{"access_token": "fresh", "expires_in": 3600}"#,
    )]);
    let token = google_token(serde_json::json!({
        "type": "authorized_user", "token_uri": accounts.origin,
        "client_id": "id", "client_secret": "secret", "refresh_token": "old",
    }));
    assert_eq!(token, "fresh");
    assert_eq!(
        accounts.take_requests()[0].body,
        "grant_type=refresh_token&client_id=id&client_secret=secret&refresh_token=old"
    );
}

#[test]
fn a_google_service_account_signs_its_own_token() {
    use base64::Engine;
    use rustls::SignatureScheme;

    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).unwrap();
    let token = google_token(serde_json::json!({
        "type": "service_account", "client_email": "robot@example.test",
        "private_key": key.serialize_pem(), "private_key_id": "one",
    }));
    let parts: Vec<_> = token
        .split('.')
        .map(|part| {
            base64::prelude::BASE64_URL_SAFE_NO_PAD
                .decode(part)
                .unwrap()
        })
        .collect();
    let json = |index: usize| serde_json::from_slice::<serde_json::Value>(&parts[index]).unwrap();
    assert_eq!(
        json(0),
        serde_json::json!({"alg": "RS256", "typ": "JWT", "kid": "one"})
    );
    let claims = json(1);
    assert_eq!([&claims["iss"], &claims["sub"]], ["robot@example.test"; 2]);
    assert_eq!(
        claims["scope"],
        "https://www.googleapis.com/auth/cloud-platform"
    );
    assert_eq!(
        claims["exp"].as_i64().unwrap() - claims["iat"].as_i64().unwrap(),
        3600
    );

    let algorithms = rustls::crypto::aws_lc_rs::default_provider()
        .signature_verification_algorithms
        .mapping;
    let (_, rs256) = algorithms
        .iter()
        .find(|(scheme, _)| *scheme == SignatureScheme::RSA_PKCS1_SHA256)
        .unwrap();
    let (message, _) = token.rsplit_once('.').unwrap();
    rs256[0]
        .verify_signature(key.public_key_raw(), message.as_bytes(), &parts[2])
        .unwrap();
}
