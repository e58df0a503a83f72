//! A test file's providers, put in place of those of the module that it runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::file::TestProvider;
use super::mock_provider::MockProvider;
use super::{TestFile, TestRun};
use crate::provider::Providers;
use planwalk_lang::addr::{self, LocalProviderConfig, ProviderConfig};
use planwalk_lang::config::{Config, Module, ProviderBlock};
use planwalk_lang::diag::{Diagnostics, Reported, Span};
use planwalk_lang::eval::{self, Scope};
use planwalk_lang::schema::{self, Nesting};
use planwalk_lang::syntax::{Attribute, Block, Body, Expr, Label};
use planwalk_lang::value::Value;

/// The configuration that the run really uses, and which of its providers are mocked.
pub(crate) fn supply(
    config: &Config,
    file: &TestFile,
    run: &TestRun,
    providers: &Arc<Providers>,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> (Config, BTreeMap<ProviderConfig, Arc<MockProvider>>) {
    let passed: Vec<(&LocalProviderConfig, &TestProvider)> = match &run.providers {
        Some(list) => list
            .iter()
            .map(|passed| (&passed.in_child, &file.providers[&passed.in_parent]))
            .collect(),
        None => file.providers.iter().collect(),
    };
    let mut root = Module::clone(config.root());
    let mut mocks = BTreeMap::new();
    for (local, provider) in passed {
        // A file may configure providers that only its other runs need.
        let Some(real) = config
            .modules
            .values()
            .find_map(|node| node.provider_names.get(&local.name))
        else {
            continue;
        };
        let body = match provider {
            TestProvider::Real(block) => {
                evaluated_body(block, real, providers, scope, diagnostics).ok()
            }
            TestProvider::Mock(mock) => {
                let address = ProviderConfig {
                    alias: local.alias.clone(),
                    ..ProviderConfig::default_for(real.clone())
                };
                mocks.insert(
                    address,
                    Arc::new(MockProvider::of_mock(
                        mock,
                        real.clone(),
                        providers,
                        scope,
                        diagnostics,
                    )),
                );
                None
            }
        };
        let block = ProviderBlock {
            addr: local.clone(),
            body: body.unwrap_or_else(|| Body::empty(provider.span())),
            version: None,
            span: provider.span(),
        };
        root.provider_names.insert(local.name.clone(), real.clone());
        root.provider_blocks.insert(local.clone(), Arc::new(block));
    }
    (config.with_root(root), mocks)
}

/// The block with its values as literals. It may read the test file's variables and runs, which the
/// module cannot see.
fn evaluated_body(
    block: &ProviderBlock,
    real: &addr::Provider,
    providers: &Providers,
    scope: &dyn Scope,
    diagnostics: &mut Diagnostics,
) -> Result<Body, Reported> {
    let schemas = diagnostics.record(providers.schema(real))?;
    let schema = &schemas.config.block;
    let value = eval::decode(&block.body, schema, scope, diagnostics)?;
    Ok(literal_body(schema, &value, block.span))
}

fn literal_body(schema: &schema::Block, object: &Value, span: Span) -> Body {
    let mut attributes = Vec::new();
    let mut blocks = Vec::new();
    for (name, value) in object
        .entries()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null())
    {
        let value = value.clone().with_marks(object.marks());
        let Some(nested) = schema.blocks.get(name) else {
            attributes.push(Attribute {
                name: name.clone(),
                name_span: span,
                value: Expr::literal(value, span),
                span,
                from_json: false,
            });
            continue;
        };
        let block = |key: Option<&addr::Name>, item: &Value| Block {
            name: name.clone(),
            name_span: span,
            labels: key
                .iter()
                .map(|&text| Label {
                    text: text.clone(),
                    span,
                })
                .collect(),
            body: literal_body(&nested.block, &item.clone().with_marks(value.marks()), span),
            header_span: span,
            span,
        };
        match nested.nesting {
            Nesting::Single | Nesting::Group => blocks.push(block(None, &value)),
            Nesting::List | Nesting::Set => {
                blocks.extend(value.children().map(|item| block(None, item)))
            }
            Nesting::Map => blocks.extend(
                value
                    .entries()
                    .into_iter()
                    .flatten()
                    .map(|(key, item)| block(Some(key), item)),
            ),
        }
    }
    Body::new(attributes, blocks, span)
}
