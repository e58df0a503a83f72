//! Seeded estates that are built, edited and destroyed with `-all`, through failures and kills. A
//! twin of each is applied root by root. `PLANWALK_SEEDS=100..200` plays other seeds.

mod estates;

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;

use rand::RngExt;
use regex::Regex;
use serde_json::Value;

use crate::support::{Fake, Output, Running, Sandbox, seeds, wait_until};
use estates::RandomEstate;

/// Runs a command for one root alone.
type Tool = fn(&Sandbox, &str) -> Output;

struct World {
    sandbox: Sandbox,
    fake: Fake,
}

impl World {
    fn new(estate: &RandomEstate) -> Self {
        let mut sandbox = Sandbox::new();
        let fake = Fake::install(&mut sandbox, 5);
        // With these Terraform can talk to the fake provider too.
        let sockets = sandbox.outside("home");
        (sandbox.env("TF_DISABLE_PLUGIN_TLS", "1")).env("PLUGIN_UNIX_SOCKET_DIR", sockets);
        estate.write(&sandbox);
        Self { sandbox, fake }
    }

    fn init(&self, estate: &RandomEstate, tool: Tool) {
        for root in &estate.roots {
            tool(&self.sandbox, &format!("-chdir={} init", root.name)).exits(0);
        }
    }

    /// Gives the changes that were made.
    fn apply_in_order(&self, estate: &RandomEstate, tool: Tool) -> BTreeSet<String> {
        let mut made = BTreeSet::new();
        for root in &estate.roots {
            let run = |command| tool(&self.sandbox, &format!("-chdir={} {command}", root.name));
            run("plan -out=tfplan").exits(0);
            made.extend(changes(&root.name, &run("show -json tfplan").json()));
            run("apply tfplan").exits(0);
        }
        made
    }

    /// Has one of `calls` fail, or kills the run while it is made, and then runs the command again.
    fn run_through_trouble(&self, estate: &mut RandomEstate, command: &str, calls: &[String]) {
        let call = estate.some_call(calls);
        match (call, estate.random.random_range(0..3)) {
            (Some(call), 0) => {
                self.fake.set_faults(&[&format!("{call} fail")]);
                self.sandbox.fails(command).never_says("hushhush");
            }
            (Some(call), 1) => {
                self.fake.set_faults(&[&format!("{call} hang")]);
                let mut command = self.sandbox.command(command);
                let mut run = Running::start(command.stdout(Stdio::null()).stderr(Stdio::null()));
                wait_until(&call, || self.fake.calls().contains(&call));
                run.kill();
                self.fake.wait_for_processes_to_end();
                self.remove_objects_in_doubt();
            }
            _ => {}
        }
        self.fake.set_faults(&[]);
        self.sandbox.ok(command).never_says("hushhush");
    }

    /// Does as an operator is told to. An object that no state has must be named by a doubt.
    fn remove_objects_in_doubt(&self) {
        let mut states = BTreeMap::new();
        for id in self.fake.objects().into_keys() {
            let (root, rest) = id.split_once('_').unwrap();
            let ask = |what| {
                self.sandbox
                    .ok(&format!("-chdir={root} state {what}"))
                    .stdout
            };
            let state = states.entry(root.to_owned()).or_insert_with(|| ask("pull"));
            if !state.contains(&format!("\"id\": \"{id}\"")) {
                let block = format!("fake_object.{}", rest.split(['_', '-']).next().unwrap());
                assert!(ask("doubts").contains(&block), "{id} is lost");
                self.fake.set_object(&id, &Value::Null);
            }
        }
    }

    /// What exists, without the serial numbers of any ids.
    fn objects(&self) -> Vec<String> {
        let serial = Regex::new(r"-\d+").unwrap();
        let objects = self.fake.objects().into_values();
        (objects.map(|it| serial.replace_all(&it.to_string(), "").into_owned())).collect()
    }
}

fn changes(root: &str, plan: &Value) -> BTreeSet<String> {
    let mut changes = BTreeSet::new();
    for change in plan["resource_changes"].as_array().into_iter().flatten() {
        let actions = &change["change"]["actions"];
        if change["mode"] == "managed" && actions[0] != "no-op" {
            changes.insert(format!("{root} {} {actions}", change["address"]));
        }
    }
    changes
}

fn play(seed: u64, tool: Tool) {
    println!("seed {seed}");
    let mut estate = RandomEstate::new(seed);
    let (ours, twin) = (World::new(&estate), World::new(&estate));
    ours.init(&estate, tool);
    twin.init(&estate, tool);
    for _ in 0..2 {
        let made = twin.apply_in_order(&estate, tool);
        let calls = twin.fake.take_changes();
        ours.sandbox
            .ok("plan -all -out=tfplan")
            .never_says("hushhush");
        if estate.is_foreseeable {
            let document = ours.sandbox.ok("show -json tfplan").json();
            let roots = document["roots"].as_object().unwrap().iter();
            let predicted: BTreeSet<_> = roots.flat_map(|(it, plan)| changes(it, plan)).collect();
            assert_eq!(predicted, made);
        }
        ours.run_through_trouble(&mut estate, "apply -all -auto-approve", &calls);
        let our_calls = BTreeSet::from_iter(ours.fake.take_changes());
        assert_eq!(our_calls, BTreeSet::from_iter(calls));
        assert_eq!(ours.objects(), twin.objects());
        for root in &estate.roots {
            let plan = format!("-chdir={} plan -detailed-exitcode", root.name);
            tool(&ours.sandbox, &plan).exits(0);
        }
        estate.edit();
        estate.write(&ours.sandbox);
        estate.write(&twin.sandbox);
    }
    let deletes: Vec<_> = (estate.roots.iter())
        .map(|root| format!("delete {}_anchor", root.name))
        .collect();
    ours.run_through_trouble(&mut estate, "destroy -all -auto-approve", &deletes);
    assert_eq!(ours.objects(), [""; 0]);
}

#[test]
fn an_estate_ends_as_it_does_when_its_roots_are_applied_in_order() {
    for seed in seeds(0..4) {
        play(seed, Sandbox::run);
    }
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn terraform_makes_the_changes_that_the_plan_of_an_estate_predicts() {
    for seed in seeds(6..10) {
        play(seed, Sandbox::terraform);
    }
}
