use planwalk_lang::system::runtime;

use super::*;
use crate::http::test_server::{Received, TestServer, reply};
use crate::test_support::TestProject;

/// Reads an object from a loopback server, and returns the request's `Credential=` and all after it.
fn credential_used(project: &TestProject, variables: &[(&str, &str)]) -> String {
    let s3 = TestServer::plain(&[reply(200, "")]);
    let variables = [variables, &[("AWS_ENDPOINT_URL_S3", &s3.origin)]].concat();
    let aws = Aws::load(&AwsSettings::new(&project.environment(&variables))).unwrap();
    runtime()
        .block_on(
            aws.s3(None, Addressing::InPath)
                .get_object()
                .bucket("b")
                .key("k")
                .send(),
        )
        .unwrap();
    let Received { headers, .. } = s3.take_requests().remove(0);
    headers["authorization"]
        .split_once("Credential=")
        .unwrap()
        .1
        .to_owned()
}

#[test]
fn keys_profiles_and_regions_come_from_the_project() {
    let project = TestProject::new();
    project.write(
        ".aws/config",
        "[default]\nregion = eu-north-1\n[profile other]\nregion = eu-west-2\n",
    );
    project.write(
        ".aws/credentials",
        "[default]\naws_access_key_id = HOME\naws_secret_access_key = test\n",
    );
    project.write(
        "keys",
        "[other]\naws_access_key_id = OTHER\naws_secret_access_key = test\n",
    );
    let check = |variables: &[(&str, &str)], key: &str, region: &str| {
        let credential = credential_used(&project, variables);
        let scope: Vec<_> = credential.split('/').collect();
        assert_eq!([scope[0], scope[2]], [key, region]);
    };
    check(&[], "HOME", "eu-north-1");
    check(
        &[
            ("AWS_PROFILE", "other"),
            ("AWS_SHARED_CREDENTIALS_FILE", "keys"),
        ],
        "OTHER",
        "eu-west-2",
    );
    check(
        &[
            ("AWS_ACCESS_KEY_ID", "VARIABLE"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_REGION", "us-west-1"),
        ],
        "VARIABLE",
        "us-west-1",
    );
}

#[test]
fn a_profile_takes_the_region_of_its_source_profile() {
    let project = TestProject::new();
    project.write(
        ".aws/config",
        "[profile deploy]\nsource_profile = base\n[profile base]\nregion = eu-west-3\n\
         [profile loop]\nsource_profile = loop\n",
    );
    let keys = [
        ("AWS_ACCESS_KEY_ID", "KEY"),
        ("AWS_SECRET_ACCESS_KEY", "test"),
    ];
    let deploy = [&keys[..], &[("AWS_PROFILE", "deploy")]].concat();
    assert!(credential_used(&project, &deploy).contains("/eu-west-3/"));
    let environment = project.environment(&[("AWS_PROFILE", "loop")]);
    let loaded = Aws::load(&AwsSettings::new(&environment));
    assert!(matches!(loaded, Err(SetupError::NoRegion)));
}

#[test]
fn a_web_identity_token_is_exchanged_at_the_projects_endpoint() {
    let granted = "<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>\
        <AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>test</SecretAccessKey>\
        <SessionToken>test</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>\
        </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>";
    let sts = TestServer::plain(&[reply(200, granted)]);
    let project = TestProject::new();
    project.write("token", "dummy\n");
    let variables = [
        ("AWS_REGION", "eu-west-1"),
        ("AWS_ENDPOINT_URL", &sts.origin),
        ("AWS_WEB_IDENTITY_TOKEN_FILE", "token"),
        ("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/test"),
    ];
    assert!(credential_used(&project, &variables).starts_with("ROLE/"));
    assert!(
        sts.take_requests()[0]
            .body
            .ends_with("WebIdentityToken=dummy")
    );
}
