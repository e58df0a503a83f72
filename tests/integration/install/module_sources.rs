//! Modules from each kind of source.

use planwalk_lang::config::module_source::ModuleSource;
use serde_json::{Value, json};

use super::registry_server::Registry;
use super::server::{Answer, Server};
use super::{offline, sha256, zip};
use crate::support::{Moto, Sandbox};

fn tar_gz(name: &str, contents: &str) -> Vec<u8> {
    let gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut builder = tar::Builder::new(gzip);
    let mut header = tar::Header::new_gnu();
    header.set_mode(0o644);
    header.set_size(contents.len() as u64);
    builder
        .append_data(&mut header, name, contents.as_bytes())
        .unwrap();
    builder.into_inner().unwrap().finish().unwrap()
}

fn call(name: &str, source: &str) -> String {
    format!("module {name:?} {{ source = {source:?} }}\n")
}

fn recorded(sandbox: &Sandbox, key: &str) -> Value {
    let manifest: Value =
        serde_json::from_str(&sandbox.read(".terraform/modules/modules.json")).unwrap();
    manifest["Modules"]
        .as_array()
        .unwrap()
        .iter()
        .find(|record| record["Key"] == key)
        .unwrap()
        .clone()
}

/// The `main.tf` of an installed module.
fn installed(sandbox: &Sandbox, key: &str) -> String {
    sandbox.read(format!(
        "{}/main.tf",
        recorded(sandbox, key)["Dir"].as_str().unwrap()
    ))
}

#[test]
fn short_forms_expand() {
    for (written, expanded) in [
        ("./a/../b/", "./b"),
        ("..\\a", "../a"),
        ("Example.TEST:8443/A/b/c//d/", "example.test:8443/A/b/c//d"),
        ("github.com/a/b", "git::https://github.com/a/b.git"),
        (
            "github.com/a/b/c//d?ref=v1",
            "git::https://github.com/a/b.git//c/d?ref=v1",
        ),
        (
            "bitbucket.org/a/b.git",
            "git::https://bitbucket.org/a/b.git",
        ),
        (
            "git@example.test:a/b.git//c?ref=v1&depth=1",
            "git::ssh://git@example.test/a/b.git//c?depth=1&ref=v1",
        ),
        (
            "git::me@example.test:b.git",
            "git::ssh://me@example.test/b.git",
        ),
        (
            "pail.s3-eu-west-1.amazonaws.com/m.zip",
            "s3::https://s3-eu-west-1.amazonaws.com/pail/m.zip",
        ),
        ("/opt/modules//a", "file:///opt/modules//a"),
        ("https://[::1]/m.zip//a?x=//", "https://[::1]/m.zip//a?x=//"),
    ] {
        let source = ModuleSource::parse(written).unwrap();
        assert_eq!(source.to_string(), expanded);
        assert!(source.is_recorded_as(expanded), "{written}");
    }
    for invalid in [
        "",
        "child",
        "modules/child",
        "a/b/c//../d",
        "https://a.test/m.zip//a/../..",
        "github.com/a",
    ] {
        assert!(ModuleSource::parse(invalid).is_err(), "{invalid}");
    }
    let hostless = ModuleSource::parse("a/b/c").unwrap();
    assert!(
        hostless.is_recorded_as("registry.terraform.io/a/b/c")
            && !hostless.is_recorded_as("example.test/a/b/c")
    );
}

#[test]
fn a_registry_module_is_fetched_once_and_kept_while_it_fits() {
    let config = |version| {
        format!("module \"a\" {{\n source = \"acme/net/any\"\n version = {version:?}\n}}\n")
            + &call("b", "acme/net/any//sub")
    };
    let mut sandbox = offline(&config("~> 1.0"));
    let mut registry = Registry::start(&mut sandbox);
    let files = [
        ("main.tf", "module \"inner\" { source = \"./sub\" }"),
        ("sub/main.tf", "# sub"),
    ];
    registry.add_module("net", "v1.1.0", &files);
    sandbox.ok("get");
    assert_eq!(registry.server.take_downloads(), 1);
    let source = "registry.opentofu.org/acme/net/any";
    assert_eq!(
        recorded(&sandbox, "a"),
        json!({"Key": "a", "Source": source, "Version": "1.1.0", "Dir": ".terraform/modules/a/net-v1.1.0"})
    );
    assert_eq!(
        [installed(&sandbox, "a.inner"), installed(&sandbox, "b")],
        ["# sub"; 2]
    );
    sandbox.ok("modules").stdout_has(&format!(
        "├── \"a\"[{source}] 1.1.0 (~> 1.0)\n│   └── \"inner\"[./sub]"
    ));
    assert_eq!(
        sandbox.ok("modules -json").json()["modules"][0],
        json!({"key": "a", "source": source, "version": "1.1.0"})
    );

    registry.add_module("net", "1.2.0", &files);
    registry.add_module("net", "2.0.0", &files);
    sandbox.ok("init");
    assert!(registry.server.take_requests().is_empty());
    sandbox.ok("get -update");
    assert_eq!(
        [
            &recorded(&sandbox, "a")["Version"],
            &recorded(&sandbox, "b")["Version"]
        ],
        ["1.2.0", "2.0.0"]
    );

    sandbox
        .write("main.tf", config("1.1.0"))
        .fails("modules")
        .stderr_has("init");
    sandbox.fails("init -get=false");
    sandbox.ok("init").stdout_has("1.1.0");
    sandbox
        .write("main.tf", config("3.0.0"))
        .fails("init")
        .stderr_has("No version matches");
    assert_eq!(installed(&sandbox, "a.inner"), "# sub");
}

#[test]
fn archives_and_pages_over_http() {
    let mut sandbox = offline("");
    let server = Server::start(&mut sandbox);
    let archive = tar_gz("top/main.tf", "# packed");
    server.set("/m.tar.gz", Answer::ok(archive.clone()));
    server.set("/latest", Answer::ok(archive.clone()));
    server.set(
        "/header",
        Answer::ok("").with("X-Terraform-Get", "./m.tar.gz//*"),
    );
    server.set(
        "/page",
        Answer::ok("<html><head><META content='/m.tar.gz' name='terraform-get'></head></html>"),
    );
    let sources = [
        format!("/m.tar.gz//top?checksum=sha256:{}", sha256(&archive)),
        "/latest//top?sig=s3cret%2B&archive=tgz".to_owned(),
        "/header".to_owned(),
        "/page//top".to_owned(),
    ];
    let calls = sources
        .iter()
        .enumerate()
        .map(|(index, path)| call(&format!("m{index}"), &server.url(path)));
    sandbox.write("main.tf", String::from_iter(calls));
    sandbox.write(
        "../home/.netrc",
        "machine other.test login a password b\nmachine 127.0.0.1\n  login me\n  password pw\n",
    );
    sandbox.ok("init").never_says("s3cret");
    assert_eq!(
        ["m0", "m1", "m2", "m3"].map(|key| installed(&sandbox, key)),
        ["# packed"; 4]
    );
    let requests = server.take_requests();
    assert!(
        requests
            .iter()
            .all(|request| request.authorization.as_deref() == Some("Basic bWU6cHc="))
    );
    for target in ["/latest?sig=s3cret%2B", "/header?terraform-get=1"] {
        assert!(
            requests.iter().any(|request| request.target == target),
            "{requests:?}"
        );
    }

    server.set("/circle", Answer::ok("").with("X-Terraform-Get", "/circle"));
    server.set(
        "/local",
        Answer::ok("").with(
            "X-Terraform-Get",
            &format!("file://{}", sandbox.outside("home").display()),
        ),
    );
    for (source, cause) in [
        (
            server.url(&format!("/m.tar.gz?checksum={}", sha256(b""))),
            "SHA-256",
        ),
        (server.url("/m.tar.gz//absent"), "no directory \"absent\""),
        (server.url("/absent.zip"), "404"),
        (server.url("/latest"), "names no source"),
        (server.url("/circle"), "too many pages"),
        (server.url("/local"), "on this machine"),
        (format!("hg::{}", server.url("/repository")), "\"hg\""),
    ] {
        sandbox
            .write("main.tf", call("bad", &source))
            .fails("init")
            .stderr_has(cause);
        assert!(!sandbox.path(".terraform/modules/bad").exists());
    }
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn git_refs_and_shallow_fetches() {
    let mut sandbox = offline("");
    let history = "git init -q -b main ../repository && cd ../repository && mkdir sub && \
        for v in one two; do echo \"# $v\" > sub/main.tf; git add .; \
        git -c user.name=Test -c user.email=test@example.test commit -qm $v; git tag $v; done; \
        git branch side one; git rev-parse one";
    let commit = Sandbox::finish(sandbox.program("sh").args(["-c", history]))
        .exits(0)
        .stdout;
    let source = |query: &str| {
        format!(
            "git::file://{}//sub{query}",
            sandbox.outside("repository").display()
        )
    };
    let cases = [
        ("head", source("?depth=1"), "# two\n"),
        ("tag", source("?ref=one"), "# one\n"),
        ("branch", source("?ref=side"), "# one\n"),
        (
            "shallow",
            source(&format!("?ref={}&depth=1", commit.trim())),
            "# one\n",
        ),
    ];
    let option = source("?ref=--help");
    sandbox.write(
        "main.tf",
        String::from_iter(cases.iter().map(|(key, source, _)| call(key, source))),
    );
    // As in a git hook.
    sandbox
        .env("GIT_DIR", sandbox.outside("repository/.git"))
        .ok("init");
    for (key, _, text) in cases {
        assert_eq!(installed(&sandbox, key), text, "{key}");
    }
    assert!(
        sandbox
            .path(".terraform/modules/head/.git/shallow")
            .exists()
    );
    sandbox
        .write("main.tf", call("bad", &option))
        .fails("init")
        .stderr_has("hyphen");
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn an_archive_and_a_prefix_in_s3() {
    let mut sandbox = offline("");
    let moto = Moto::start(&mut sandbox);
    let client = reqwest::blocking::Client::builder()
        .no_proxy()
        .build()
        .unwrap();
    let archive = zip(&[("main.tf", b"# zipped")]);
    for (key, body) in [
        ("", Vec::new()),
        ("/m.zip", archive),
        ("/tree/a b/main.tf", b"# loose".to_vec()),
    ] {
        let request = client
            .put(format!("{}/pail{key}", moto.url))
            .header("Content-Type", "application/octet-stream");
        request
            .body(body)
            .send()
            .unwrap()
            .error_for_status()
            .unwrap();
    }
    let source = |path| format!("s3::{}/pail/{path}", moto.url);
    sandbox
        .write(
            "main.tf",
            call("a", &source("m.zip")) + &call("b", &source("tree//a b")),
        )
        .ok("init");
    assert_eq!(
        [installed(&sandbox, "a"), installed(&sandbox, "b")],
        ["# zipped", "# loose"]
    );
    sandbox
        .write("main.tf", call("c", &source("absent.zip")))
        .fails("init")
        .stderr_has("NoSuchKey");
    sandbox
        .write("main.tf", call("c", &source("absent")))
        .fails("init")
        .stderr_has("nothing under");
}

/// The SDK has no HTTP client of its own, so each of its credential providers must be given ours.
#[test]
fn a_profile_signs_in_by_sso_and_assumes_a_role() {
    let server = Server::start_plain();
    let origin = format!("http://{}", server.host);
    let mut sandbox = offline(&call(
        "a",
        &format!("s3::{origin}/pail/m.zip?aws_profile=deployer"),
    ));
    sandbox.env("AWS_ENDPOINT_URL", &origin).write(
 "../home/.aws/config",
 "[profile deployer]\nrole_arn = arn:aws:iam::123456789012:role/test\nsource_profile = person\n\
         [profile person]\nsso_start_url = https://sso.invalid\nsso_region = eu-west-1\n\
         sso_account_id = 123456789012\nsso_role_name = person\n");
    // The file is named after the SHA-1 of the start URL.
    sandbox.write(
        "../home/.aws/sso/cache/4902b5764346438d3466427e38a0e54a1cd490f0.json",
        r#"{"accessToken": "test", "expiresAt": "2999-01-01T00:00:00Z"}"#,
    );
    let person = json!({"accessKeyId": "PERSON", "secretAccessKey": "test", "sessionToken": "test", "expiration": 32_000_000_000_000_u64});
    server.set(
        "/federation/credentials",
        Answer::json(json!({"roleCredentials": person})),
    );
    server.set(
        "/",
        Answer::ok(
            "<AssumeRoleResponse><AssumeRoleResult><Credentials>\
             <AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>test</SecretAccessKey>\
             <SessionToken>test</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>\
             </Credentials></AssumeRoleResult></AssumeRoleResponse>",
        ),
    );
    server.set("/pail/m.zip", Answer::ok(zip(&[("main.tf", b"# zipped")])));
    sandbox.ok("init");
    assert_eq!(installed(&sandbox, "a"), "# zipped");
    let requests = server.take_requests();
    let key = |index: usize| {
        requests[index]
            .authorization
            .as_deref()
            .unwrap()
            .split(['=', '/'])
            .nth(1)
    };
    assert_eq!([key(1), key(2)], [Some("PERSON"), Some("ROLE")]);
}

#[test]
fn from_module_copies_into_an_empty_directory_only() {
    let sandbox = offline("");
    sandbox
        .write("../template/main.tf", call("child", "./child"))
        .write("../template/child/main.tf", "");
    sandbox
        .fails("init -from-module=../template")
        .stderr_has("without configuration files");
    std::fs::remove_file(sandbox.path("main.tf")).unwrap();
    sandbox
        .ok("init")
        .stdout_has("initialized in an empty directory!");
    sandbox
        .ok("init -from-module=../template")
        .stdout_has("child in child");
}

#[test]
fn an_absolute_path_is_linked_so_edits_show_at_once() {
    let sandbox = offline("");
    sandbox.write("../common/main.tf", "# before").write(
        "main.tf",
        call("a", sandbox.outside("common").to_str().unwrap()),
    );
    sandbox.ok("init");
    sandbox
        .write("../common/main.tf", "# after")
        .ok("init -upgrade");
    assert_eq!(
        installed(sandbox.write("../common/main.tf", "# again"), "a"),
        "# again"
    );
}

#[test]
fn a_version_that_is_listed_with_a_v_is_found_under_either_spelling() {
    for spelling in ["1.0.0", "v1.0.0"] {
        let mut sandbox = offline(&call("m", "acme/net/any"));
        let mut registry = Registry::start(&mut sandbox);
        registry.add_module("net", spelling, &[("main.tf", "")]);
        let listing = json!({"modules": [{"versions": [{"version": "v1.0.0"}]}]});
        registry
            .server
            .set("/modules/acme/net/any/versions", Answer::json(listing));
        sandbox.ok("init");
        assert_eq!(recorded(&sandbox, "m")["Version"], "1.0.0");
    }
}

#[test]
fn a_registry_can_ask_for_its_token_to_go_with_the_package() {
    for (wanted, expected) in [(true, Some("Bearer secret")), (false, None)] {
        let mut sandbox = offline(&call("m", "acme/net/any"));
        let mut registry = Registry::start(&mut sandbox);
        registry.add_module("net", "1.0.0", &[]);
        let answer = json!({"location": "/blob?id=1", "use_registry_credentials": wanted});
        let server = &registry.server;
        server.set("/modules/acme/net/any/1.0.0/download", Answer::json(answer));
        server.set("/blob", Answer::ok(tar_gz("main.tf", "# direct")));
        sandbox
            .env("TF_TOKEN_registry_opentofu_org", "secret")
            .ok("init");
        assert_eq!(installed(&sandbox, "m"), "# direct");
        let download = server.take_requests().pop().unwrap();
        assert_eq!(download.target, "/blob?id=1");
        assert_eq!(download.authorization.as_deref(), expected);
    }
}

#[test]
fn git_runs_one_at_a_time_where_it_could_ask_for_a_password() {
    let calls = ["a", "b", "c"].map(|name| call(name, &format!("git::file:///{name}")));
    let mut sandbox = offline(&calls.concat());
    // This git fails if another is running. A child writes it, so that no other test's holds it open.
    let script = "#!/bin/sh\nmkdir ~/busy && sleep 0.1 && touch main.tf && rmdir ~/busy\n";
    let write = "mkdir bin && printf %s \"$0\" > bin/git && chmod +x bin/git";
    Sandbox::finish(sandbox.program("sh").args(["-c", write, script])).exits(0);
    let path = format!("{}:/usr/bin:/bin", sandbox.path("bin").display());
    sandbox
        .env("PATH", path)
        .env("SSH_ASKPASS", "false")
        .ok("init");
}
