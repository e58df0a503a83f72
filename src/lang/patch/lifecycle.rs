//! Setting the arguments of a resource's `lifecycle` block.
//!
//! Each function takes the resource's block and those that override it, as
//! [`WrittenBlocks::find`](super::WrittenBlocks::find) gives them.

use super::{Draft, check_native};
use crate::diag::{Diagnostic, Diagnostics};
use crate::syntax::{Block, Expr, tidy};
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

/// The value that the last override gives an argument, or else the resource's own.
fn in_force(resource: &[Block], name: &str) -> Result<Option<Expr>, Diagnostic> {
    for block in resource.iter().rev() {
        let label_count = |name: &str| (name == "lifecycle").then_some(0);
        let body = block.body.with_blocks(label_count, &mut Diagnostics::new());
        let lifecycle = body.blocks_named("lifecycle").next();
        if let Some(argument) = lifecycle.and_then(|it| it.body.attribute(name)) {
            check_native(block.span)?;
            return Ok(Some(argument.value.clone()));
        }
    }
    Ok(None)
}
