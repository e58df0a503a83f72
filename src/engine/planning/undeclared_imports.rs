//! Imports to a resource that has no block, for which one is generated.

use std::sync::Arc;

use super::imports::ImportRequest;
use super::walk::{NodeResult, ObjectResult, Planning};
use crate::EventKind;
use crate::declarations::ROOT;
use crate::evaluation::BoundProvider;
use crate::generate::{self, MinimalBlock, ProviderJudge};
use crate::graph::NodeId;
use crate::objects::{self, ObjectMeta};
use crate::plan::{Action, Change, Reason};
use crate::proposal::{Proposal, Proposer, Replace, Verdict};
use crate::provider::{Object, Subject};
use planwalk_lang::addr::{self, LocalProviderConfig, ResourceInstance};
use planwalk_lang::config::{self, Lifecycle, Repetition};
use planwalk_lang::diag::{Code, Diagnostic, Diagnostics, Reported};
use planwalk_lang::syntax;
use planwalk_lang::value::Value;

/// An object that has been read, and that needs a block.
struct Undeclared<'a> {
    planning: &'a Planning<'a>,
    instance: &'a ResourceInstance,
    /// As the `import` block names it.
    provider: Option<&'a LocalProviderConfig>,
    bound_provider: &'a BoundProvider,
    current: &'a Object,
    arguments: Value,
}

impl Planning<'_> {
    /// Writes a block for an imported object, and plans the object against that block.
    pub(super) fn import_undeclared(
        &self,
        node: NodeId,
        block: &config::Import,
        instance: &ResourceInstance,
        request: &ImportRequest,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), Reported> {
        let can_generate =
            instance.module().is_root() && instance.key.is_none() && block.for_each.is_none();
        let is_stored = self.state.current(instance).is_some();
        let generates = self.options.generate_config && can_generate && !is_stored;
        let provider = self.walk.graph.import_provider(block).filter(|_| generates);
        let Some(provider) = provider else {
            let error = Diagnostic::error("Import target is not declared")
                .detail(format!(
                    "There is no resource block for {}.",
                    block.to.resource
                ))
                .at(block.to.span);
            return Err(diagnostics.report(if is_stored {
                error.help("The object has been imported. Write the block again, or delete the import block.")
            } else if can_generate {
                error.code(Code::ImportNeedsConfig).help(
                    "Write the block, or have one written with `planwalk fix config -write` or \
                     `planwalk plan -generate-config-out=FILE`.",
                )
            } else {
                error.help("Write the block. One can be generated only for a single resource of the root module.")
            }));
        };
        if self.provider_deferral(&provider).is_some() {
            return Err(diagnostics.report(
                Diagnostic::error("Cannot generate configuration yet")
                    .detail(format!(
                        "{instance} is read through {provider}, which is deferred."
                    ))
                    .help("Apply what that provider waits for, without this import block.")
                    .at(block.to.span),
            ));
        }
        let address = instance.current();
        let local = &instance.resource.local;
        let bound_provider = self.walk.bind(&provider, local, Some(ROOT), diagnostics)?;
        let current = self.import_object(&bound_provider, &address, request, diagnostics)?;
        let undeclared = Undeclared {
            planning: self,
            instance,
            provider: block.provider.as_ref().map(|(written, _)| written),
            bound_provider: &bound_provider,
            current: &current,
            arguments: arguments_of(&bound_provider, instance, &current.value, diagnostics)?,
        };
        let mut change = Change::new(
            address.clone(),
            provider.clone(),
            Action::NoOp,
            current.value.clone(),
            current.value.clone(),
        );
        change.import = Some(request.by.clone());
        change.import_is_sensitive = request.is_sensitive;
        change.before_identity = current.identity.clone();
        change.after_identity = current.identity.clone();
        if let Some(drafts) = &self.options.minimal_blocks {
            drafts.insert(diagnostics.record(undeclared.minimal_block())?);
        } else {
            let (text, proposal) = undeclared.block(diagnostics);
            change.generated_config = Some(text);
            if let Ok(proposal) = proposal {
                change.after = proposal.object.value;
                change.replace_paths = proposal.replace_paths;
                (change.action, change.reason) = match proposal.verdict {
                    Verdict::Keep => (Action::NoOp, None),
                    Verdict::Replace => (Action::DeleteThenCreate, Some(Reason::CannotUpdate)),
                    _ => (Action::Update, None),
                };
            }
        }
        let change = Arc::new(change);
        self.walk
            .context
            .hooks
            .emit(|| EventKind::Planned(change.clone()));
        let object = diagnostics.record(objects::encode(
            instance,
            &current,
            &bound_provider.schema,
            ObjectMeta::default(),
        ));
        let planned = ObjectResult {
            address,
            provider,
            object: object.as_ref().ok().cloned(),
            change: Some(change),
            drift: None,
        };
        // A block that can be generated has no `for_each`, so this is the node's only result.
        self.results[node].get_or_init(|| NodeResult::new(vec![planned]));
        object.map(drop)
    }
}

impl Undeclared<'_> {
    /// The block for `-generate-config-out`: with every argument or, if the provider refuses that,
    /// with the fewest. One that does not plan is kept too, to be written and then corrected.
    fn block(&self, diagnostics: &mut Diagnostics) -> (String, Result<Proposal, Reported>) {
        let schema = self.bound_provider.block();
        let full = generate::resource_block(self.instance, self.provider, schema, &self.arguments);
        let mut of_full = Diagnostics::new();
        let proposal = self.plan_block(&full, &mut of_full);
        if proposal.is_err()
            && let Ok(draft) = self.minimal_block()
            && let Some(minimal) = draft.block_without_secrets()
        {
            let mut of_minimal = Diagnostics::new();
            if let Ok(proposal) = self.plan_block(&minimal, &mut of_minimal) {
                diagnostics.extend(of_minimal);
                return (minimal, Ok(proposal));
            }
        }
        diagnostics.extend(of_full);
        (full, proposal)
    }

    fn plan_block(&self, text: &str, diagnostics: &mut Diagnostics) -> Result<Proposal, Reported> {
        let walk = &self.planning.walk;
        let resource = diagnostics.record(parse_generated(text, self.instance))?;
        let scope = walk.evaluation.scope_without_instance(ROOT);
        let (address, bound_provider) = (self.instance, self.bound_provider);
        let config = walk.arguments(&resource, address, bound_provider, &scope, diagnostics)?;
        let proposer = Proposer {
            bound_provider,
            resource: &resource,
            address,
            config: &config,
        };
        proposer.propose(self.current, Replace::IfRequired, diagnostics)
    }

    fn minimal_block(&self) -> Result<MinimalBlock, Diagnostics> {
        let judge = ProviderJudge {
            bound_provider: self.bound_provider,
            resource: &parse_generated("resource {}", self.instance)?,
            address: self.instance,
            current: self.current,
            control: &self.planning.walk.context.control,
        };
        let schema = &self.bound_provider.schema;
        Ok(MinimalBlock {
            address: self.instance.clone(),
            provider: self.provider.cloned(),
            schema: schema.clone(),
            arguments: generate::fewest_arguments(&schema.block, &self.arguments, &judge),
        })
    }
}

/// The provider's own choice of arguments for an object, or else the object itself.
fn arguments_of(
    bound_provider: &BoundProvider,
    instance: &ResourceInstance,
    object: &Value,
    diagnostics: &mut Diagnostics,
) -> Result<Value, Reported> {
    let subject = Subject::new(instance.type_name(), instance);
    let (unmarked, marks) = object.unmark_deep_with_paths();
    let config = bound_provider
        .provider
        .generate_config(subject, &unmarked, diagnostics)?;
    Ok(config.unwrap_or(unmarked).mark_paths(&marks))
}

fn parse_generated(
    text: &str,
    address: &ResourceInstance,
) -> Result<config::Resource, Diagnostics> {
    let file = syntax::parse_file(&format!("(generated for {address})"), text.as_bytes())?;
    let block = file
        .blocks
        .first()
        .ok_or_else(|| Diagnostic::error("No configuration could be generated").about(address))?;
    let arguments = block
        .body
        .attributes
        .iter()
        .filter(|attribute| &*attribute.name != "provider")
        .cloned()
        .collect();
    Ok(config::Resource {
        addr: address.resource.local.clone(),
        body: syntax::Body::new(arguments, block.body.blocks.to_vec(), block.body.span),
        repetition: Repetition::Single,
        provider: addr::LocalProviderConfig {
            name: address.resource.local.implied_provider().into(),
            alias: None,
        },
        provider_span: None,
        depends_on: Vec::new(),
        lifecycle: Lifecycle::default(),
        connection: None,
        provisioners: Vec::new(),
        check: None,
        type_span: block.header_span,
        span: block.header_span,
    })
}
