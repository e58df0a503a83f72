//! What must hold before a tree is planned. A module that is only installed, or that a test
//! supplies with providers, need not meet these.

use super::{Config, Import, ModuleNode, RemovedTarget, wiring};
use crate::diag::{Diagnostic, Diagnostics};

impl Config {
    /// Reports the errors that apply only to the root of a real plan.
    pub fn check_as_root(&self, diagnostics: &mut Diagnostics) {
        for output in self.root().outputs.values() {
            if output.ephemeral {
                let detail = "The outputs of the root module are stored in the state.";
                diagnostics.push(
                    Diagnostic::error("A root output cannot be ephemeral")
                        .detail(detail)
                        .at(output.span),
                );
            }
            if let Some(span) = output.deprecated_span {
                let detail = "The root module has no caller to warn.";
                diagnostics.push(
                    Diagnostic::error("A root output cannot be deprecated")
                        .detail(detail)
                        .at(span),
                );
            }
        }
        self.check_as_tested(diagnostics);
    }

    /// The part of [`Self::check_as_root`] that holds for a module under test too.
    pub fn check_as_tested(&self, diagnostics: &mut Diagnostics) {
        wiring::check_configured(self, diagnostics);
        for node in self.modules.values() {
            self.check_removed(node, diagnostics);
        }
        diagnostics.extend(
            self.root()
                .imports
                .iter()
                .filter_map(|import| self.import_provider_error(import)),
        );
    }

    fn check_removed(&self, node: &ModuleNode, diagnostics: &mut Diagnostics) {
        let inside = |relative: &crate::addr::ModulePath| {
            node.path
                .names()
                .iter()
                .chain(relative.names())
                .cloned()
                .collect()
        };
        for removed in &node.removed {
            let (address, declared) = match &removed.from {
                RemovedTarget::Module(path) => {
                    let call = self
                        .module(&inside(path))
                        .and_then(|node| node.call.as_ref());
                    (path.to_string(), call.map(|call| call.span))
                }
                RemovedTarget::Resource(addr) => {
                    let resource = self.resource(&addr.local.in_module(&inside(&addr.module)));
                    (addr.to_string(), resource.map(|resource| resource.span))
                }
            };
            diagnostics.extend(declared.map(|span| {
                Diagnostic::error("A removed object is still declared")
                    .detail(format!(
                        "A removed block names {address}, but its own block is still here."
                    ))
                    .at(span)
                    .label(removed.span, "removed here")
                    .help("Delete one of the two blocks.")
            }));
        }
    }

    fn import_provider_error(&self, import: &Import) -> Option<Diagnostic> {
        let (provider, span) = import.provider.as_ref()?;
        let detail = match self.resource(&import.to.resource) {
            _ if !import.to.resource.module.is_root() => {
                "A resource in a module gets its provider from the module call."
            }
            Some(resource)
                if resource.provider_span.is_none() || resource.provider != *provider =>
            {
                "The resource is declared, so its own `provider` argument decides, and that does not say the same."
            }
            _ => return None,
        };
        Some(
            Diagnostic::error("Invalid provider in an import block")
                .detail(detail)
                .at(*span),
        )
    }
}
