use std::cell::Cell;
use std::time::Duration;

use reqwest::Method;

use super::test_server::{TestServer, redirect, reply};
use super::*;
use crate::causes::causes;
use crate::test_support::TestProject;

/// Retries twice, without a pause.
fn settings() -> ClientSettings {
    ClientSettings {
        retries: Retries {
            count: 2,
            first_pause: Duration::ZERO,
            longest_pause: Duration::ZERO,
        },
        ..ClientSettings::default()
    }
}

/// Trusts the test authority, through a path that is relative to the project.
fn client(project: &TestProject, settings: ClientSettings) -> Client {
    project.write("authority.pem", TestServer::authority());
    Client::new(
        &project.environment(&[("SSL_CERT_FILE", "authority.pem")]),
        settings,
    )
}

fn send(request: Request) -> Result<Response, Error> {
    client(&TestProject::new(), settings()).send(request)
}

fn get(server: &TestServer) -> Request {
    Request::new(Method::GET, server.url("/"))
}

#[test]
fn only_transient_statuses_are_retried() {
    for (status, attempts) in [
        (408, 3),
        (429, 3),
        (500, 3),
        (503, 3),
        (501, 1),
        (404, 1),
        (409, 1),
    ] {
        let server = TestServer::plain(&vec![reply(status, ""); 4]);
        let response = send(get(&server)).unwrap();
        assert_eq!(
            (response.status.as_u16(), response.attempts),
            (status, attempts)
        );
        assert_eq!(server.take_requests().len() as u64, attempts);
    }
}

#[test]
fn a_download_that_breaks_off_starts_again() {
    let cut_short = reply(200, "a longer first body").replace(" body", "");
    let server = TestServer::plain(&[cut_short, reply(200, "whole")]);
    let project = TestProject::new();
    let last = Cell::new((0, None));
    let progress = |bytes, total| last.set((bytes, total));
    client(&project, settings())
        .download(get(&server), &project.path("file"), &progress)
        .unwrap();
    assert_eq!(
        std::fs::read_to_string(project.path("file")).unwrap(),
        "whole"
    );
    assert_eq!(last.get(), (5, Some(5)));
}

#[test]
fn a_body_over_the_limit_is_refused_and_not_truncated() {
    let server = TestServer::plain(&[reply(200, "12345")]);
    let limited = ClientSettings {
        largest_body: 4,
        ..settings()
    };
    let error = client(&TestProject::new(), limited)
        .send(get(&server))
        .err()
        .unwrap();
    assert!(matches!(error.failure, Failure::TooLarge(4)), "{error:?}");
}

#[test]
fn a_silent_server_times_out_without_showing_the_query() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "http://me:s3cret@{}/a?token=s3cret",
        listener.local_addr().unwrap()
    );
    let impatient = ClientSettings {
        timeout: Duration::from_millis(20),
        ..settings()
    };
    let error = client(&TestProject::new(), impatient)
        .send(Request::new(Method::GET, url.parse().unwrap()))
        .err()
        .unwrap();
    assert!(matches!(error.failure, Failure::TimedOut(_)), "{error:?}");
    assert_eq!(error.attempts, 3);
    assert!(!causes(&error).contains("s3cret"));
}

#[test]
fn credentials_follow_a_redirect_only_within_their_origin() {
    let other = TestServer::plain(&[reply(200, "")]);
    let server = TestServer::plain(&[redirect(307, "/moved"), redirect(308, other.url("/away"))]);
    let mut url = server.url("/");
    url.set_username("me").unwrap();
    url.set_password(Some("p@ss")).unwrap();
    let request = Request::new(Method::POST, url)
        .json(b"{}")
        .header("x-api-key", "key")
        .unwrap();
    assert_eq!(send(request).unwrap().url, other.url("/away"));

    let moved = server.take_requests().pop().unwrap();
    assert_eq!(moved.line, "POST /moved");
    assert_eq!(moved.headers["authorization"], "Basic bWU6cEBzcw==");
    assert_eq!(moved.headers["x-api-key"], "key");
    let away = other.take_requests().pop().unwrap();
    assert_eq!((&*away.line, &*away.body), ("POST /away", "{}"));
    assert_eq!(away.headers["content-type"], "application/json");
    assert!(!away.headers.contains_key("authorization") && !away.headers.contains_key("x-api-key"));
}

#[test]
fn a_form_is_not_sent_on_to_another_origin() {
    let other = TestServer::plain(&[reply(200, "")]);
    let server = TestServer::plain(&[redirect(307, other.url("/away"))]);
    let request = Request::new(Method::POST, server.url("/")).form(&[("client_secret", "dummy")]);
    assert_eq!(send(request).unwrap().status, 307);
    assert!(other.take_requests().is_empty());
}

#[test]
fn a_write_is_never_redirected_into_a_read() {
    for (method, status) in [(Method::GET, 200), (Method::POST, 302)] {
        let server = TestServer::plain(&[redirect(302, "/next"), reply(200, "")]);
        assert_eq!(
            send(Request::new(method, server.url("/"))).unwrap().status,
            status
        );
    }
}

#[test]
fn a_redirect_loop_ends() {
    let server = TestServer::plain(&vec![redirect(302, "/"); 11]);
    let error = send(get(&server)).err().unwrap();
    assert!(
        matches!(error.failure, Failure::TooManyRedirects),
        "{error:?}"
    );
}

#[test]
fn trust_comes_from_the_project_and_the_settings() {
    let reaches = |client: Client| {
        client
            .send(get(&TestServer::tls(&[reply(200, "")])))
            .is_ok()
    };
    let project = TestProject::new();
    assert!(reaches(client(&project, settings())));
    assert!(!reaches(Client::new(&project.environment(&[]), settings())));
    let trusting = |trust| ClientSettings {
        trust,
        ..settings()
    };
    assert!(!reaches(client(
        &project,
        trusting(Trust::Only(Vec::new()))
    )));
    assert!(reaches(Client::new(
        &project.environment(&[]),
        trusting(Trust::Anyone)
    )));
}

#[test]
fn the_projects_proxy_carries_everything_but_loopback() {
    let proxy = TestServer::plain(&vec![reply(200, "proxied"); 2]);
    let environment = TestProject::new().environment(&[("HTTP_PROXY", &proxy.origin)]);
    let client = Client::new(&environment, settings());
    let far = Request::new(Method::GET, "http://registry.invalid/a".parse().unwrap());
    assert_eq!(client.send(far).unwrap().body, b"proxied");
    assert_eq!(
        proxy.take_requests()[0].line,
        "GET http://registry.invalid/a"
    );
    let near = TestServer::plain(&[reply(200, "direct")]);
    assert_eq!(client.send(get(&near)).unwrap().body, b"direct");
}
