//! Random configurations, their refactorings, and which object is at which address.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::support::Sandbox;

#[derive(Clone, Copy, PartialEq)]
enum Repetition {
    Single,
    Count,
    /// The keys begin with this number, so that they can change.
    ForEach(usize),
}

/// A block or a module call, with an instance for each item.
#[derive(Clone)]
struct Repeated {
    repetition: Repetition,
    items: Vec<String>,
}

/// Blocks that run over the same items. The first holds the item, and each other refers to the one
/// before it, so that nothing else tells its instances apart.
#[derive(Clone)]
struct Family {
    id: usize,
    repeated: Repeated,
    /// The name of each block, and the argument that holds its value.
    blocks: Vec<(String, &'static str)>,
    /// The modules around it, within its area.
    path: Vec<String>,
    /// The first block has it for its input, if that is free. Another one is a real update.
    version: usize,
}

/// Families that get the same `var.tag`. An area without a name is in the root module.
#[derive(Clone)]
pub(super) struct Area {
    name: Option<String>,
    repeated: Repeated,
    families: Vec<Family>,
}

pub(super) struct Dice {
    random: Random,
    names: usize,
}

impl Dice {
    pub(super) fn new(seed: u64) -> Self {
        let random = Random::seed_from_u64(seed);
        Self { random, names: 0 }
    }

    fn name(&mut self, kind: &str) -> String {
        self.names += 1;
        format!("{kind}{}", self.names)
    }

    fn below(&mut self, limit: usize) -> usize {
        self.random.random_range(0..limit)
    }

    fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    fn repetition(&mut self, items: usize) -> Repetition {
        match self.below(3) {
            0 if items == 1 => Repetition::Single,
            1 => Repetition::Count,
            _ => Repetition::ForEach(self.below(100)),
        }
    }

    fn repeated(&mut self, most: usize) -> Repeated {
        let items: Vec<_> = (0..=self.below(most)).map(|_| self.name("item")).collect();
        let repetition = self.repetition(items.len());
        Repeated { repetition, items }
    }

    /// New modules, or those of a neighbour.
    fn path(&mut self, neighbours: &[Family]) -> Vec<String> {
        let mut path = Vec::new();
        if !neighbours.is_empty() && !self.one_in(3) {
            path = neighbours[self.below(neighbours.len())].path.clone();
        }
        if path.len() < 2 && self.one_in(3) {
            path.push(self.name("inner"));
        }
        path
    }

    fn family(&mut self, neighbours: &[Family]) -> Family {
        let mut blocks = Vec::new();
        for _ in 0..=self.below(3) {
            blocks.push((self.name("r"), ["input", "triggers_replace"][self.below(2)]));
        }
        Family {
            id: self.names,
            repeated: self.repeated(3),
            blocks,
            path: self.path(neighbours),
            version: 0,
        }
    }

    pub(super) fn area(&mut self) -> Area {
        let mut families = Vec::new();
        for _ in 0..=self.below(4) {
            families.push(self.family(&families));
        }
        let repeated = self.repeated(2);
        let is_root = repeated.repetition == Repetition::Single && self.one_in(2);
        let name = (!is_root).then(|| self.name("area"));
        Area {
            name,
            repeated,
            families,
        }
    }

    fn rekey(&mut self, repeated: &mut Repeated) {
        if repeated.items.len() > 1 && self.one_in(6) {
            repeated.items.remove(self.below(repeated.items.len()));
        }
        if repeated.repetition != Repetition::Single && self.one_in(6) {
            repeated.items.push(self.name("item"));
        }
        if self.one_in(3) {
            repeated.repetition = self.repetition(repeated.items.len());
            repeated.items.shuffle(&mut self.random);
        }
    }

    pub(super) fn refactored(&mut self, before: &[Area]) -> Vec<Area> {
        // An address that passes to another object is an index shift, which is not a refactoring.
        // The engine itself takes `x` for `x[0]`, so those count as one address.
        let plain = |address: &str| address.trim_end_matches("[0]").to_owned();
        let old = objects(before);
        let holders: BTreeMap<_, _> = old.iter().map(|(it, at)| (plain(&at.0), it)).collect();
        let is_refactoring = |area: &Area| {
            let mut new = objects(std::slice::from_ref(area)).into_iter();
            new.all(|(object, it)| holders.get(&plain(&it.0)).is_none_or(|it| **it == object))
        };
        let mut after = Vec::new();
        for area in before {
            let mut attempts = std::iter::repeat_with(|| {
                let mut area = area.clone();
                self.refactor(&mut area);
                area
            });
            after.extend(attempts.find(is_refactoring));
        }
        after
    }

    fn refactor(&mut self, area: &mut Area) {
        self.rekey(&mut area.repeated);
        let is_single = area.repeated.repetition == Repetition::Single;
        if self.one_in(3) || (area.name.is_none() && !is_single) {
            area.name = (!is_single || self.one_in(2)).then(|| self.name("area"));
        }
        let first_path = area.families.first().map(|family| &family.path);
        if let Some(old) = first_path.and_then(|path| path.first()).cloned()
            && self.one_in(2)
        {
            let new = self.name("inner");
            for name in area.families.iter_mut().flat_map(|it| &mut it.path) {
                if *name == old {
                    *name = new.clone();
                }
            }
        }
        let neighbours = area.families.clone();
        area.families.retain(|_| !self.one_in(8));
        for family in &mut area.families {
            self.rekey(&mut family.repeated);
            if self.one_in(4) {
                family.path = self.path(&neighbours);
            }
            for (name, _) in &mut family.blocks {
                if self.one_in(4) {
                    *name = self.name("r");
                }
            }
            family.version += usize::from(self.one_in(6));
        }
        if self.one_in(3) {
            area.families.push(self.family(&neighbours));
        }
    }
}

impl Repeated {
    fn key(&self, index: usize) -> String {
        match self.repetition {
            Repetition::Single => String::new(),
            Repetition::Count => format!("[{index}]"),
            Repetition::ForEach(number) => format!("[\"{number}-{}\"]", self.items[index]),
        }
    }

    /// The meta-argument, and the expressions for an instance's item and for its key.
    fn code(&self) -> (String, String, &'static str) {
        let list = json!(self.items);
        match self.repetition {
            Repetition::Single => (String::new(), list[0].to_string(), ""),
            Repetition::Count => (
                format!("count = {}", self.items.len()),
                format!("{list}[count.index]"),
                "[count.index]",
            ),
            Repetition::ForEach(number) => (
                format!("for_each = {{ for it in {list} : \"{number}-${{it}}\" => it }}"),
                "each.value".to_owned(),
                "[each.key]",
            ),
        }
    }
}

pub(super) fn write_project(sandbox: &Sandbox, areas: &[Area]) {
    let mut files: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    files.entry(".".into()).or_default();
    let call = |files: &mut BTreeMap<_, BTreeSet<_>>, dir: &mut String, name, arguments| {
        let block = format!("module \"{name}\" {{\nsource = \"./{name}\"\n{arguments}\n}}\n");
        files.entry(dir.clone()).or_default().insert(block);
        *dir += &format!("/{name}");
        let variable = "variable \"tag\" {}\n".to_owned();
        files.entry(dir.clone()).or_default().insert(variable);
    };
    for area in areas {
        let (repeat, mut tag, _) = area.repeated.code();
        let mut area_dir = ".".to_owned();
        if let Some(name) = &area.name {
            call(
                &mut files,
                &mut area_dir,
                name,
                format!("{repeat}\ntag = {tag}"),
            );
            tag = "var.tag".to_owned();
        }
        for family in &area.families {
            let (mut dir, mut tag) = (area_dir.clone(), tag.clone());
            for name in &family.path {
                call(&mut files, &mut dir, name, format!("tag = {tag}"));
                tag = "var.tag".to_owned();
            }
            let (repeat, item, key) = family.repeated.code();
            let mut value = format!("\"${{{tag}}}-${{{item}}}\"");
            let mut text = String::new();
            for (index, (name, argument)) in family.blocks.iter().enumerate() {
                _ = writeln!(text, "resource \"terraform_data\" \"{name}\" {{\n{repeat}");
                if index == 0 && *argument != "input" {
                    _ = writeln!(text, "input = {}", family.version);
                }
                _ = writeln!(text, "{argument} = {value}\n}}");
                value = format!("terraform_data.{name}{key}.id");
            }
            files.entry(dir).or_default().insert(text);
        }
    }
    for (dir, blocks) in files {
        sandbox.write(format!("{dir}/main.tf"), String::from_iter(blocks));
    }
}

/// By what an object is, whatever its address: its address, and the input that an edit may change.
pub(super) fn objects(areas: &[Area]) -> BTreeMap<String, (String, usize)> {
    let mut objects = BTreeMap::new();
    for area in areas {
        for (at, tag) in area.repeated.items.iter().enumerate() {
            let call = |name| format!("module.{name}{}.", area.repeated.key(at));
            for family in &area.families {
                let mut module = area.name.as_ref().map(call).unwrap_or_default();
                module.extend(family.path.iter().map(|name| format!("module.{name}.")));
                for (at, item) in family.repeated.items.iter().enumerate() {
                    for (index, (name, argument)) in family.blocks.iter().enumerate() {
                        let key = family.repeated.key(at);
                        let has_version = index == 0 && *argument != "input";
                        objects.insert(
                            format!("{tag} {} {item} {index}", family.id),
                            (
                                format!("{module}terraform_data.{name}{key}"),
                                family.version * usize::from(has_version),
                            ),
                        );
                    }
                }
            }
        }
    }
    objects
}
