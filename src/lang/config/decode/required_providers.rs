//! `required_providers`, and what each local provider name stands for.

use std::collections::BTreeMap;

use super::provider::{self, is_name_part};
use super::reader::{constant_string, only_attributes, static_list};
use super::settings::constraint;
use crate::addr::{LocalProviderConfig, Name, Provider};
use crate::config::{HostRule, Module, RequiredProvider};
use crate::diag::{Diagnostic, Diagnostics, Span, did_you_mean};
use crate::eval;
use crate::syntax::{Attribute, Block, Expr};

const KEYS: [&str; 3] = ["source", "version", "configuration_aliases"];

pub(crate) fn entries(
    block: &Block,
    host: HostRule<'_>,
    diagnostics: &mut Diagnostics,
) -> Vec<RequiredProvider> {
    let attributes = only_attributes(&block.body, diagnostics);
    attributes
        .iter()
        .filter_map(|attribute| diagnostics.record(entry(attribute, host)).ok())
        .collect()
}

fn invalid_entry(span: Span) -> Diagnostic {
    Diagnostic::error("Invalid required_providers entry")
        .detail("An entry is an object with `source`, `version` and `configuration_aliases`, all optional.")
        .at(span)
}

fn entry(attribute: &Attribute, host: HostRule<'_>) -> Result<RequiredProvider, Diagnostics> {
    let Attribute { name, value, .. } = attribute;
    provider::check_name(name, attribute.name_span)?;
    let mut source = None;
    let mut version = None;
    let mut aliases = Vec::new();
    match value.as_object() {
        Some(items) => {
            for item in items {
                match &*constant_string(&item.key)? {
                    "source" => source = Some(parse_source(&item.value, host)?),
                    "version" => version = constraint(&item.value)?,
                    "configuration_aliases" => aliases = configuration_aliases(&item.value, name)?,
                    other => {
                        return Err(invalid_entry(item.key.span)
                            .maybe_help(did_you_mean(other, KEYS))
                            .into());
                    }
                }
            }
        }
        None if eval::constant(value)?.ty().is_primitive() => version = constraint(value)?,
        None => return Err(invalid_entry(value.span).into()),
    }
    Ok(RequiredProvider {
        name: name.clone(),
        provider: source.unwrap_or_else(|| implied_provider(name, host)),
        version,
        aliases,
        span: value.span,
    })
}

fn configuration_aliases(expr: &Expr, name: &Name) -> Result<Vec<LocalProviderConfig>, Diagnostic> {
    let alias = |item: &Expr| {
        let config = provider::reference(item.as_traversal(), item.span)?;
        if config.name != *name {
            let detail = format!("The aliases of this entry are written {name}.ALIAS.");
            return Err(Diagnostic::error("Invalid configuration alias")
                .detail(detail)
                .at(item.span));
        }
        Ok(config)
    };
    static_list(expr)?.iter().map(alias).collect()
}

fn parse_source(expr: &Expr, default_host: HostRule<'_>) -> Result<Provider, Diagnostics> {
    let text = constant_string(expr)?.to_lowercase();
    let invalid = |detail: String| {
        Diagnostic::error("Invalid provider source")
            .detail(detail)
            .at(expr.span)
            .into()
    };
    let (host, namespace, type_name) = match text.split('/').collect::<Vec<_>>()[..] {
        [type_name] => (None, "hashicorp", type_name),
        [namespace, type_name] => (None, namespace, type_name),
        [host, namespace, type_name] => (Some(host), namespace, type_name),
        _ => {
            return Err(invalid(
                "A source is written as NAMESPACE/TYPE or HOST/NAMESPACE/TYPE.".to_owned(),
            ));
        }
    };
    if let Some(part) = [namespace, type_name]
        .iter()
        .find(|part| !is_name_part(part))
    {
        return Err(invalid(format!(
            "{part:?} is not made of letters and digits, with single dashes between them."
        )));
    }
    if type_name.starts_with("terraform-") {
        return Err(invalid(
            "A provider's type leaves out the \"terraform-provider-\" of its repository."
                .to_owned(),
        ));
    }
    let host = match host {
        None => default_host(namespace, type_name),
        Some(host) if is_host(host) => host.strip_suffix(":443").unwrap_or(host),
        Some(host) => return Err(invalid(format!("{host:?} is not a host name."))),
    };
    Ok(Provider::new(host, namespace, type_name))
}

fn is_host(text: &str) -> bool {
    let (name, port) = text.split_once(':').unwrap_or((text, "443"));
    let is_label =
        |label: &str| !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '-');
    port.parse::<u16>().is_ok() && name.split('.').all(is_label)
}

/// What a local name means where no source is given for it.
fn implied_provider(name: &str, host: HostRule<'_>) -> Provider {
    match name {
        "terraform" => Provider::builtin(),
        _ => Provider::new(host("hashicorp", name), "hashicorp", name),
    }
}

/// Fills in `provider_names`, and warns where two names mean one provider.
pub(crate) fn name_providers(
    module: &mut Module,
    host: HostRule<'_>,
    diagnostics: &mut Diagnostics,
) {
    let mut named: Vec<_> = module
        .required_providers
        .values()
        .map(|required| (required.name.clone(), required.span))
        .collect();
    named.extend(
        module
            .provider_blocks
            .values()
            .map(|block| (block.addr.name.clone(), block.span)),
    );
    named.extend(
        module
            .provider_uses()
            .into_iter()
            .map(|(config, span)| (config.name, span)),
    );

    let mut first_names: BTreeMap<Provider, (Name, Span)> = BTreeMap::new();
    for (name, span) in named {
        if module.provider_names.contains_key(&name) {
            continue;
        }
        let required = module.required_providers.get(&name);
        let provider = required.map_or_else(
            || implied_provider(&name, host),
            |required| required.provider.clone(),
        );
        let (first, first_span) = first_names
            .entry(provider.clone())
            .or_insert((name.clone(), span));
        if *first != name {
            let (span, other) = if required.is_some() {
                (*first_span, span)
            } else {
                (span, *first_span)
            };
            diagnostics.push(
                Diagnostic::warning("One provider has two names")
                    .detail(format!(
                        "Both {first:?} and {name:?} mean {}.",
                        provider.short()
                    ))
                    .at(span)
                    .label(other, "the other name"),
            );
        }
        module.provider_names.insert(name, provider);
    }
}
