//! Joining the causes of one root's changes to the changes behind another root's outputs.
//!
//! A root explains each output that it changes under the key `outputs.NAME`. A change that reads one
//! follows its `terraform_remote_state`, and has that key for what it reads.

use crate::address;
use crate::document::{CauseOf, Explanation, Follows, PlanExtension};

/// One change is given no more causes and sources than this, however many outputs pass them on.
const MAX_JOINED: usize = 24;

/// Every address in the extension starts with its root.
pub fn join_causes(extension: &mut PlanExtension) {
    let count = extension.explanations.len();
    let mut is_joined = vec![false; count];
    // An output may pass on another root's, so each waits until what it reads is joined.
    let mut waiting: Vec<_> = (0..count).collect();
    loop {
        let before = waiting.len();
        waiting.retain(|at| {
            let follows = extension.explanations[*at].follows.iter();
            let mut outputs = follows.filter_map(|it| output_read(extension, it));
            if outputs.all(|output| is_joined[output]) {
                extension.explanations[*at] = joined(extension, &extension.explanations[*at]);
                is_joined[*at] = true;
            }
            !is_joined[*at]
        });
        if waiting.len() == before {
            return;
        }
    }
}

/// The explanation of the other root's output, if that is what is followed.
fn output_read(extension: &PlanExtension, follows: &Follows) -> Option<usize> {
    let root = extension.remote_states.get(&follows.address)?;
    let key = address::in_root(root, follows.read.as_deref()?);
    let at = *extension.explained.get(&key)?;
    (at < extension.explanations.len()).then_some(at)
}

fn joined(extension: &PlanExtension, own: &Explanation) -> Explanation {
    let mut all = Explanation {
        follows: Vec::new(),
        ..own.clone()
    };
    for follows in &own.follows {
        let Some(output) = output_read(extension, follows) else {
            all.follows.push(follows.clone());
            continue;
        };
        let output = &extension.explanations[output];
        let via = |first: &[usize]| [first, &follows.via].concat();
        for used in &output.causes {
            let is_same =
                |it: &CauseOf| it.cause == used.cause && it.attribute == follows.attribute;
            if all.causes.len() < MAX_JOINED && !all.causes.iter().any(is_same) {
                all.causes.push(CauseOf {
                    attribute: follows.attribute.clone(),
                    cause: used.cause,
                    via: via(&used.via),
                });
            }
        }
        for source in &output.follows {
            let is_same = |it: &Follows| {
                (&it.address, &it.read, &it.attribute)
                    == (&source.address, &source.read, &follows.attribute)
            };
            if all.follows.len() < MAX_JOINED && !all.follows.iter().any(is_same) {
                all.follows.push(Follows {
                    attribute: follows.attribute.clone(),
                    via: via(&source.via),
                    ..source.clone()
                });
            }
        }
    }
    all
}
