//! Random estates of the fake provider's objects, and random edits to them.

use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use crate::support::Sandbox;

const OUTPUTS: [&str; 5] = ["id", "computed", "literal", "secret", "passed_on"];

pub(super) struct RandomEstate {
    pub random: Random,
    /// Each comes after those that it reads. Their names are in another order.
    pub roots: Vec<Root>,
    /// Whether a plan can know every change. Otherwise a count is unknown, or an unknown value turns
    /// out to be the old one.
    pub is_foreseeable: bool,
}

pub(super) struct Root {
    pub name: String,
    version: usize,
    generation: usize,
    keys: Vec<&'static str>,
    readers: String,
}

impl RandomEstate {
    pub(super) fn new(seed: u64) -> Self {
        let mut random = Random::seed_from_u64(seed);
        let mut names = ["a", "b", "c", "d", "e", "f"];
        names.shuffle(&mut random);
        let count = random.random_range(3..=names.len());
        let mut estate = Self {
            random,
            roots: Vec::new(),
            is_foreseeable: seed.is_multiple_of(2),
        };
        for name in &names[..count] {
            let readers = estate.readers(name);
            estate.roots.push(Root {
                name: name.to_string(),
                version: 1,
                generation: 1,
                keys: vec!["x", "y"],
                readers,
            });
        }
        estate
    }

    fn readers(&mut self, name: &str) -> String {
        let count = self.random.random_range(1..=2);
        let upstreams = self.roots.sample(&mut self.random, count);
        let mut text = String::new();
        let mut passed_on = "\"nothing\"".to_owned();
        for Root { name: other, .. } in upstreams {
            // A path that takes a data source's value can be followed only while planning.
            let folder = match self.random.random_range(0..4) {
                0 => "local.parent",
                _ => "\"..\"",
            };
            let outputs = format!("data.terraform_remote_state.{other}.outputs");
            let mut output = || format!("{outputs}.{}", OUTPUTS.choose(&mut self.random).unwrap());
            let (updated, replaced) = (output(), output());
            passed_on = output();
            text += &format!(
                r#"
data "terraform_remote_state" "{other}" {{
  backend = "local"
  config  = {{ path = "${{{folder}}}/{other}/terraform.tfstate" }}
}}
resource "fake_object" "updated_{other}" {{
  name  = "{name}_updated_{other}"
  value = {updated}
  needs = [{outputs}.anchor]
}}
resource "fake_object" "replaced_{other}" {{
  name    = "{name}_replaced_{other}"
  trigger = {replaced}
}}
resource "fake_object" "each_{other}" {{
  for_each = {outputs}.ids
  name     = "{name}_each_{other}_${{each.key}}"
  trigger  = each.value
}}
"#
            );
            if !self.is_foreseeable && self.random.random_bool(0.5) {
                passed_on = format!("length(fake_object.counted_{other})");
                text += &format!(
                    r#"
resource "fake_object" "counted_{other}" {{
  count = tonumber(substr({outputs}.computed, 1, 1)) % 3
  name  = "{name}_counted_{other}_${{count.index}}"
}}
"#
                );
            }
        }
        text + &format!("output \"passed_on\" {{ value = {passed_on} }}\n")
    }

    pub(super) fn edit(&mut self) {
        for _ in 0..self.random.random_range(1..=2) {
            // The earlier roots have more downstream of them.
            let index = self.random.random_range(0..self.roots.len() - 1);
            let root = &mut self.roots[index];
            match self.random.random_range(0..4) {
                0 => root.version += 1,
                1 => root.generation += 1,
                2 => root.keys = vec!["y", "z"],
                _ => root.keys = vec!["x"],
            }
        }
    }

    pub(super) fn write(&self, sandbox: &Sandbox) {
        for root in &self.roots {
            let Root {
                name,
                version,
                generation,
                keys,
                readers,
            } = root;
            // Without the generation in it, a replacement computes the same output as before.
            let suffix = if self.is_foreseeable { *generation } else { 0 };
            let own = format!(
                r#"
data "fake_lookup" "nothing" {{ name = "nothing" }}
locals {{ parent = length(data.fake_lookup.nothing.ids) == 0 ? ".." : "elsewhere" }}
resource "fake_object" "anchor" {{ name = "{name}_anchor" }}
resource "fake_object" "base" {{
  name    = "{name}_base"
  value   = "v{version}g{suffix}"
  trigger = "{generation}"
}}
resource "fake_object" "keyed" {{
  for_each = toset({keys:?})
  name     = "{name}_keyed_${{each.key}}"
  trigger  = fake_object.base.id
}}
output "anchor" {{ value = fake_object.anchor.id }}
output "id" {{ value = fake_object.base.id }}
output "computed" {{ value = fake_object.base.output }}
output "literal" {{ value = "literal {version}" }}
output "ids" {{ value = {{ for key, object in fake_object.keyed : key => object.id }} }}
output "secret" {{
  value     = sensitive("hushhush{version}")
  sensitive = true
}}
"#
            );
            sandbox.write(format!("{name}/main.tf"), own + readers);
        }
    }

    /// One of the calls that an apply is expected to make.
    pub(super) fn some_call(&mut self, calls: &[String]) -> Option<String> {
        calls.choose(&mut self.random).cloned()
    }
}
