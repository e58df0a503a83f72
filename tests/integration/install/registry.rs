//! Providers from a registry: selection, checks, credentials, retries and the plugin cache.

use planwalk_remote::install::providers::host_platform;

use super::registry_server::{OTHER_PLATFORM, Registry, Signer};
use super::server::{Answer, Server};
use super::{LOCK, configure, dummy_package, offline, requiring, sha256};
use crate::support::Sandbox;

fn with_widget(constraint: &str) -> (Sandbox, Registry) {
    let mut sandbox = offline(&requiring(&[("acme/widget", constraint)]));
    let mut registry = Registry::start(&mut sandbox);
    registry.add_dummy("widget", "1.0.0");
    (sandbox, registry)
}

fn widget_zip() -> String {
    Registry::package_path("widget", "1.0.0", &host_platform())
}

#[track_caller]
fn assert_nothing_installed(sandbox: &Sandbox) {
    let entries = walkdir::WalkDir::new(sandbox.path(".terraform/providers"))
        .into_iter()
        .flatten();
    assert_eq!(
        entries.filter(|entry| !entry.file_type().is_dir()).count(),
        0
    );
}

#[test]
fn the_newest_fitting_release_is_locked_until_an_upgrade() {
    let (sandbox, mut registry) = with_widget("~> 1.0");
    for version in ["1.2.0", "1.3.0-beta1", "2.0.0"] {
        registry.add_dummy("widget", version);
    }
    sandbox
        .ok("init")
        .stdout_has("registry.opentofu.org/acme/widget 1.2.0 (unsigned)");
    let lock = sandbox.read(LOCK);
    assert_eq!(
        (lock.matches("h1:").count(), lock.matches("zh:").count()),
        (1, 2)
    );

    registry.add_dummy("widget", "1.10.0");
    registry.server.take_requests();
    sandbox.ok("init").stdout_has("1.2.0 (already installed)");
    assert!(registry.server.take_requests().is_empty());
    sandbox.ok("init -upgrade").stdout_has("widget 1.10.0");

    sandbox.write("main.tf", requiring(&[("acme/widget", "1.3.0-beta1")]));
    sandbox.fails("init").stderr_has("init -upgrade");
    sandbox.ok("init -upgrade").stdout_has("widget 1.3.0-beta1");
    sandbox.write("main.tf", requiring(&[("acme/widget", "> 2")]));
    sandbox
        .fails("init -upgrade")
        .stderr_has("No version matches")
        .stderr_has("2.0.0");
}

#[test]
fn one_altered_download_installs_nothing() {
    let (sandbox, mut registry) = with_widget("");
    registry.add_dummy("gadget", "1.0.0");
    sandbox.write(
        "main.tf",
        requiring(&[("acme/widget", ""), ("acme/gadget", "")]),
    );
    registry.server.set(
        &widget_zip(),
        Answer::ok(dummy_package("widget", "altered")),
    );
    sandbox.fails("init").stderr_has("was published");
    assert_nothing_installed(&sandbox);
    assert!(!sandbox.path(LOCK).exists());
}

#[test]
fn a_republished_release_does_not_pass_the_lock_file() {
    let (sandbox, mut registry) = with_widget("");
    sandbox.ok("init");
    let lock = sandbox.read(LOCK);
    std::fs::remove_dir_all(sandbox.path(".terraform")).unwrap();
    registry.add_provider("widget", "1.0.0", dummy_package("widget", "altered"));
    sandbox
        .fails("init")
        .stderr_has("matches none of the checksums");
    sandbox.fails("init -upgrade");
    assert_nothing_installed(&sandbox);
    assert_eq!(sandbox.read(LOCK), lock);
}

#[test]
fn only_opentofus_registry_may_leave_out_the_key() {
    let (mut sandbox, registry) = with_widget("");
    sandbox
        .env("OPENTOFU_ENFORCE_GPG_VALIDATION", "true")
        .fails("init")
        .stderr_has("no signing key");
    sandbox.env("OPENTOFU_ENFORCE_GPG_VALIDATION", "");
    sandbox.write(
        "main.tf",
        requiring(&[(&format!("{}/acme/widget", registry.server.host), "")]),
    );
    sandbox.fails("init").stderr_has("no signing key");
    assert_nothing_installed(&sandbox);
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn the_signature_must_be_the_listed_keys_and_cover_the_package() {
    let (sandbox, mut registry) = with_widget("");
    registry.signer = Some(Signer::generate());
    registry.add_dummy("widget", "1.0.0");
    let (server, sums) = (&registry.server, "/files/widget_1.0.0_SHA256SUMS");
    let checksums = String::from_utf8(server.body(sums)).unwrap();

    server.set_once(
        &format!("{sums}.sig"),
        Answer::ok(Signer::generate().sign(&checksums)),
    );
    sandbox.fails("init").stderr_has("not signed by any key");
    server.set_once(
        sums,
        Answer::ok(format!("{checksums}{}  extra.zip\n", sha256(b""))),
    );
    sandbox.fails("init").stderr_has("not signed by any key");
    server.set_once(&format!("{sums}.sig"), Answer::ok("garbage"));
    sandbox.fails("init").stderr_has("annot read the signature");

    let altered = dummy_package("widget", "altered");
    let download = format!(
        "/providers/acme/widget/1.0.0/download/{}",
        host_platform().replace('_', "/")
    );
    let mut document: serde_json::Value = serde_json::from_slice(&server.body(&download)).unwrap();
    document["shasum"] = sha256(&altered).into();
    server.set_once(&download, Answer::json(document));
    sandbox.fails("init").stderr_has("list of checksums");
    assert_nothing_installed(&sandbox);

    sandbox.ok("init").stdout_has("signed by key");
}

#[test]
fn passing_failures_are_retried_with_a_bound() {
    let (mut sandbox, registry) = with_widget("");
    sandbox.env("TF_REGISTRY_DISCOVERY_RETRY", "2");
    let versions = "/providers/acme/widget/versions";
    registry
        .server
        .set_once(versions, Answer::status(429).with("Retry-After", "0"));
    registry.server.set_once(
        &widget_zip(),
        Answer {
            cut_short: true,
            ..Answer::ok("half")
        },
    );
    sandbox.ok("init");

    registry
        .server
        .set(versions, Answer::status(503).with("Retry-After", "0"));
    registry.server.take_requests();
    sandbox.fails("init -upgrade").stderr_has("503");
    assert_eq!(registry.server.take_requests().len(), 3);
    registry.server.set(versions, Answer::status(403));
    sandbox.fails("init -upgrade").stderr_has("credentials");
    assert_eq!(registry.server.take_requests().len(), 1);
}

#[test]
fn an_untrusted_certificate_is_refused() {
    let (mut sandbox, registry) = with_widget("");
    let stranger = rcgen::generate_simple_self_signed(["example.test".to_owned()]).unwrap();
    sandbox.write("stranger.pem", stranger.cert.pem());
    sandbox
        .env("SSL_CERT_FILE", sandbox.path("stranger.pem"))
        .fails("init")
        .stderr_has("certificate");
    assert!(registry.server.take_requests().is_empty());
}

#[test]
fn requests_go_through_the_proxy() {
    let mut sandbox = offline(&requiring(&[("registry.example.test/acme/widget", "")]));
    let proxy = Server::start_plain();
    sandbox
        .env("HTTPS_PROXY", format!("http://{}", proxy.host))
        .fails("init");
    assert_eq!(proxy.take_requests()[0].target, "registry.example.test:443");
}

#[test]
fn a_token_goes_to_its_registry_and_nowhere_else() {
    let (mut sandbox, registry) = with_widget("");
    let elsewhere = Server::start(&mut sandbox);
    let versions = "/providers/acme/widget/versions";
    for path in [versions, &widget_zip()] {
        elsewhere.set(path, Answer::ok(registry.server.body(path)));
        registry.server.set(
            path,
            Answer::status(302).with("Location", &elsewhere.url(path)),
        );
    }
    sandbox
        .env("TF_TOKEN_registry_opentofu_org", "s3cret")
        .env("TF_TOKEN_registry_terraform_io", "other");
    sandbox
        .env("TF_LOG", "trace")
        .ok("init")
        .never_says("s3cret");
    for request in registry.server.take_requests() {
        let expected = request
            .target
            .starts_with("/providers/")
            .then_some("Bearer s3cret");
        assert_eq!(
            request.authorization.as_deref(),
            expected,
            "{}",
            request.target
        );
    }
    assert_eq!(
        Vec::from_iter(
            elsewhere
                .take_requests()
                .into_iter()
                .map(|r| r.authorization)
        ),
        [None, None]
    );
}

#[test]
fn a_redirect_to_plain_http_is_refused() {
    let (sandbox, registry) = with_widget("");
    let plain = Server::start_plain();
    registry.server.set(
        &widget_zip(),
        Answer::status(302).with("Location", &format!("http://{}/", plain.host)),
    );
    sandbox.fails("init").stderr_has("plain HTTP");
    assert!(plain.take_requests().is_empty());
}

#[test]
fn concurrent_runs_share_one_download_through_the_plugin_cache() {
    let (mut sandbox, registry) = with_widget("");
    sandbox.ok("init");
    let cache = sandbox.outside("plugin-cache");
    sandbox.env("CACHES", sandbox.outside(""));
    configure(
        &mut sandbox,
        &format!(
            "{}plugin_cache_dir = \"${{CACHES}}/plugin-cache\"",
            registry.host_block()
        ),
    );
    registry.server.take_requests();
    let init_in = |folder: &str| {
        sandbox.write(format!("{folder}/main.tf"), sandbox.read("main.tf"));
        sandbox.write(format!("{folder}/{LOCK}"), sandbox.read(LOCK));
        sandbox.ok(&format!("-chdir={folder} init -lockfile=readonly"));
    };
    std::thread::scope(|scope| {
        ["a", "b", "c", "d"].map(|folder| drop(scope.spawn(move || init_in(folder))))
    });
    assert_eq!(registry.server.take_downloads(), 1);
    let package = format!(
        "registry.opentofu.org/acme/widget/1.0.0/{}",
        host_platform()
    );
    assert_eq!(
        sandbox
            .path(format!("d/.terraform/providers/{package}"))
            .canonicalize()
            .unwrap(),
        cache.join(&package)
    );

    // A damaged entry is replaced, not used.
    let program = cache.join(package).join("terraform-provider-widget");
    std::fs::write(&program, "damaged").unwrap();
    init_in("e");
    assert_eq!(registry.server.take_downloads(), 1);
    assert!(std::fs::read_to_string(program).unwrap().contains("exit 1"));
}

#[test]
fn providers_lock_adds_other_platforms_without_installing() {
    let (sandbox, _registry) = with_widget("");
    sandbox.ok(&format!(
        "providers lock -platform={OTHER_PLATFORM} -platform={}",
        host_platform()
    ));
    assert_eq!(sandbox.read(LOCK).matches("h1:").count(), 2);
    assert_nothing_installed(&sandbox);
    sandbox
        .ok("providers lock acme/widget")
        .stdout_has("already covers");
    sandbox
        .fails("providers lock acme/other")
        .stderr_has("does not need");
    sandbox
        .fails("providers lock -platform=aix_ppc64")
        .stderr_has("no package for aix_ppc64");
    sandbox.ok("init -lockfile=readonly").never_says("Warning");
}

#[test]
fn providers_mirror_fills_a_directory_that_serves_as_either_kind_of_mirror() {
    let (mut sandbox, _registry) = with_widget("");
    sandbox.ok("providers mirror mirror");
    sandbox.ok(&format!(
        "providers mirror -platform={OTHER_PLATFORM} mirror"
    ));
    let web = Server::start(&mut sandbox);
    let root = sandbox.path("mirror");
    for file in walkdir::WalkDir::new(&root)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let path = format!("/m/{}", file.path().strip_prefix(&root).unwrap().display());
        web.set(&path, Answer::ok(std::fs::read(file.path()).unwrap()));
    }
    let mirror = format!(
        "provider_installation {{\n network_mirror {{ url = {:?} }}\n}}\n",
        web.url("/m/")
    );
    configure(
        &mut sandbox,
        &format!(
            "{mirror}credentials {:?} {{ token = \"mirror-token\" }}",
            web.host
        ),
    );

    let zip = widget_zip().replace("/files/", "/m/registry.opentofu.org/acme/widget/");
    web.set_once(&zip, Answer::ok(dummy_package("widget", "altered")));
    sandbox.fails("init").stderr_has("was published");
    assert_eq!(
        web.take_requests()[0].authorization.as_deref(),
        Some("Bearer mirror-token")
    );
    sandbox.ok("init").stdout_has(&web.url("/m/"));

    std::fs::remove_dir_all(sandbox.path(".terraform")).unwrap();
    sandbox
        .ok("init -plugin-dir=mirror -lockfile=readonly")
        .stdout_has("(from mirror)");
}

#[test]
fn json_output_is_one_message_a_line() {
    let (sandbox, _registry) = with_widget("");
    sandbox.write("backend.tf", "terraform {\n backend \"local\" {}\n}");
    let messages = sandbox.ok("init -json").json_lines();
    assert_eq!(messages[0]["type"], "version");
    assert_eq!(
        messages.last().unwrap()["message_code"],
        "output_init_success_message"
    );
    sandbox.write("main.tf", requiring(&[("acme/absent", "")]));
    let messages = sandbox.fails("init -json").json_lines();
    assert_eq!(messages.last().unwrap()["diagnostic"]["severity"], "error");
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn a_later_signature_counts_and_so_do_brainpool_keys() {
    let (sandbox, mut registry) = with_widget("");
    let generate = || {
        Signer::with_keys(
            "Key-Type: ECDSA\nKey-Curve: brainpoolP384r1\n",
            "Subkey-Type: ECDSA\nSubkey-Curve: brainpoolP256r1\n",
        )
    };
    registry.signer = Some(generate());
    registry.add_dummy("widget", "1.0.0");
    let (server, sums) = (&registry.server, "/files/widget_1.0.0_SHA256SUMS");
    let signature = format!("{sums}.sig");
    let foreign = generate().sign(&String::from_utf8(server.body(sums)).unwrap());
    let good = server.body(&signature);
    let mut forged = good.clone();
    *forged.last_mut().unwrap() ^= 1;
    server.set(&signature, Answer::ok([&*foreign, &*forged].concat()));
    sandbox.fails("init").stderr_has("not signed by any key");
    server.set(&signature, Answer::ok([foreign, good].concat()));
    sandbox.ok("init").stdout_has("signed by key");
}

#[test]
fn a_package_is_downloaded_with_the_netrc_login() {
    let (sandbox, registry) = with_widget("");
    sandbox.write("../home/.netrc", "machine 127.0.0.1 login me password pw\n");
    sandbox.ok("init");
    let download = registry.server.take_requests().pop().unwrap();
    assert_eq!(download.target, widget_zip());
    assert_eq!(download.authorization.unwrap(), "Basic bWU6cHc=");
}

#[test]
fn the_registrys_h1_checksums_are_recorded_if_ours_is_among_them() {
    let (sandbox, registry) = with_widget("");
    sandbox.ok("init");
    let lock = sandbox.read(LOCK);
    let ours = lock
        .split('"')
        .find(|text| text.starts_with("h1:"))
        .unwrap();
    let [other, stray] = ["A", "B"].map(|letter| format!("h1:{}A=", letter.repeat(42)));
    let zip_hash = |platform| {
        let path = Registry::package_path("widget", "1.0.0", platform);
        format!("zh:{}", sha256(&registry.server.body(&path)))
    };
    let platform = host_platform();
    let path = format!(
        "/providers/acme/widget/1.0.0/download/{}",
        platform.replace('_', "/")
    );
    let mut document: serde_json::Value =
        serde_json::from_slice(&registry.server.body(&path)).unwrap();
    for (listed, is_believed) in [(&*stray, false), (ours, true)] {
        document["packages"] = serde_json::json!({
            &platform: {"hashes": [zip_hash(&platform), listed]},
            OTHER_PLATFORM: {"hashes": [zip_hash(OTHER_PLATFORM), other]},
            "not_released": {"hashes": [stray]},
        });
        registry.server.set(&path, Answer::json(document.clone()));
        std::fs::remove_file(sandbox.path(LOCK)).unwrap();
        sandbox.ok("init");
        assert_eq!(sandbox.read(LOCK).contains(&other), is_believed);
        assert!(!sandbox.read(LOCK).contains(&stray));
    }
}

#[test]
fn a_relative_plugin_cache_is_found_after_chdir() {
    let (mut sandbox, _registry) = with_widget("");
    sandbox.write("sub/main.tf", sandbox.read("main.tf"));
    sandbox
        .env("TF_PLUGIN_CACHE_DIR", "cache")
        .ok("-chdir=sub init");
    let package = format!(
        "registry.opentofu.org/acme/widget/1.0.0/{}",
        host_platform()
    );
    let link = sandbox.path("sub/.terraform/providers").join(&package);
    assert_eq!(
        link.canonicalize().unwrap(),
        sandbox.path("sub/cache").join(&package)
    );
}

#[test]
fn the_roots_of_an_estate_share_one_download_and_each_checks_it() {
    let (sandbox, registry) = with_widget("");
    let config = sandbox.read("main.tf");
    for root in ["a", "b", "c"] {
        sandbox.write(format!("{root}/main.tf"), &config);
    }
    sandbox
        .ok("init -all")
        .stdout_has("b: ready (acme/widget 1.0.0");
    assert_eq!(registry.server.take_downloads(), 1);
    let lock = sandbox.read(LOCK);
    assert_eq!(sandbox.read(format!("c/{LOCK}")), lock);

    sandbox
        .write("d/main.tf", &config)
        .write("e/main.tf", &config);
    let of_another_package = lock.replace("h1:", "h1:A").replace("zh:", "zh:0");
    sandbox.write(format!("d/{LOCK}"), of_another_package);
    sandbox
        .fails("init -all")
        .stdout_has("e: ready")
        .stdout_has("Failed in 1 of 6 roots: d.")
        .stderr_has("matches none of the checksums");
}
