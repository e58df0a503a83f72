//! Seeded edits of configurations whose counts come from other objects. The rounds must end with
//! just the objects that the configuration calls for, and replace only those whose trigger changed.
//!
//! `PLANWALK_SEEDS=100..200` plays other seeds.

use std::collections::BTreeMap;

use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

use crate::support::{Fake, Sandbox, seeds};

const BLOCKS: usize = 7;
const EDITS: usize = 3;

const MODULE: &str = r#"
    variable "name" {}
    variable "value" {}
    variable "trigger" {}
    variable "needs" {}
    resource "fake_object" "inner" {
      name    = var.name
      value   = var.value
      trigger = var.trigger
      needs   = var.needs
    }
    output "id" { value = fake_object.inner.id }
    output "output" { value = fake_object.inner.output }
"#;

struct Block {
    is_module: bool,
    is_present: bool,
    /// The length of its `value`, which is one less than that of its `output`.
    length: usize,
    trigger: u32,
    /// The earlier blocks whose outputs give its count, and whose objects it needs.
    counted_by: Option<usize>,
    needs: Option<usize>,
}

fn edit(block: &mut Block, index: usize, random: &mut Random) {
    let mut earlier =
        || (index > 0 && random.random_bool(0.8)).then(|| random.random_range(0..index));
    let (counted_by, needs) = (earlier(), earlier());
    match random.random_range(0..6) {
        0 => block.is_present = !block.is_present,
        1 => block.trigger += 1,
        2 => block.counted_by = counted_by,
        3 => block.needs = needs,
        _ => block.length = random.random_range(0..4),
    }
}

/// The configuration, and the trigger of each object that it calls for, by name.
fn configure(blocks: &[Block]) -> (String, BTreeMap<String, u32>) {
    let present = |other: Option<usize>| other.filter(|it| blocks[*it].is_present);
    let reference = |other: usize| {
        if blocks[other].is_module {
            format!("module.b{other}")
        } else {
            format!("fake_object.b{other}")
        }
    };
    let (mut text, mut objects) = (String::new(), BTreeMap::new());
    let mut counts = [0; BLOCKS];
    for (index, block) in blocks.iter().enumerate().filter(|(_, it)| it.is_present) {
        let mut count = "1".to_owned();
        counts[index] = 1;
        if let Some(other) = present(block.counted_by) {
            count = format!(
                r#"(length(join("", {}[*].output)) + 1) % 3"#,
                reference(other)
            );
            counts[index] = (counts[other] * (blocks[other].length + 1) + 1) % 3;
        }
        let needs = present(block.needs).map_or("[]".to_owned(), |it| reference(it) + "[*].id");
        text += &if block.is_module {
            format!("module \"b{index}\" {{\n source = \"./m\"\n")
        } else {
            format!("resource \"fake_object\" \"b{index}\" {{\n")
        };
        let (value, trigger) = ("x".repeat(block.length), block.trigger);
        text += &format!(
            " count = {count}\n name = \"b{index}.${{count.index}}\"\n value = \"{value}\"\n \
             trigger = \"{trigger}\"\n needs = {needs}\n}}\n"
        );
        objects.extend((0..counts[index]).map(|key| (format!("b{index}.{key}"), trigger)));
    }
    (text, objects)
}

#[test]
fn random_rounds_converge_and_destroy_only_what_they_must() {
    let mut further_rounds = 0;
    for seed in seeds(0..6) {
        let mut random = Random::seed_from_u64(seed);
        let mut blocks: Vec<_> = (0..BLOCKS)
            .map(|index| Block {
                is_module: random.random_bool(0.3),
                is_present: true,
                length: random.random_range(0..4),
                trigger: 0,
                counted_by: (index > 1).then(|| random.random_range(0..index)),
                needs: (index > 0).then(|| random.random_range(0..index)),
            })
            .collect();
        let mut sandbox = Sandbox::new();
        sandbox.write("m/main.tf", MODULE);
        let fake = Fake::install(&mut sandbox, 6);
        let mut before = BTreeMap::new();
        for _ in 0..=EDITS {
            let (text, after) = configure(&blocks);
            let context = format!("seed {seed}:\n{text}");
            sandbox.write(
                "main.tf",
                format!("{text}data \"fake_lookup\" \"a\" {{ name = \"a\" }}"),
            );
            sandbox.ok("init");
            let applied = sandbox.run("apply -allow-deferral -auto-approve");
            assert_eq!(applied.code, Some(0), "{context}{}", applied.stderr);
            further_rounds += applied.stdout.matches("This is round").count();

            let mut expected = Vec::new();
            for (verb, from, to) in [("create", &after, &before), ("delete", &before, &after)] {
                let differing = from.iter().filter(|(name, it)| to.get(*name) != Some(it));
                expected.extend(differing.map(|(name, _)| format!("{verb} {name}")));
            }
            let mut calls = fake.take_changes();
            calls.retain(|call| !call.starts_with("update"));
            calls.sort();
            assert_eq!(calls, expected, "{context}");
            // Without the option, and so as Terraform would plan it.
            let plan = sandbox.run("plan -detailed-exitcode");
            assert_eq!(plan.code, Some(0), "{context}{}", plan.stdout);

            before = after;
            for _ in 0..3 {
                let index = random.random_range(0..BLOCKS);
                edit(&mut blocks[index], index, &mut random);
            }
        }
    }
    assert!(further_rounds > 0);
}
