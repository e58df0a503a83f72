//! The `simple` example of the public terraform-aws-vpc module, beside Terraform on moto. The
//! module is not ours to keep, so the test needs a checkout of it.

use std::fs;
use std::path::Path;

use crate::beside;
use crate::support::{Moto, Sandbox, tools};
use crate::tool::{Tool, offline_sandbox};

pub(crate) fn check(checkout: &Path) -> Vec<String> {
    let mut sandbox = offline_sandbox();
    sandbox.use_real_providers();
    let _moto = Moto::start(&mut sandbox);
    copy_configuration(checkout, &sandbox, "vpc");
    copy_configuration(&checkout.join("examples/simple"), &sandbox, ".");
    let edit = |old: &str, new: &str| {
        let text = sandbox.read("main.tf");
        assert!(text.contains(old), "the example has no {old}");
        sandbox.write("main.tf", text.replace(old, new));
    };
    edit(r#""../../""#, r#""./vpc""#);
    sandbox.terraform("init").exits(0);

    let theirs = Tool::new(&sandbox, &tools::require("terraform"));
    let mut faults = beside::check_plan("", 1, &theirs, &[]);
    sandbox.terraform("apply theirs.plan").exits(0);
    faults.extend(beside::check_plan("", 2, &theirs, &["-destroy".into()]));
    edit("GithubOrg", "Organisation");
    edit(
        "cidrsubnet(local.vpc_cidr, 4, k)",
        "cidrsubnet(local.vpc_cidr, 5, k)",
    );
    faults.extend(beside::check_plan("", 3, &theirs, &[]));
    sandbox.terraform("show theirs.plan").stdout_has("must be");
    faults
}

fn copy_configuration(from: &Path, sandbox: &Sandbox, to: &str) {
    for entry in fs::read_dir(from).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "tf") {
            let name = Path::new(to).join(path.file_name().unwrap());
            sandbox.write(name, fs::read(&path).unwrap());
        }
    }
}
