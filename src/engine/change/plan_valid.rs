//! Whether a provider's plan respects the configuration.

use super::problems::Problems;
use planwalk_lang::schema::{Attribute, Block, Nesting};
use planwalk_lang::system::with_stack;
use planwalk_lang::value::{Step, Value, ValueError};

/// Each attribute must be planned as configured, or stay as it was (the provider holds the two
/// to mean the same), or be left to the provider. Empty if all is well. Providers with the legacy
/// type system are not held to this.
pub(crate) fn assert_plan_valid(
    schema: &Block,
    prior: &Value,
    config: &Value,
    planned: &Value,
) -> Vec<ValueError> {
    let mut problems = Problems::default();
    object(schema, Some(prior), config, planned, &mut problems);
    problems.list
}

fn object(
    schema: &Block,
    prior: Option<&Value>,
    config: &Value,
    planned: &Value,
    problems: &mut Problems,
) {
    let (Some(entries), Some(_)) = (config.entries(), planned.entries()) else {
        return presence(config, planned, problems);
    };
    for (name, config) in entries {
        let Some(planned) = planned.get(name).filter(|planned| *planned != config) else {
            continue;
        };
        let prior = prior.and_then(|prior| prior.get(name));
        problems.within(Step::Attr(name.clone()), |problems| {
            if let Some(schema) = schema.attributes.get(name) {
                attribute(schema, prior, config, planned, problems);
            } else if let Some(schema) = schema.blocks.get(name) {
                nested(
                    schema.nesting,
                    &schema.block,
                    prior,
                    config,
                    planned,
                    problems,
                );
                if schema.nesting == Nesting::Set
                    && config.is_wholly_known()
                    && planned.children().any(Value::is_unknown)
                {
                    problems.report("has a block that is unknown as a whole");
                }
            }
        });
    }
}

/// Compares two values of which at least one is null or unknown.
fn presence(config: &Value, planned: &Value, problems: &mut Problems) {
    match (config, planned) {
        _ if config.is_null() && !planned.is_null() => {
            problems.report("is planned, but is not configured")
        }
        _ if planned.is_null() && !config.is_null() => {
            problems.report("is configured, but is planned to be absent")
        }
        _ if config.is_unknown() && planned.is_known() => {
            problems.report("is planned, though its configuration is not known yet")
        }
        _ if planned.is_unknown() && config.is_known() => {
            problems.report("is configured, but is planned to be unknown")
        }
        _ => {}
    }
}

fn attribute(
    schema: &Attribute,
    prior: Option<&Value>,
    config: &Value,
    planned: &Value,
    problems: &mut Problems,
) {
    // `assert_write_only_null` covers the write-only ones, for legacy providers too.
    if schema.write_only || same(config, planned) {
        return;
    }
    if config.is_null() {
        if !schema.computed {
            problems.report("is planned to have a value, but is neither configured nor computed");
        }
    } else if schema.is_read_only()
        || prior.is_some_and(|prior| !prior.is_null() && prior == planned)
    {
        // The provider's own attribute, or a change that it calls insignificant.
    } else if let Some(inner) = &schema.nested {
        nested(
            inner.nesting,
            &inner.block,
            prior,
            config,
            planned,
            problems,
        );
    } else {
        problems.report("is planned as neither its configured nor its prior value");
    }
}

fn nested(
    nesting: Nesting,
    schema: &Block,
    prior: Option<&Value>,
    config: &Value,
    planned: &Value,
    problems: &mut Problems,
) {
    if !nesting.is_collection() {
        return object(schema, prior, config, planned, problems);
    }
    let (Some(configured), Some(found)) = (config.count(), planned.count()) else {
        return presence(config, planned, problems);
    };
    if nesting == Nesting::Set {
        // Elements cannot be told apart once the provider has filled them in, and may merge.
        if (found == 0) != (configured == 0) || (found > configured && planned.is_wholly_known()) {
            problems.report(format!(
                "is planned to have {found} elements, but {configured} are configured"
            ));
        }
        return;
    }
    if found != configured {
        return problems.report(format!(
            "is planned to have {found} elements, but {configured} are configured"
        ));
    }
    for (step, config) in config.steps() {
        let prior = prior.and_then(|prior| prior.get_step(&step));
        let planned = planned.get_step(&step);
        problems.within(step, |problems| match planned {
            Some(planned) => object(schema, prior, config, planned, problems),
            None => problems.report("is configured, but is planned to be absent"),
        });
    }
}

/// Equality that overlooks refinements, which most providers drop.
fn same(a: &Value, b: &Value) -> bool {
    fn bare(value: &Value) -> Value {
        match value {
            _ if value.is_wholly_known() => value.clone(),
            _ if value.is_unknown() => Value::unknown(value.ty().clone()),
            _ => with_stack(|| value.map_children(bare)),
        }
    }
    (a.is_null() && b.is_null()) || (a.is_unknown() && b.is_unknown()) || bare(a) == bare(b)
}
