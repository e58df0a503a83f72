//! Seeded runs of random edits and injected failures on random graphs.
//!
//! `PLANWALK_SEEDS=100..200` plays other seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::{assert_settled, instances, items, object, project};
use crate::support::{Fake, Sandbox};

const RESOURCES: usize = 7;
const ROUNDS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// A new id there updates this resource.
    Updates,
    /// A new id there replaces this resource.
    Replaces,
    DependsOn,
}

/// Links go only to earlier resources, so there is no cycle.
#[derive(Default)]
struct Resource {
    absent: bool,
    count: Option<usize>,
    value: u32,
    trigger: u32,
    create_before_destroy: bool,
    links: BTreeMap<usize, Link>,
}

fn edit(resources: &mut [Resource], random: &mut Random) {
    let index = random.random_range(0..RESOURCES);
    let resource = &mut resources[index];
    match random.random_range(0..10) {
        0 => resource.absent ^= true,
        1 => resource.count = random.random_bool(0.7).then(|| random.random_range(0..3)),
        2 => resource.value += 1,
        3 | 4 => resource.trigger += 1,
        5 => resource.create_before_destroy ^= true,
        _ if index == 0 => {}
        6 => drop(resource.links.pop_first()),
        _ => {
            let link = [Link::Updates, Link::Replaces, Link::DependsOn][random.random_range(0..3)];
            resource.links.insert(random.random_range(0..index), link);
        }
    }
}

fn configuration(resources: &[Resource]) -> String {
    let mut text = "provider \"fake\" {}\n".to_owned();
    for (index, resource) in resources
        .iter()
        .enumerate()
        .filter(|(_, resource)| !resource.absent)
    {
        let linked = |kinds: &[Link], suffix: &str| {
            let links = resource
                .links
                .iter()
                .filter(|(to, link)| !resources[**to].absent && kinds.contains(link));
            links
                .map(|(to, _)| format!("fake_object.r{to}{suffix}"))
                .collect::<Vec<_>>()
                .join(", ")
        };
        writeln!(text, "resource \"fake_object\" \"r{index}\" {{").unwrap();
        if let Some(count) = resource.count {
            writeln!(text, "  count = {count}").unwrap();
        }
        writeln!(text, "  name = \"r{index}\"\n  value = {}", resource.value).unwrap();
        writeln!(
            text,
            "  needs = flatten([{}])",
            linked(&[Link::Updates, Link::Replaces], "[*].id")
        )
        .unwrap();
        writeln!(
            text,
            "  trigger = join(\" \", flatten([{}, {}]))",
            resource.trigger,
            linked(&[Link::Replaces], "[*].id")
        )
        .unwrap();
        writeln!(text, "  depends_on = [{}]", linked(&[Link::DependsOn], "")).unwrap();
        if resource.create_before_destroy {
            text += "  lifecycle { create_before_destroy = true }\n";
        }
        text += "}\n";
    }
    text
}

fn faults(random: &mut Random) -> Vec<String> {
    let count = if random.random_bool(0.5) {
        random.random_range(1..4)
    } else {
        0
    };
    let fault = |_| {
        let call = ["create", "create", "update", "delete"][random.random_range(0..4)];
        let fault = if random.random_bool(0.7) {
            "fail"
        } else {
            "partial"
        };
        format!("{call} r{} {fault}", random.random_range(0..RESOURCES))
    };
    (0..count).map(fault).collect()
}

/// An object may go while another still needs it only in the default replace order: destroy
/// first, then update what depended on it.
fn assert_nothing_needed_was_destroyed(
    mut live: BTreeMap<String, Value>,
    plan: &Value,
    history: Vec<(String, Value)>,
) {
    let change = |id: &str| {
        items(&plan["resource_changes"])
            .find(|entry| entry["change"]["before"]["id"] == id)
            .unwrap()
    };
    for (id, object) in history {
        if !object.is_null() {
            live.insert(id, object);
            continue;
        }
        live.remove(&id);
        let goes_last = change(&id)["change"]["actions"] == json!(["create", "delete"])
            || change(&id)["deposed"].is_string();
        for (user, _) in live
            .iter()
            .filter(|(_, user)| items(&user["needs"]).any(|needed| *needed == id))
        {
            let is_updated = change(user)["change"]["actions"] == json!(["update"]);
            assert!(
                is_updated && !goes_last,
                "{id} was destroyed while {user} needed it"
            );
        }
    }
}

/// Plans and applies, and checks what must hold whether or not that succeeds.
fn round(sandbox: &Sandbox, fake: &Fake, flags: &str, faults: &[String]) {
    let (before, plan) = (fake.objects(), sandbox.plan_json(flags));
    fake.set_faults(&faults.iter().map(String::as_str).collect::<Vec<_>>());
    let applied = sandbox.run("apply tfplan");
    fake.set_faults(&[]);
    let history = fake.take_history();
    println!(
        "{flags} with {faults:?}: {:?}\n{applied}",
        history
            .iter()
            .map(|(id, new)| (id, !new.is_null()))
            .collect::<Vec<_>>()
    );
    assert_nothing_needed_was_destroyed(before, &plan, history);

    let stored: BTreeSet<_> = instances(sandbox)
        .iter()
        .map(|stored| stored["attributes"]["id"].as_str().unwrap().to_owned())
        .collect();
    let existing: BTreeSet<_> = fake.objects().into_keys().collect();
    assert!(
        existing.is_subset(&stored),
        "{existing:?} exist, but the state has {stored:?}"
    );
    if applied.code == Some(0) {
        assert_eq!(existing, stored);
        if flags.is_empty() {
            assert_settled(sandbox);
        }
    } else {
        applied
            .exits(1)
            .stderr_has("injected")
            .never_says("does not exist");
    }
}

fn play(seed: u64) {
    let mut random = Random::seed_from_u64(seed);
    let (sandbox, fake) = project(5 + (seed % 2) as u8, &object(""));
    let mut resources: Vec<_> = (0..RESOURCES).map(|_| Resource::default()).collect();
    for number in 0..ROUNDS {
        for _ in 0..if number == 0 {
            30
        } else {
            random.random_range(1..7)
        } {
            edit(&mut resources, &mut random);
        }
        sandbox.write("main.tf", configuration(&resources));
        println!("seed {seed}, round {number}\n{}", sandbox.read("main.tf"));
        round(&sandbox, &fake, "", &faults(&mut random));
    }
    round(&sandbox, &fake, "-destroy", &faults(&mut random));
    round(&sandbox, &fake, "-destroy", &[]);
    assert!(fake.objects().is_empty());
}

#[test]
fn order_and_state_hold_through_random_edits_and_failures() {
    let seeds = std::env::var("PLANWALK_SEEDS").unwrap_or_else(|_| "0..16".into());
    let (first, end) = seeds.split_once("..").unwrap();
    (first.parse().unwrap()..end.parse().unwrap()).for_each(play);
}
