//! What `-target` or a keep does not cover, as the document lists it.

use std::collections::BTreeMap;

use planwalk_ui::document;
use rustc_hash::{FxHashMap, FxHashSet};

use super::left_out::{objects_to_come, stored_objects, subject};
use planwalk_engine::plan::{LeftOutReason, LeftOutSubject, Mode, Plan};
use planwalk_lang::addr::{self, ConfigResource, ModulePath, Resource};
use planwalk_lang::config::Config;

/// A module or resource of which nothing is planned gets one entry, which keeps the list short.
pub(super) fn document(plan: &Plan, config: &Config) -> Vec<document::LeftOut> {
    if plan.targets.is_empty() {
        return Vec::new();
    }
    let mut planned: FxHashSet<_> = (plan.changes.iter())
        .map(|change| change.address.instance.resource.clone())
        .collect();
    let mut unplanned = Vec::new();
    for object in stored_objects(plan).filter(|it| it.instance.mode() == addr::Mode::Managed) {
        // A plan that only refreshes has no change to show that it covers an object.
        let is_refreshed = plan.mode == Mode::RefreshOnly
            && plan.targets.iter().any(|it| it.contains(&object.instance));
        match plan.left_out_entry(&object) {
            Some(entry) if entry.reason == LeftOutReason::NotTargeted && !is_refreshed => {
                unplanned.push(LeftOutSubject::Object(object));
            }
            _ => _ = planned.insert(object.instance.resource),
        }
    }
    let mut list = List::new(planned);
    let narrower = plan
        .left_out
        .iter()
        .filter(|it| it.reason == LeftOutReason::NotTargeted);
    let (blocks, new): (Vec<_>, Vec<_>) =
        narrower.partition(|it| matches!(it.what, LeftOutSubject::Block(_)));
    for what in unplanned.iter().chain(new.iter().map(|it| &it.what)) {
        list.add(what, objects_to_come(what, config));
    }
    let mut module_instances = FxHashMap::from_iter([(ModulePath::root(), 1)]);
    for module in &plan.modules {
        *module_instances.entry(module.path()).or_default() += 1;
    }
    for entry in blocks {
        if let LeftOutSubject::Block(block) = &entry.what
            && !list.blocks.contains(block)
        {
            let copies = module_instances.get(&block.module).copied().unwrap_or(0);
            list.add(&entry.what, copies * objects_to_come(&entry.what, config));
        }
    }
    let reason = if plan.keeps_only {
        document::LeftOutReason::NotKept
    } else {
        document::LeftOutReason::NotTargeted
    };
    let entries = list
        .objects
        .iter()
        .map(|(what, objects)| document::LeftOut {
            reason,
            objects: Some(*objects),
            ..subject(what)
        });
    entries.collect()
}

struct List {
    /// The resources that the plan covers at least in part, or lists for another reason.
    planned: FxHashSet<Resource>,
    /// The modules that hold those resources, at any depth.
    planned_modules: FxHashSet<ModulePath>,
    /// The blocks that are planned or listed.
    blocks: FxHashSet<ConfigResource>,
    objects: BTreeMap<LeftOutSubject, u32>,
}

impl List {
    fn new(planned: FxHashSet<Resource>) -> Self {
        let blocks: FxHashSet<_> = planned.iter().map(Resource::config).collect();
        let mut planned_modules = FxHashSet::from_iter([ModulePath::root()]);
        for block in &blocks {
            planned_modules.extend(outwards(&block.module));
        }
        Self {
            planned,
            planned_modules,
            blocks,
            objects: BTreeMap::new(),
        }
    }

    fn add(&mut self, what: &LeftOutSubject, objects: u32) {
        let block = match what {
            LeftOutSubject::Object(object) => object.instance.resource.config(),
            LeftOutSubject::Resource(resource) => resource.config(),
            LeftOutSubject::Block(block) => block.clone(),
            LeftOutSubject::ModuleCall(_) => return,
        };
        if block.local.mode != addr::Mode::Managed {
            return;
        }
        let unplanned = outwards(&block.module).filter(|it| !self.planned_modules.contains(it));
        let listed = match (unplanned.last(), what) {
            (Some(module), _) => LeftOutSubject::ModuleCall(module.unkeyed()),
            (None, LeftOutSubject::Object(it)) if !self.planned.contains(&it.instance.resource) => {
                LeftOutSubject::Resource(it.instance.resource.clone())
            }
            (None, _) => what.clone(),
        };
        *self.objects.entry(listed).or_default() += objects;
        self.blocks.insert(block);
    }
}

/// A module, and each that calls it.
fn outwards(module: &ModulePath) -> impl Iterator<Item = ModulePath> {
    std::iter::successors(Some(module.clone()), ModulePath::parent)
}
