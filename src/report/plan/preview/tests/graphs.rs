//! Random configurations of `terraform_data`: a root module, a module that it calls, and a module
//! nested in that.

use std::collections::BTreeMap;
use std::fmt::Write;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus as Random;

const DIRECTORIES: [&str; 3] = ["", "m/", "m/m/"];
const BLOCKS: usize = 5;
/// The position of the module call among a module's blocks. The innermost has a resource there.
const CALL: usize = 2;

#[derive(Clone, Copy, Default)]
enum Repetition {
    #[default]
    Single,
    Count(usize),
    /// Each bit stands for a key.
    ForEach(u8),
    /// `for_each` over the instances of the block before it.
    Chained,
}

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Updates,
    Replaces,
    DependsOn,
    /// Reads one instance by a literal index.
    ReadsFirst,
}

/// Links go only to earlier blocks, so there is no cycle.
#[derive(Default)]
struct Block {
    absent: bool,
    /// It has a new name, and a `moved` block.
    renamed: bool,
    imported: bool,
    repetition: Repetition,
    value: u32,
    trigger: u32,
    create_before_destroy: bool,
    reads_variable: bool,
    links: BTreeMap<usize, Link>,
}

#[derive(Default)]
pub(crate) struct Graph {
    modules: [[Block; BLOCKS]; 3],
}

fn is_call(depth: usize, index: usize) -> bool {
    index == CALL && depth + 1 < DIRECTORIES.len()
}

fn repetition(random: &mut Random) -> Repetition {
    match random.random_range(0..6) {
        0 => Repetition::Single,
        1 => Repetition::Count(random.random_range(0..3)),
        2 => Repetition::Count(2),
        3 | 4 => Repetition::ForEach(random.random_range(1..4)),
        _ => Repetition::Chained,
    }
}

impl Graph {
    pub(crate) fn new(random: &mut Random) -> Self {
        let mut graph = Self::default();
        for module in &mut graph.modules {
            module[CALL].repetition = repetition(random);
        }
        for _ in 0..50 {
            graph.edit(random);
        }
        for block in graph.modules.iter_mut().flatten() {
            block.renamed = false;
            block.imported = false;
        }
        graph
    }

    pub(crate) fn edit(&mut self, random: &mut Random) {
        let depth = random.random_range(0..DIRECTORIES.len());
        let index = random.random_range(0..BLOCKS);
        let block = &mut self.modules[depth][index];
        match random.random_range(0..16) {
            0 | 1 if !is_call(depth, index) => {
                block.absent ^= true;
                block.imported = depth == 0 && random.random_bool(0.5);
            }
            2 | 3 => block.repetition = repetition(random),
            4 | 5 => block.value += 1,
            6..=8 => block.trigger += 1,
            9 => block.create_before_destroy = random.random_bool(0.3),
            10 => block.renamed = true,
            _ if index == 0 => block.reads_variable = true,
            11 => _ = block.links.pop_first(),
            _ => {
                let links = [
                    Link::Updates,
                    Link::Replaces,
                    Link::DependsOn,
                    Link::ReadsFirst,
                ];
                let link = links[random.random_range(0..links.len())];
                block.links.insert(random.random_range(0..index), link);
            }
        }
    }

    /// The path and text of each file.
    pub(crate) fn files(&self) -> Vec<(String, String)> {
        let file = |depth: usize| (format!("{}main.tf", DIRECTORIES[depth]), self.module(depth));
        (0..DIRECTORIES.len()).map(file).collect()
    }

    fn name(&self, depth: usize, index: usize) -> String {
        if is_call(depth, index) {
            "module.m".to_owned()
        } else if self.modules[depth][index].renamed {
            format!("terraform_data.moved{index}")
        } else {
            format!("terraform_data.r{index}")
        }
    }

    /// A chain needs a `for_each` before it to follow.
    fn repetition(&self, depth: usize, index: usize) -> Repetition {
        let blocks = &self.modules[depth];
        let can_chain = index > 0
            && !blocks[index - 1].absent
            && matches!(blocks[index - 1].repetition, Repetition::ForEach(_));
        match blocks[index].repetition {
            Repetition::Chained if !can_chain => Repetition::Single,
            other => other,
        }
    }

    /// An expression that changes when an instance of the block is created or replaced.
    fn ids(&self, depth: usize, index: usize, link: Link) -> String {
        let name = self.name(depth, index);
        match self.repetition(depth, index) {
            Repetition::Single => format!("{name}.id"),
            Repetition::Count(1..) if link == Link::ReadsFirst => format!("{name}[0].id"),
            _ => format!("[for it in {name} : it.id]"),
        }
    }

    fn module(&self, depth: usize) -> String {
        let blocks = &self.modules[depth];
        let mut text = "variable \"in\" { default = 0 }\n".to_owned();
        let present = (0..BLOCKS).filter(|index| !blocks[*index].absent);
        for index in present.clone() {
            self.write_block(&mut text, depth, index);
        }
        let last = present.rev().take(2);
        let ids: Vec<_> = last.map(|it| self.ids(depth, it, Link::Updates)).collect();
        writeln!(text, "output \"id\" {{ value = [{}] }}", ids.join(", ")).unwrap();
        text
    }

    fn write_block(&self, text: &mut String, depth: usize, index: usize) {
        let blocks = &self.modules[depth];
        let block = &blocks[index];
        let name = self.name(depth, index);
        let mut inputs = vec![block.value.to_string()];
        let mut triggers = vec![block.trigger.to_string()];
        let mut depends_on = Vec::new();
        if block.reads_variable {
            inputs.push("var.in".to_owned());
        }
        for (&to, &link) in block.links.iter().filter(|(to, _)| !blocks[**to].absent) {
            match link {
                Link::DependsOn => depends_on.push(self.name(depth, to)),
                Link::Replaces if !is_call(depth, index) => {
                    triggers.push(self.ids(depth, to, link))
                }
                _ => inputs.push(self.ids(depth, to, link)),
            }
        }
        let repetition = match self.repetition(depth, index) {
            Repetition::Single => String::new(),
            Repetition::Count(count) => format!("count = {count}"),
            Repetition::ForEach(keys) => {
                let keys = ["\"a\"", "\"b\"", "\"a\", \"b\""][usize::from(keys) - 1];
                format!("for_each = toset([{keys}])")
            }
            Repetition::Chained => format!("for_each = {}", self.name(depth, index - 1)),
        };
        let inputs = inputs.join(", ");
        let common = format!("  {repetition}\n  depends_on = [{}]", depends_on.join(", "));
        if is_call(depth, index) {
            let call = format!("  source = \"./m\"\n  in = [{inputs}]");
            return writeln!(text, "module \"m\" {{\n{common}\n{call}\n}}").unwrap();
        }
        let mut lifecycle = format!("create_before_destroy = {}", block.create_before_destroy);
        // An apply checks conditions again, which makes it evaluate more than its changes need.
        if index % 2 == 1 {
            let rule = "error_message = \"Never shown.\"";
            let check = format!("condition = length([path.module, {inputs}]) > 0");
            write!(lifecycle, "\n  precondition {{\n{check}\n{rule}\n}}").unwrap();
        }
        writeln!(
            text,
            "resource \"{}\" {{\n{common}\n  input = [{inputs}]\n  triggers_replace = [{}]\n  \
             lifecycle {{\n{lifecycle}\n}}\n}}",
            name.replace('.', "\" \""),
            triggers.join(", "),
        )
        .unwrap();
        if block.renamed {
            let from = format!("terraform_data.r{index}");
            writeln!(text, "moved {{\n  from = {from}\n  to = {name}\n}}").unwrap();
        } else if block.imported && repetition.is_empty() {
            writeln!(text, "import {{\n  to = {name}\n  id = \"found\"\n}}").unwrap();
        }
    }
}
