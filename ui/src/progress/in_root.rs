//! Turning the events, the plan and the schedule of one root into parts of an estate's.

use super::{Change, Event, Node, Planned, Schedule, ScheduledStep};
use crate::address::Address;
use crate::estate::RootName;

impl Event {
    /// `first_node` is where the root's outline starts among those of all the roots.
    pub fn in_root(mut self, root: &RootName, first_node: usize) -> Self {
        match &mut self {
            Self::Node(node, _) | Self::Expanded { node, .. } => *node += first_node,
            Self::Found(found) => {
                found.address = root.address(&found.address);
                found.node = found.node.map(|node| node + first_node);
            }
            Self::Started { work, .. } | Self::Ended { work, .. } | Self::Settled { work, .. } => {
                work.address = root.address(&work.address);
            }
            Self::Provisioner { address, .. }
            | Self::Log {
                address: Some(address),
                ..
            } => *address = root.address(address),
            Self::Log { text, .. } => root.prefix(text),
            Self::Diagnostic(diagnostic) => {
                **diagnostic = root.diagnostic(std::mem::take(diagnostic));
            }
            _ => {}
        }
        self
    }
}

impl Node {
    pub fn in_root(self, root: &RootName) -> Self {
        Self {
            label: root.address(&self.label),
            ..self
        }
    }
}

impl Change {
    pub fn in_root(self, root: &RootName) -> Self {
        let in_root = |local: &Address| root.address(local);
        Self {
            address: in_root(&self.address),
            previous: self.previous.as_ref().map(in_root),
            ..self
        }
    }
}

impl Planned {
    pub fn add_root(&mut self, root: &RootName, own: Self) {
        (self.drift).extend(own.drift.into_iter().map(|it| it.in_root(root)));
        (self.changes).extend(own.changes.into_iter().map(|it| it.in_root(root)));
        self.outputs.extend(root.keys(own.outputs));
        self.is_partial |= own.is_partial;
        (self.deferred).extend(own.deferred.into_iter().map(|it| root.deferral(it)));
        (self.left_out).extend(own.left_out.into_iter().map(|it| root.left_out(it)));
    }
}

impl Schedule {
    /// Adds a root's steps to come after the steps `needs`, and gives the step that ends the root.
    pub fn add_root(&mut self, root: &RootName, own: Self, needs: Vec<u32>) -> u32 {
        let first_change = self.changes.len();
        (self.changes).extend(own.changes.into_iter().map(|it| it.in_root(root)));
        let start = self.steps.len() as u32;
        self.steps.push(ScheduledStep { work: None, needs });
        for mut step in own.steps {
            if let Some((change, _)) = &mut step.work {
                *change += first_change;
            }
            step.needs.iter_mut().for_each(|need| *need += start + 1);
            if step.needs.is_empty() {
                step.needs.push(start);
            }
            self.steps.push(step);
        }
        let end = self.steps.len() as u32;
        self.steps.push(ScheduledStep {
            work: None,
            needs: (start..end).collect(),
        });
        end
    }
}
