//! Seeded refactorings of random configurations. After `fix moves -write` each object that stays is
//! at its new address, and only the real changes remain. `PLANWALK_SEEDS=100..200` plays other seeds.

mod projects;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use walkdir::WalkDir;

use crate::support::{Output, Sandbox, seeds};
use projects::{Area, Dice, objects, write_project};

/// What each change does: its address, where it comes from, its actions and its object's id.
fn changes(plan: &Value) -> BTreeSet<String> {
    let changes = plan["resource_changes"].as_array().into_iter().flatten();
    let describe = |it: &Value| {
        let (actions, id) = (&it["change"]["actions"], &it["change"]["before"]["id"]);
        format!(
            "{} {} {actions} {id}",
            it["address"], it["previous_address"]
        )
    };
    changes.map(describe).collect()
}

/// Applies a random configuration, and refactors it `rounds` times. `look` sees the sandbox each
/// time the moves are written. Gives how many objects have moved.
fn play(seed: u64, rounds: usize, look: impl Fn(&Sandbox, &str)) -> usize {
    let mut dice = Dice::new(seed);
    let mut before: Vec<_> = (0..3).map(|_| dice.area()).collect();
    let sandbox = Sandbox::new();
    write_project(&sandbox, &before);
    let mut moved = 0;
    for round in 1..=rounds {
        let story = format!("seed {seed}, round {round}");
        sandbox.ok("apply -auto-approve");
        let after = dice.refactored(&before);
        moved += mend(&sandbox, &before, &after, &story);
        look(&sandbox, &story);
        before = after;
    }
    moved
}

/// The blocks of earlier rounds stay, unless the fix says that one is in its way.
fn write_moves(sandbox: &Sandbox) -> Output {
    let first = sandbox.run("fix moves -write");
    let reasons = ["Moved object is still declared", "would form a cycle"];
    if !reasons.iter().any(|reason| first.stderr.contains(reason)) {
        return first;
    }
    for entry in WalkDir::new(sandbox.dir()) {
        let entry = entry.unwrap();
        if entry.file_name() == "moved.tf" {
            std::fs::remove_file(entry.path()).unwrap();
        }
    }
    sandbox.run("fix moves -write")
}

/// Writes `after` and its moves, checks the plan, and gives how many objects have moved.
fn mend(sandbox: &Sandbox, before: &[Area], after: &[Area], story: &str) -> usize {
    let (old, new) = (objects(before), objects(after));
    let old_at: BTreeMap<_, _> = old.iter().map(|(object, it)| (&it.0, object)).collect();
    let mut object_with_id = BTreeMap::new();
    for change in sandbox.plan_json("")["resource_changes"]
        .as_array()
        .unwrap()
    {
        let address = change["address"].as_str().unwrap().to_owned();
        object_with_id.insert(
            change["change"]["before"]["id"].to_string(),
            old_at[&address],
        );
    }
    write_project(sandbox, after);
    let written = write_moves(sandbox);
    assert_eq!(written.code, Some(0), "{story}\n{}", written.stderr);
    let story = format!("{story}\n{}", written.stdout);
    let again = sandbox.run("fix moves");
    assert_eq!(again.code, Some(0), "{story}\nand then\n{}", again.stdout);

    let plan = sandbox.plan_json("");
    let (mut kept, mut destroyed, mut created) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for change in plan["resource_changes"].as_array().into_iter().flatten() {
        let address = change["address"].as_str().unwrap();
        let object = object_with_id.get(&change["change"]["before"]["id"].to_string());
        for action in change["change"]["actions"].as_array().unwrap() {
            match action.as_str().unwrap() {
                "create" => created.insert(address),
                "delete" => destroyed.insert(*object.unwrap()),
                action => kept.insert((*object.unwrap(), address, action)),
            };
        }
    }
    let (mut to_keep, mut to_create) = (BTreeSet::new(), BTreeSet::new());
    for (object, (address, version)) in &new {
        match old.get(object) {
            None => to_create.insert(address.as_str()),
            Some((_, old)) if old == version => to_keep.insert((object, address.as_str(), "no-op")),
            Some(_) => to_keep.insert((object, address.as_str(), "update")),
        };
    }
    let wrong: Vec<_> = kept.symmetric_difference(&to_keep).collect();
    assert!(wrong.is_empty(), "{wrong:#?} in {story}");
    assert_eq!(created, to_create, "{story}");
    let to_destroy = old.keys().filter(|object| !new.contains_key(*object));
    assert_eq!(destroyed, to_destroy.collect(), "{story}");
    kept.iter().filter(|it| old[it.0].0 != it.1).count()
}

fn compare_with_terraform(sandbox: &Sandbox, story: &str) {
    let ours = changes(&sandbox.ok("show -json tfplan").json());
    sandbox.terraform("init").exits(0);
    let planned = sandbox.terraform("plan -out=theirs -no-color");
    let has_warning = planned.stdout.contains("Warning");
    assert!(!has_warning, "{story}: {}", planned.stdout);
    assert_eq!(planned.stderr, "", "{story}");
    let theirs = changes(&sandbox.terraform("show -json theirs").json());
    let different: Vec<_> = ours.symmetric_difference(&theirs).collect();
    assert!(different.is_empty(), "{story}: {different:#?}");
    let unformatted = sandbox.terraform("fmt -check -recursive").stdout;
    assert!(!unformatted.contains("moved.tf"), "{story}");
}

#[test]
fn after_a_random_refactoring_only_the_real_changes_remain() {
    // In 670 and 674, an element is exchanged in a list of modules that is also renamed.
    let seeds = seeds(400..420).chain([670, 674]);
    let moved: usize = seeds.map(|seed| play(seed, 1, |_, _| {})).sum();
    assert!(moved > 0);
}

#[test]
#[ignore = "needs scripts/install-test-tools"]
fn terraform_plans_the_written_moves_in_the_same_way() {
    // With 425 and 580, blocks in modules could form cycles that only Terraform sees. In 1000, an
    // object is known only by an id, and stands beside others that are destroyed.
    for seed in seeds(420..430).chain([580, 1000]) {
        play(seed, 2, compare_with_terraform);
    }
}
