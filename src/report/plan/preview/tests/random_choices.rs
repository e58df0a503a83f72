//! Seeded runs of random choices on random graphs. `PLANWALK_SEEDS=100..200` plays other seeds.

use std::collections::{BTreeMap, BTreeSet};

use planwalk_ui::review::{Choice, PlanDifference, Preview, PreviewRow, Review};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::graphs::Graph;
use super::project::{Changes, Project, Reviewed, changes, target};
use planwalk_engine::PlanOptions;
use planwalk_engine::plan::Mode;
use planwalk_lang::addr::{DeposedKey, Target};

const CHOICES_IN_A_ROW: usize = 4;

type Key = (String, Option<String>);

/// How often each kind of case has come up.
type Tally = BTreeMap<&'static str, usize>;

fn key(row: &PreviewRow) -> Key {
    (row.address.clone(), row.deposed.clone())
}

fn keys(rows: &[PreviewRow]) -> BTreeSet<Key> {
    rows.iter().map(key).collect()
}

/// Applies a random graph, and then edits it.
fn edited_project(random: &mut Random) -> Project {
    let mut graph = Graph::new(random);
    let mut project = Project::new(&graph.files());
    if random.random_bool(0.85) {
        println!("applied: {}", listing(&graph));
        project.apply();
    }
    let stored: Vec<_> = project.state.instances().map(|(it, _)| it).collect();
    if let Some(instance) = stored.choose(random)
        && random.random_bool(0.3)
    {
        let object = project.state.current(instance).cloned();
        let provider = project.state.resources[&instance.resource].provider.clone();
        let deposed = instance.deposed(DeposedKey("0000abcd".into()));
        println!("deposed: {deposed}");
        project.state.set_object(&deposed, &provider, object);
    }
    for _ in 0..random.random_range(4..16) {
        graph.edit(random);
    }
    println!("edited: {}", listing(&graph));
    project.edit(&graph.files());
    project
}

fn listing(graph: &Graph) -> String {
    let files = graph.files().into_iter();
    files
        .map(|(path, text)| format!("\n# {path}\n{text}"))
        .collect()
}

/// Flags that name instances, resources and modules of the whole plan.
fn command_line(project: &Project, random: &mut Random) -> PlanOptions {
    let mut options = PlanOptions::default();
    if random.random_bool(0.2) {
        options.mode = Mode::Destroy;
    }
    let Ok(Reviewed { plan, .. }) = project.plan(options.clone()) else {
        return options;
    };
    let mut addresses = Vec::new();
    for change in plan.changes.sample(random, 3) {
        let instance = &change.address.instance;
        addresses.push(match random.random_range(0..4) {
            0 if !instance.module().is_root() => target(&instance.module().to_string()),
            1 => Target::Resource(instance.resource.clone()),
            _ => target(&instance.to_string()),
        });
    }
    match random.random_range(0..4) {
        0 => {}
        1 => options.excludes.extend(addresses.pop()),
        _ => {
            // Targets must cover every move.
            for change in &plan.changes {
                if let Some(from) = &change.previous_address {
                    addresses.push(target(&from.to_string()));
                    addresses.push(target(&change.address.instance.to_string()));
                }
            }
            options.targets = addresses;
        }
    }
    options
}

fn random_choice(review: &Review, current: &Reviewed, random: &mut Random) -> Option<Choice> {
    let earlier = &current.options.choices;
    let earlier: Vec<_> = earlier.skipped.iter().chain(&earlier.kept).collect();
    let planned: Vec<_> = review.planned().collect();
    if planned.is_empty() || (!earlier.is_empty() && random.random_bool(0.2)) {
        return Some(Choice::Undo(vec![earlier.choose(random)?.to_string()]));
    }
    let first = random.random_range(0..planned.len());
    let count = random.random_range(1..4);
    let mut chosen: Vec<_> = planned[first..].iter().copied().take(count).collect();
    if random.random_bool(0.3) {
        chosen.extend(planned.choose(random));
    }
    chosen.sort_unstable();
    chosen.dedup();
    Some(if random.random_bool(0.6) {
        Choice::Skip(chosen)
    } else {
        Choice::Keep(chosen)
    })
}

/// The dialog's lists must be the whole difference, and nothing else.
fn assert_dialog_is_true(dialog: &PlanDifference, before: &Changes, after: &Changes) {
    let only_in = |a: &Changes, b: &Changes| -> BTreeSet<Key> {
        a.keys().filter(|it| !b.contains_key(it)).cloned().collect()
    };
    assert_eq!(keys(&dialog.leaving), only_in(before, after));
    assert_eq!(keys(&dialog.appearing), only_in(after, before));
    let differs = |it: &&Key| after.get(it).is_some_and(|new| *new != before[it]);
    let differing = before.keys().filter(differs).cloned();
    assert_eq!(keys(&dialog.differing), differing.collect());
    for row in &dialog.leaving {
        assert_eq!(row.action, before[&key(row)].0);
    }
    for row in [&dialog.appearing, &dialog.differing, &dialog.staying]
        .into_iter()
        .flatten()
    {
        assert_eq!(row.action, after[&key(row)].0);
    }
}

fn assert_choice_is_obeyed(
    choice: &Choice,
    review: &Review,
    dialog: &PlanDifference,
    after: &Changes,
) {
    let (Choice::Skip(ids) | Choice::Keep(ids)) = choice else {
        return;
    };
    let key_of = |id: &usize| {
        let deposed = review.deposed(*id).map(str::to_owned);
        (review.address(*id).to_owned(), deposed)
    };
    let chosen: BTreeSet<_> = ids.iter().map(key_of).collect();
    let is_object = |it: &&Key| !it.0.starts_with("output.");
    let remaining: BTreeSet<_> = after.keys().filter(is_object).cloned().collect();
    if matches!(choice, Choice::Skip(_)) {
        assert!(chosen.is_disjoint(&remaining), "a skipped change remains");
        assert!(dialog.staying.is_empty());
    } else {
        assert!(chosen.is_subset(&remaining), "a kept change is gone");
        let others = &(&remaining - &chosen) - &keys(&dialog.appearing);
        assert_eq!(keys(&dialog.staying), others);
    }
    for row in dialog.leaving.iter().chain(&dialog.staying) {
        let has_reason = !row.reason.is_empty() || row.address.starts_with("output.");
        assert!(has_reason, "{row:?}");
    }
}

fn play(seed: u64, tally: &mut Tally) {
    println!("seed {seed}");
    let mut count = |case, happened: bool| *tally.entry(case).or_default() += usize::from(happened);
    let random = &mut Random::seed_from_u64(seed);
    let project = edited_project(random);
    let flags = command_line(&project, random);
    println!(
        "{:?} {:?} {:?}",
        flags.mode,
        texts(&flags.targets),
        texts(&flags.excludes)
    );
    // Some targets make no plan, or one that reads instances which they leave out.
    let Ok(first) = project.plan(flags.clone()) else {
        return;
    };
    let must_succeed = project.state_after(&first.plan).is_ok();
    let selected: BTreeSet<_> = first.plan.changes.iter().map(|it| &it.address).collect();

    let mut current = first.clone();
    for _ in 0..CHOICES_IN_A_ROW {
        let review = project.review(&current.plan);
        let Some(choice) = random_choice(&review, &current, random) else {
            return;
        };
        let (shown, next) = project.choose(&current, choice.clone());
        let (Preview::Planned(dialog), Some(next)) = (&shown, next) else {
            assert!(!must_succeed, "{choice:?} was refused: {shown:?}");
            continue;
        };
        let choices = next.options.choices.clone();
        println!(
            "skipped {:?}, kept {:?}",
            texts(&choices.skipped),
            texts(&choices.kept)
        );
        let fresh = project
            .plan(PlanOptions {
                choices,
                ..flags.clone()
            })
            .unwrap();
        let after = changes(&fresh.plan);
        assert_eq!(changes(&next.plan), after);
        assert_dialog_is_true(dialog, &changes(&current.plan), &after);
        assert_eq!(dialog.is_partial, project.review(&fresh.plan).is_partial());
        assert_choice_is_obeyed(&choice, &review, dialog, &after);
        for change in &fresh.plan.changes {
            let address = &change.address;
            assert!(selected.contains(address), "the flags leave out {address}");
        }
        let command = project.command(&next);
        if let Some(command) = &command {
            assert_eq!(changes(&project.plan(command.clone()).unwrap().plan), after);
        }
        if must_succeed {
            project.state_after(&next.plan).unwrap();
        }

        let choices = &next.options.choices;
        let is_skip = matches!(choice, Choice::Skip(_));
        let leaves = |test: fn(&PreviewRow) -> bool| dialog.leaving.iter().any(test);
        count("choice", true);
        count("skip with -target", is_skip && !flags.targets.is_empty());
        count(
            "keep with -exclude",
            !choices.kept.is_empty() && !flags.excludes.is_empty(),
        );
        count(
            "skip and keep",
            !choices.kept.is_empty() && !choices.skipped.is_empty(),
        );
        count("destroy", flags.mode == Mode::Destroy);
        count("undo", matches!(choice, Choice::Undo(_)));
        count("stays", !dialog.staying.is_empty());
        count(
            "held back",
            leaves(|row| row.reason.to_string().starts_with("held back")),
        );
        count(
            "nested",
            leaves(|row| row.address.matches("module.m[").count() == 2),
        );
        count("deposed", leaves(|row| row.deposed.is_some()));
        count("move", leaves(|row| row.address.contains("moved")));
        count(
            "command with -target",
            command.is_some_and(|it| !it.targets.is_empty()),
        );
        current = next;
    }

    let choices = &current.options.choices;
    let all = Choice::Undo([texts(&choices.skipped), texts(&choices.kept)].concat());
    let undone = project.choose(&current, all).1.unwrap();
    assert_eq!(changes(&undone.plan), changes(&first.plan));
}

fn texts(targets: &[Target]) -> Vec<String> {
    targets.iter().map(Target::to_string).collect()
}

#[test]
fn each_preview_equals_the_plan_that_follows_it() {
    let chosen = std::env::var("PLANWALK_SEEDS").ok();
    let (first, end) = chosen
        .as_deref()
        .unwrap_or("0..24")
        .split_once("..")
        .unwrap();
    let mut tally = Tally::new();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        play(seed, &mut tally);
    }
    println!("{tally:#?}");
    if chosen.is_none() {
        assert!(
            !tally.is_empty() && tally.values().all(|count| *count > 0),
            "{tally:?}"
        );
    }
}
