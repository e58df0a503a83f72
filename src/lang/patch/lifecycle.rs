//! Setting the arguments of a resource's `lifecycle` block.
//!
//! Each function takes the resource's block and those that override it, as
//! [`WrittenBlocks::find`](super::WrittenBlocks::find) gives them.

use super::{Draft, check_native};
use crate::config::decode::why_without_effect;
use crate::diag::{Diagnostic, Diagnostics};
use crate::syntax::{Block, Body, Expr, tidy};
use crate::value::Path;

impl Draft {
    pub fn prevent_destroy(&mut self, resource: &[Block]) -> Result<(), Diagnostic> {
        match in_force(resource, "prevent_destroy")? {
            Some(value) => self.replace(&value, "true"),
            None => self.add_to_lifecycle(resource, "prevent_destroy = true"),
        }
        Ok(())
    }

    /// Call it once for each resource. `ignore_changes = all` stays as it is.
    pub fn ignore_changes(&mut self, resource: &[Block], paths: &[Path]) -> Result<(), Diagnostic> {
        let paths: Vec<_> = paths.iter().map(Path::to_string).collect();
        match in_force(resource, "ignore_changes")? {
            Some(ref list) if let Some(items) = list.as_list() => {
                for path in paths {
                    if !items.iter().any(|item| item.span.text() == path) {
                        self.add_item(list, path);
                    }
                }
            }
            Some(_) => {}
            None => {
                let argument = format!("ignore_changes = [{}]", paths.join(", "));
                self.add_to_lifecycle(resource, &argument);
            }
        }
        Ok(())
    }

    fn add_to_lifecycle(&mut self, resource: &[Block], argument: &str) {
        let Some(base) = resource.first() else {
            return;
        };
        match base.body.blocks_named("lifecycle").next() {
            Some(lifecycle) => self.add_argument(lifecycle, argument.to_owned()),
            None => self.add_block(base, tidy(&format!("lifecycle {{\n{argument}\n}}\n"))),
        }
    }
}

/// The value that the last override with any effect gives an argument, or else the resource's own.
fn in_force(resource: &[Block], name: &str) -> Result<Option<Expr>, Diagnostic> {
    let mut found: Option<(&Block, Body)> = None;
    for (position, block) in resource.iter().enumerate() {
        let label_count = |name: &str| (name == "lifecycle").then_some(0);
        let body = block.body.with_blocks(label_count, &mut Diagnostics::new());
        let Some(lifecycle) = body.blocks_named("lifecycle").next() else {
            continue;
        };
        let nothing = Body::empty(block.span);
        let earlier = found.as_ref().map_or(&nothing, |(_, body)| body);
        if let Some(argument) = lifecycle.body.attribute(name)
            && (position == 0 || why_without_effect("lifecycle", argument, earlier).is_none())
        {
            found = Some((block, lifecycle.body.clone()));
        }
    }
    let Some((block, lifecycle)) = found else {
        return Ok(None);
    };
    check_native(block.span)?;
    Ok(lifecycle.attribute(name).map(|it| it.value.clone()))
}
