//! Matching each `terraform_remote_state` to a root, and the order that follows.

use serde_json::json;

use super::roots_support::{PLAIN, backend, estate, reading, remote_state, stages};

#[test]
fn a_state_is_matched_however_it_is_spelt_and_its_neighbour_is_not() {
    let azure = "storage_account_name = \"s\"\ncontainer_name = \"c\"\nkey = \"k\"";
    let s3 = "bucket = \"b\"\nkey = \"k\"";
    // The backend's arguments, another way to name its state in the workspace `w`, and another state.
    #[rustfmt::skip]
    let cases = [
        ("local", "", ("path = \"../x/../up/terraform.tfstate.d/w/terraform.tfstate\"", ""), ("", "w")),
        ("s3", s3, ("bucket = \"b\"\nkey = \"env:/w/k\"\nendpoints = { s3 = \"http://127.0.0.1:7/\" }", ""),
            (&*format!("{s3}\nendpoints = {{ s3 = \"http://127.0.0.1:9\" }}"), "w")),
        ("s3", s3, (&*format!("{s3}\nprofile = terraform_data.a.id"), "w"), (s3, "")),
        ("gcs", "bucket = \"b\"\nprefix = \"p\"", ("bucket = \"b\"\nprefix = \"/p/\"", "w"), ("bucket = \"b\"", "w")),
        ("azurerm", azure, (&*azure.replace("\"k\"", "\"kenv:w\""), ""), (azure, "v")),
        ("pg", "conn_str = \"postgres://writer:one@127.0.0.1/d\"", ("conn_str = \"host=127.0.0.1 port=5432 dbname=d user=reader\"", "w"),
            ("conn_str = \"postgres://127.0.0.1/d\"\nschema_name = \"other\"", "w")),
    ];
    for (kind, arguments, same, other) in cases {
        let reader = |(config, workspace): (&str, &str)| {
            let more = if workspace.is_empty() {
                String::new()
            } else {
                format!("workspace = {workspace:?}")
            };
            backend("local", "") + PLAIN + &remote_state("up", kind, config, &more)
        };
        let mut sandbox = estate(&[
            ("up/main.tf", &backend(kind, arguments)),
            ("up/.terraform/environment", "w"),
            ("same/main.tf", &reader(same)),
            ("other/main.tf", &reader(other)),
        ]);
        // Matching opens no backend, so this is only a name.
        sandbox.env("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:7");
        assert_eq!(stages(&sandbox, ""), "other up@w | same", "{kind}");
    }
}

#[test]
fn arguments_are_followed_through_locals_modules_and_repetition() {
    let inside = "variable \"names\" { type = set(string) }\n".to_owned()
        + &remote_state(
            "each",
            "local",
            "path = \"${path.cwd}/../${each.value}/terraform.tfstate\"",
            "for_each = var.names",
        );
    let root = r#"
        module "names" { source = "../modules/names" }
        locals { groups = { one = [module.names.first], two = [trimspace(file("name")), terraform.workspace] } }
        module "read" {
          source   = "../modules/read"
          for_each = local.groups
          names    = each.value
        }
        module "never" {
          source = "../modules/read"
          count  = 0
          names  = ["unread", "app"]
        }"#;
    let sandbox = estate(&[
        (
            "modules/names/main.tf",
            "output \"first\" { value = \"a\" }",
        ),
        ("modules/read/main.tf", &inside),
        ("app/main.tf", root),
        ("app/own.tf", &reading("app")),
        ("app/name", "b\n"),
        ("a/main.tf", PLAIN),
        ("b/main.tf", PLAIN),
        ("default/main.tf", PLAIN),
        ("unread/main.tf", PLAIN),
    ]);
    let document = sandbox.ok("graph -all -json").json();
    assert_eq!(
        document["roots"]["app"]["needs"],
        json!(["a", "b", "default"])
    );
    assert_eq!(
        document["roots"]["app"]["links"][0]["reason"],
        "module.read[\"one\"].data.terraform_remote_state.each[\"a\"] reads its state (modules/read/main.tf:2)"
    );
}

#[test]
fn a_partial_backend_is_matched_as_init_recorded_it() {
    let sandbox = estate(&[
        ("up/main.tf", &backend("local", "")),
        ("up/own.tfbackend", "path = \"../up.tfstate\""),
        (
            "down/main.tf",
            &remote_state("up", "local", "path = \"../up.tfstate\"", ""),
        ),
    ]);
    sandbox.ok("init -all -backend-config=own.tfbackend");
    assert_eq!(stages(&sandbox, ""), "up | down");
}

#[test]
fn a_state_that_only_a_plan_can_name_leaves_the_order_incomplete() {
    let late = PLAIN.to_owned() + &remote_state("x", "local", "path = terraform_data.a.id", "");
    let sandbox = estate(&[("a/main.tf", PLAIN), ("late/main.tf", &late)]);
    let output = sandbox
        .ok("graph -all -json")
        .stderr_has("A link may be missing (in late)");
    assert_eq!(output.json()["complete"], false);
    assert_eq!(
        output.json()["roots"]["late"]["unresolved"],
        json!(["data.terraform_remote_state.x"])
    );
    sandbox
        .ok("validate -root=a -downstream")
        .stderr_has("\"late\" may be downstream");
}

#[test]
fn a_cycle_gives_the_reason_for_each_of_its_links_and_no_other() {
    let sandbox = estate(&[
        ("a/main.tf", &reading("b")),
        ("b/main.tf", &reading("c")),
        ("c/main.tf", PLAIN),
        (
            "planwalk.toml",
            "version = 1\n[[link]]\nupstream = 'b'\ndownstream = 'c'",
        ),
    ]);
    sandbox
        .fails("graph -all")
        .stderr_has("b needs c: data.terraform_remote_state.c reads its state (b/main.tf:1)")
        .stderr_has("c needs b: a [[link]] says so (planwalk.toml:3)")
        .never_says("a needs");
}

#[test]
fn the_order_is_a_versioned_document() {
    let sandbox = estate(&[
        ("network/main.tf", PLAIN),
        ("app/main.tf", &reading("network")),
        ("app/.terraform/environment", "prod"),
    ]);
    let sample: serde_json::Value =
        serde_json::from_str(include_str!("samples/graph-1.0.json")).unwrap();
    assert_eq!(sandbox.ok("graph -all -json").json(), sample);
    sandbox
        .ok("graph -all")
        .stdout_has("\"app@prod\" -> \"network\"");
    sandbox.fails("graph -json").stderr_has("-json needs -all");
}

#[test]
fn reading_a_workspace_that_the_estate_lacks_gets_a_warning_until_the_workspaces_are_listed() {
    let config =
        "workspace_dir = \"../up/terraform.tfstate.d\"\npath = \"../up/terraform.tfstate\"";
    let sandbox = estate(&[
        ("up/main.tf", PLAIN),
        (
            "down/main.tf",
            &remote_state("up", "local", config, "workspace = \"prod\""),
        ),
    ]);
    sandbox
        .ok("graph -all")
        .stderr_has("The workspace \"prod\" of \"up\" is not in the estate");
    sandbox.write(
        "planwalk.toml",
        "version = 1\n[[workspace]]\nname = 'prod'\ndirectories = ['up']",
    );
    assert_eq!(stages(&sandbox, ""), "up@prod | down");
    sandbox.ok("graph -all").never_says("not in the estate");
}
