//! Seeded edits to random configurations: the causes named are exactly the edits that had an effect.
//!
//! An edit had an effect on an object if the plan without it does something else to that object.
//! `PLANWALK_SEEDS=100..200` plays other seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::{Fake, Sandbox, seeds};

/// Of variables, conditions, files, upstream outputs and map entries each.
const INPUTS: usize = 3;
const LOCALS: usize = 4;
const RESOURCES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    Default,
    AutomaticFile,
    NamedFile,
    Flag,
    Environment,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Edit {
    Literal(usize),
    /// A variable gets this source, and a new value or the one that it had.
    Variable(usize, Source, bool),
    Condition(usize),
    MapEntry(usize),
    File(usize),
    Output(usize),
    AddKey,
    RemoveKey,
    Drift(usize),
    Deleted(usize),
}

/// `main.tf`, with `@N@` on a line of its own for each literal.
struct Project {
    text: String,
    literals: usize,
    sources: Vec<Source>,
}

fn source(random: &mut Random) -> Source {
    use Source::*;
    [Default, AutomaticFile, NamedFile, Flag, Environment][random.random_range(0..5)]
}

impl Project {
    fn new(random: &mut Random) -> Self {
        let mut project = Self {
            text: String::new(),
            literals: 0,
            sources: (0..INPUTS).map(|_| source(random)).collect(),
        };
        let mut names = Vec::new();
        for at in 0..LOCALS {
            let kind = random.random_range(0..5);
            let value = match kind {
                0 => project.input(random),
                _ => project.expression(2, &names, random),
            };
            let (block, name) = match kind {
                // Every edit keeps a value's length, so none has an effect through this.
                0 => (
                    format!("locals {{\n l{at} = length({value})\n}}"),
                    format!("local.l{at}"),
                ),
                1 => {
                    let other = project.expression(1, &names, random);
                    let block = format!(
                        "module \"m{at}\" {{\n source = \"./pass\"\n used = {value}\n unused = {other}\n}}"
                    );
                    (block, format!("module.m{at}.used"))
                }
                2 => {
                    let other = project.expression(1, &names, random);
                    let block =
                        format!("locals {{\n l{at} = {{\n a = {value}\n b = {other}\n}}\n}}");
                    (block, format!("local.l{at}.a"))
                }
                _ => (
                    format!("locals {{\n l{at} = {value}\n}}"),
                    format!("local.l{at}"),
                ),
            };
            writeln!(project.text, "{block}").unwrap();
            names.push(name);
        }
        for at in 0..RESOURCES {
            let value = project.expression(2, &names, random);
            let trigger = project.expression(0, &names[..LOCALS], random);
            let block = format!("name = \"r{at}\"\n value = {value}\n trigger = {trigger}");
            writeln!(
                project.text,
                "resource \"fake_object\" \"r{at}\" {{\n {block}\n}}"
            )
            .unwrap();
            names.push(format!("fake_object.r{at}.value"));
        }
        let value = project.expression(1, &names, random);
        let needs = random.random_range(0..RESOURCES);
        writeln!(
            project.text,
            "resource \"fake_object\" \"each\" {{\n for_each = var.keys\n name = each.key\n value = {value}\n}}\n\
             resource \"terraform_data\" \"last\" {{\n input = fake_object.r{needs}.id\n}}"
        )
        .unwrap();
        project
    }

    fn input(&mut self, random: &mut Random) -> String {
        let at = random.random_range(0..INPUTS);
        match random.random_range(0..6) {
            0 => format!("var.v{at}"),
            1 => format!("var.map[\"e{at}\"]"),
            2 => format!("file(\"${{path.module}}/f{at}.txt\")"),
            3 => format!("data.terraform_remote_state.upstream.outputs.o{at}"),
            _ => {
                self.literals += 1;
                format!("@{}@", self.literals - 1)
            }
        }
    }

    fn expression(&mut self, depth: usize, names: &[String], random: &mut Random) -> String {
        if depth == 0 || random.random_bool(0.2) {
            if !names.is_empty() && random.random_bool(0.4) {
                return names[random.random_range(0..names.len())].clone();
            }
            return self.input(random);
        }
        let [a, b] = [(); 2].map(|()| self.expression(depth - 1, names, random));
        match random.random_range(0..7) {
            0 | 1 => format!("(var.c{} ?\n{a} :\n{b})", random.random_range(0..INPUTS)),
            2 => format!("element([\n{a},\n{b}], 1)"),
            3 => format!("lookup({{\n x = {a}\n y = {b}\n}}, \"x\", \"none\")"),
            4 => format!("[for it in [\n{a},\n{b}] : \"<${{it}}>\"][0]"),
            _ => format!("join(\"-\", [\n{a},\n{b}])"),
        }
    }

    fn edit(&self, random: &mut Random) -> Edit {
        let at = random.random_range(0..INPUTS);
        match random.random_range(0..14) {
            0 | 1 => Edit::Variable(at, source(random), random.random_bool(0.8)),
            2 | 3 => Edit::Condition(at),
            4 => Edit::MapEntry(at),
            5 => Edit::File(at),
            6 => Edit::Output(at),
            7 => Edit::AddKey,
            8 => Edit::RemoveKey,
            9 => Edit::Drift(random.random_range(0..RESOURCES)),
            10 => Edit::Deleted(random.random_range(0..RESOURCES)),
            _ if self.literals == 0 => Edit::File(at),
            _ => Edit::Literal(random.random_range(0..self.literals)),
        }
    }

    /// Writes every file as the edits leave it, and gives the flags for a run.
    fn write(&self, sandbox: &mut Sandbox, edits: &[Edit]) -> String {
        let version = |edit| if edits.contains(&edit) { "new" } else { "old" };
        let mut text = self.text.clone();
        for at in 0..self.literals {
            let literal = format!("\"literal{at}-{}\"", version(Edit::Literal(at)));
            text = text.replace(&format!("@{at}@"), &literal);
        }
        let mut keys = vec!["stays"];
        keys.extend(edits.contains(&Edit::AddKey).then_some("joins"));
        keys.extend((!edits.contains(&Edit::RemoveKey)).then_some("leaves"));
        let mut automatic = format!("keys = {}\nmap = {{\n", json!(keys));
        let mut outputs = json!({});
        for at in 0..INPUTS {
            writeln!(
                automatic,
                " e{at} = \"entry{at}-{}\"",
                version(Edit::MapEntry(at))
            )
            .unwrap();
            sandbox.write(
                format!("f{at}.txt"),
                format!("file{at}-{}", version(Edit::File(at))),
            );
            let value = format!("output{at}-{}", version(Edit::Output(at)));
            outputs[format!("o{at}")] = json!({"type": "string", "value": value});
        }
        automatic += "}\n";
        let (mut declared, mut named) = (String::new(), String::new());
        let mut flags = "-var-file=named.tfvars".to_owned();
        for at in 0..INPUTS {
            let (mut source, mut value) = (self.sources[at], format!("value{at}-old"));
            for edit in edits {
                if let Edit::Variable(edited, to, is_new) = *edit
                    && edited == at
                {
                    source = to;
                    value = format!("value{at}-{}", if is_new { "new" } else { "old" });
                }
            }
            let default = if source == Source::Default {
                &value
            } else {
                "unused"
            };
            writeln!(declared, "variable \"v{at}\" {{ default = {default:?} }}").unwrap();
            writeln!(declared, "variable \"c{at}\" {{ type = bool }}").unwrap();
            writeln!(
                automatic,
                "c{at} = {}",
                edits.contains(&Edit::Condition(at))
            )
            .unwrap();
            sandbox.unset_env(&format!("TF_VAR_v{at}"));
            match source {
                Source::Default => {}
                Source::AutomaticFile => writeln!(automatic, "v{at} = {value:?}").unwrap(),
                Source::NamedFile => writeln!(named, "v{at} = {value:?}").unwrap(),
                Source::Flag => write!(flags, " -var v{at}={value}").unwrap(),
                Source::Environment => drop(sandbox.env(&format!("TF_VAR_v{at}"), value)),
            }
        }
        declared += r#"
            variable "keys" { type = set(string) }
            variable "map" { type = map(string) }
            data "terraform_remote_state" "upstream" {
              backend = "local"
              config  = { path = "upstream.tfstate" }
            }"#;
        let upstream =
            json!({"version": 4, "serial": 1, "lineage": "upstream", "outputs": outputs});
        let module = "variable \"used\" {}\nvariable \"unused\" {}\noutput \"used\" { value = var.used }\noutput \"unused\" { value = var.unused }";
        (sandbox
            .write("main.tf", text)
            .write("variables.tf", declared))
        .write("terraform.tfvars", automatic)
        .write("named.tfvars", named)
        .write("upstream.tfstate", upstream.to_string())
        .write("pass/main.tf", module);
        flags
    }

    /// What the review says of an edit, and of no other.
    fn words_for(&self, edit: Edit) -> String {
        match edit {
            Edit::Literal(at) => {
                let line = self
                    .text
                    .lines()
                    .position(|it| it.contains(&format!("@{at}@")));
                format!("main.tf:{} ", line.unwrap() + 1)
            }
            Edit::Variable(at, Source::Flag, _) => format!("-var v{at}: "),
            Edit::Variable(at, Source::Environment, _) => format!("TF_VAR_v{at}: "),
            Edit::Variable(at, Source::Default, _) => format!(" var.v{at}: "),
            Edit::Variable(at, ..) => format!("  v{at}: "),
            Edit::Condition(at) => format!("  c{at}: false → true"),
            Edit::MapEntry(at) => format!("terraform.tfvars:{}  map.e{at}: ", at + 3),
            Edit::File(at) => format!("f{at}.txt changed"),
            Edit::Output(at) => format!("upstream: output o{at} changed"),
            Edit::AddKey => r#"added "joins""#.to_owned(),
            Edit::RemoveKey => r#"removed "leaves""#.to_owned(),
            Edit::Drift(_) => "Changed outside".to_owned(),
            Edit::Deleted(_) => "Deleted outside".to_owned(),
        }
    }
}

/// What a plan does to each object that it changes. The values of a new or a doomed object are not
/// why it comes or goes.
fn effects(plan: &Value) -> BTreeMap<String, Value> {
    let mut effects = BTreeMap::new();
    for resource in plan["resource_changes"].as_array().unwrap() {
        let change = &resource["change"];
        let effect = match change["actions"].to_string().as_str() {
            r#"["no-op"]"# => continue,
            r#"["create"]"# | r#"["delete"]"# => change["actions"].clone(),
            _ => change.clone(),
        };
        effects.insert(resource["address"].as_str().unwrap().to_owned(), effect);
    }
    effects
}

/// Each cause that a plan's JSON gives, worded as in the review.
fn worded_causes(plan: &Value, uses: &Value) -> Vec<String> {
    let worded = |used: &Value| {
        let cause = &plan["planwalk"]["causes"][used["cause"].as_u64().unwrap() as usize];
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let colon = if cause["kind"] == "variable" || cause["kind"] == "output" {
            ":"
        } else {
            ""
        };
        let (file, line) = (text(&cause["location"]["file"]), &cause["location"]["line"]);
        let (subject, difference) = (text(&cause["subject"]), text(&cause["difference"]));
        format!("{file}:{line}  {subject}{colon} {difference}")
    };
    uses.as_array().into_iter().flatten().map(worded).collect()
}

fn play(seed: u64) -> usize {
    let mut random = Random::seed_from_u64(seed);
    let project = Project::new(&mut random);
    let mut sandbox = Sandbox::new();
    let fake = Fake::install(&mut sandbox, 6);
    let flags = project.write(&mut sandbox, &[]);
    sandbox.ok("init");
    sandbox.ok(&format!("apply -auto-approve {flags}"));
    let objects = fake.objects();
    let mut plan_with = |edits: &[Edit]| {
        for (id, object) in &objects {
            let mut object = object.clone();
            let is = |edit: fn(usize) -> Edit| {
                (0..RESOURCES)
                    .any(|at| id.starts_with(&format!("r{at}-")) && edits.contains(&edit(at)))
            };
            if is(Edit::Drift) {
                object["value"] = "by hand".into();
            }
            fake.set_object(id, &object);
            if is(Edit::Deleted) {
                fake.set_object(id, &Value::Null);
            }
        }
        let flags = project.write(&mut sandbox, edits);
        let text = sandbox
            .ok(&format!("plan -verbose -out=tfplan {flags}"))
            .stdout;
        (text, sandbox.ok("show -json tfplan").json())
    };

    let mut effective_edits = 0;
    for _ in 0..3 {
        let mut edits = vec![project.edit(&mut random)];
        let second = project.edit(&mut random);
        let is_same_thing = match (edits[0], second) {
            (Edit::Variable(a, ..), Edit::Variable(b, ..)) => a == b,
            (Edit::Drift(_), Edit::Drift(_)) | (Edit::Deleted(_), Edit::Deleted(_)) => true,
            (Edit::AddKey | Edit::RemoveKey, Edit::AddKey | Edit::RemoveKey) => true,
            (a, b) => a == b,
        };
        if random.random_bool(0.75) && !is_same_thing {
            edits.push(second);
        }
        let (text, plan) = plan_with(&edits);
        let with_all = effects(&plan);
        let story = format!("seed {seed}, {edits:?}\n{}\n{text}", project.text);

        // By object, the edits that had an effect on it.
        let mut expected: BTreeMap<&String, BTreeSet<String>> = BTreeMap::new();
        for edit in &edits {
            let others: Vec<_> = edits.iter().copied().filter(|it| it != edit).collect();
            let mut without = BTreeMap::new();
            if !others.is_empty() {
                without = effects(&plan_with(&others).1);
            }
            let words = project.words_for(*edit);
            let mut has_effect = false;
            for (address, effect) in &with_all {
                if without.get(address) != Some(effect) {
                    expected.entry(address).or_default().insert(words.clone());
                    has_effect = true;
                }
            }
            let is_named = match edit {
                Edit::Drift(_) => {
                    text.contains("Changed outside  ")
                        || text.contains("also a change made outside")
                }
                _ => text.contains(&words),
            };
            assert_eq!(is_named, has_effect, "{words:?} in {story}");
            effective_edits += usize::from(has_effect);
        }

        // No other cause is named, and each object is given those of its own.
        let all_words: Vec<_> = edits.iter().map(|edit| project.words_for(*edit)).collect();
        for address in with_all.keys() {
            let Some(at) = plan["planwalk"]["explained"][address].as_u64() else {
                continue;
            };
            let explanation = &plan["planwalk"]["explanations"][at as usize];
            let mut named = BTreeSet::new();
            for cause in worded_causes(&plan, &explanation["causes"]) {
                let words = all_words.iter().find(|words| cause.contains(*words));
                named.insert(
                    words
                        .unwrap_or_else(|| panic!("{cause:?} for {address} in {story}"))
                        .clone(),
                );
            }
            let mut wanted = expected.remove(address).unwrap_or_default();
            wanted.retain(|words| !words.ends_with(" outside"));
            // What reaches an object through another change is named at that change.
            if explanation["follows"].is_null() {
                assert_eq!(named, wanted, "{address} in {story}");
            } else {
                assert!(
                    named.is_subset(&wanted),
                    "{named:?} for {address} in {story}"
                );
            }
        }
        assert!(!text.contains("not recorded"), "{story}");
    }
    effective_edits
}

#[test]
fn the_causes_named_are_exactly_the_edits_that_had_an_effect() {
    let effective_edits: usize = seeds(0..12).map(play).sum();
    assert!(effective_edits > 0);
}
