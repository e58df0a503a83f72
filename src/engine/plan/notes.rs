//! What a review says of a plan besides its changes. An apply reads none of it.

use std::collections::BTreeMap;

use planwalk_lang::addr::ProviderConfig;
use planwalk_lang::value::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notes {
    /// The provider configurations that say where they work, in address order.
    pub providers: Vec<ProviderScope>,
    /// The variables files that were read without being named. The command fills in this and the rest.
    pub automatic_files: Vec<String>,
    /// The `-var-file`s, in order.
    pub variable_files: Vec<String>,
    /// The `-var-file`s of the last apply, if they are known to be other ones.
    pub last_variable_files: Option<Vec<String>>,
    /// The instances that the plan destroys and that hold data according to the project file.
    pub holding_data: Vec<String>,
    pub offers: Vec<Offer>,
    /// In an estate, by `terraform_remote_state` instance, the name of the root that it reads.
    pub remote_states: BTreeMap<String, String>,
}

/// A fix that was planned, and found to mend some of the plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    /// As `planwalk fix` takes it.
    pub kind: String,
    /// A sentence without its full stop, and free of secrets.
    pub summary: String,
    /// What prints the fix. The command fills it in.
    pub command: String,
    /// The instances whose changes it mends.
    pub addresses: Vec<String>,
}

/// Where one provider configuration works: its region, account or cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct ProviderScope {
    /// As in `aws`, `aws.east` or `module.dns.aws`.
    pub name: String,
    /// Arguments and their values, the most telling first. No value is or holds a secret.
    pub arguments: Vec<(String, String)>,
}

impl ProviderScope {
    pub fn name_of(address: &ProviderConfig) -> String {
        let mut name = address.provider.type_name.to_string();
        if !address.module.is_root() {
            name = format!("{}.{name}", address.module);
        }
        if let Some(alias) = &address.alias {
            name = format!("{name}.{alias}");
        }
        name
    }
}

/// What an argument holds, which decides how much of it may be shown.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Name,
    /// An address whose path may be a token, as a webhook's is.
    Server,
    /// An address whose path may name a cluster behind a proxy.
    Host,
}

/// Providers have largely agreed on these names, so one list serves them all.
const SCOPE_ARGUMENTS: &[(&str, Holds)] = &[
    ("project", Holds::Name),
    ("project_id", Holds::Name),
    ("subscription_id", Holds::Name),
    ("region", Holds::Name),
    ("allowed_account_ids", Holds::Name),
    ("account_id", Holds::Name),
    ("assume_role.role_arn", Holds::Name),
    ("assume_role_with_web_identity.role_arn", Holds::Name),
    ("profile", Holds::Name),
    ("impersonate_service_account", Holds::Name),
    ("tenant_id", Holds::Name),
    ("config_context", Holds::Name),
    ("config_context_cluster", Holds::Name),
    ("host", Holds::Host),
    ("config_path", Holds::Name),
    ("config_paths", Holds::Name),
    ("kubernetes.config_context", Holds::Name),
    ("kubernetes.config_context_cluster", Holds::Name),
    ("kubernetes.host", Holds::Host),
    ("kubernetes.config_path", Holds::Name),
    ("kubernetes.config_paths", Holds::Name),
    ("address", Holds::Server),
    ("endpoint", Holds::Server),
    ("url", Holds::Server),
    ("uri", Holds::Server),
    ("base_url", Holds::Server),
    ("api_url", Holds::Server),
    ("namespace", Holds::Name),
    ("datacenter", Holds::Name),
    ("database", Holds::Name),
    ("organization", Holds::Name),
    ("owner", Holds::Name),
];

/// The arguments of a provider configuration that say where it works. `config` must carry the
/// marks of its schema too, because whatever is marked is left out.
pub(crate) fn scope_arguments(config: &Value) -> Vec<(String, String)> {
    let mut arguments = Vec::new();
    for (path, holds) in SCOPE_ARGUMENTS {
        let steps: Vec<_> = path.split('.').collect();
        let mut texts = Vec::new();
        collect(config, &steps, *holds, &mut texts);
        if !texts.is_empty() {
            arguments.push((steps[steps.len() - 1].to_owned(), texts.join(", ")));
        }
    }
    arguments
}

/// Follows `steps` through blocks and lists alike, since providers differ in which they use.
fn collect(value: &Value, steps: &[&str], holds: Holds, texts: &mut Vec<String>) {
    if value.is_marked() {
        return;
    }
    if let Some(elements) = value.elements() {
        for element in elements {
            collect(element, steps, holds, texts);
        }
    } else if let [step, rest @ ..] = steps {
        if let Some(inner) = value.get(step) {
            collect(inner, rest, holds, texts);
        }
    } else if value.is_unknown() {
        texts.push("(known after apply)".to_owned());
    } else if let Some(text) = value.as_str() {
        let shown = match holds {
            Holds::Name => Some(text.to_owned()),
            Holds::Server | Holds::Host => without_credentials(text, holds),
        };
        texts.extend(shown.filter(|text| !text.is_empty()));
    }
}

/// An address without its login and query. Such text need not be a valid URL, so whatever could be
/// read in two ways, or looks like a connection string, is not shown at all.
fn without_credentials(address: &str, holds: Holds) -> Option<String> {
    let (scheme, rest) = match address.find("://") {
        Some(at) => address.split_at(at + "://".len()),
        None => ("", address),
    };
    let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
    let mut place = place.split(['?', '#']).next()?;
    if holds == Holds::Server && !place.starts_with('/') {
        place = place.split('/').next()?;
    }
    let shown = format!("{scheme}{place}");
    if login.contains(['?', '#', '/', ';', '=', ' ']) || shown.contains(['=', ';', '@', ' ']) {
        return None;
    }
    Some(shown)
}

#[cfg(test)]
mod tests {
    use planwalk_lang::value::{Marks, Type};

    use super::*;

    #[test]
    fn only_public_values_of_the_listed_arguments_are_taken() {
        let role = |arn: &str| Value::object([("role_arn", Value::string(arn))]);
        let cluster = Value::object([("config_context", Value::string("hidden"))]);
        let config = Value::object([
            ("region", Value::string("eu-west-1")),
            ("secret_key", Value::string("hidden")),
            ("assume_role", Value::tuple([role("first"), role("second")])),
            ("profile", Value::string("x").with_marks(Marks::EPHEMERAL)),
            ("kubernetes", cluster.with_marks(Marks::SENSITIVE)),
            ("project", Value::null(Type::String)),
            ("host", Value::unknown(Type::String)),
        ]);
        let expected = [
            ("region", "eu-west-1"),
            ("role_arn", "first, second"),
            ("host", "(known after apply)"),
        ];
        let expected = expected.map(|(name, text)| (name.to_owned(), text.to_owned()));
        assert_eq!(scope_arguments(&config), expected);
    }

    #[test]
    fn an_address_loses_whatever_may_be_a_credential() {
        #[rustfmt::skip]
        let table = [
            ("https://me:p@ss@vault:8200/hook/abc?token=x", Holds::Server, Some("https://vault:8200")),
            ("https://rancher/k8s/clusters/c-1#x", Holds::Host, Some("https://rancher/k8s/clusters/c-1")),
            ("root:secret@tcp(db:3306)/shop", Holds::Server, Some("tcp(db:3306)")),
            ("unix:///var/run/docker.sock", Holds::Server, Some("unix:///var/run/docker.sock")),
            ("https://api?token=a@b", Holds::Server, None),
            ("Server=db;Password=a@b", Holds::Server, None),
            ("host=db password=secret", Holds::Host, None),
        ];
        for (address, holds, expected) in table {
            assert_eq!(without_credentials(address, holds).as_deref(), expected);
        }
    }
}
