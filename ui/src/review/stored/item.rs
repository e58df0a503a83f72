//! One stored object or output, and the text in which a search looks.

use crate::address::{Address, is_identifier};
use crate::document::{Json, Mode, Output, Resource};
use crate::review::copies;
use crate::review::data::{self, Data, Kind};

/// The attributes by which other objects refer to an object.
pub(super) const IDENTIFIERS: [&str; 2] = ["id", "arn"];

/// Where providers keep the name that people know an object by.
const NAMES: [&[&str]; 7] = [
    &["name"],
    &["tags", "Name"],
    &["display_name"],
    &["bucket"],
    &["function_name"],
    &["identifier"],
    &["metadata", "name"],
];

pub(crate) struct Item {
    pub address: Address,
    /// For an output, an object whose one attribute is `value`.
    pub(super) resource: Resource,
    pub is_output: bool,
    /// Its module's place in the state's list, unless that is the root.
    pub module: Option<usize>,
    pub summary: Summary,
}

/// What may be shown and searched of an item. A secret leaves its part empty.
#[derive(Default)]
pub(crate) struct Summary {
    pub id: String,
    pub arn: String,
    /// An output's value stands in for its name.
    pub name: String,
    pub lowercase_address: String,
    /// Each string, number and boolean, on a line of its own.
    pub lowercase_values: String,
}

/// A string, number or boolean inside an item, or a whole secret.
pub(crate) struct Leaf {
    pub path: String,
    pub text: String,
    pub is_secret: bool,
}

impl Item {
    pub(super) fn of_object(resource: &Resource, module: Option<usize>) -> Self {
        Self {
            address: Address::new(&resource.address),
            resource: resource.clone(),
            is_output: false,
            module,
            summary: Summary::default(),
        }
    }

    pub(super) fn of_output(name: &str, output: &Output) -> Self {
        let resource = Resource {
            address: format!("output.{name}"),
            values: Json::of(&std::collections::BTreeMap::from([(
                "value",
                &output.value,
            )])),
            sensitive_values: Json::of(&serde_json::json!({ "value": output.sensitive })),
            ..Resource::default()
        };
        Self {
            is_output: true,
            ..Self::of_object(&resource, None)
        }
    }

    pub(crate) fn is_managed(&self) -> bool {
        !self.is_output && self.resource.mode == Mode::Managed
    }

    pub(crate) fn is_tainted(&self) -> bool {
        self.resource.tainted
    }

    pub(crate) fn deposed_key(&self) -> Option<&str> {
        self.resource.deposed_key.as_deref()
    }

    pub(crate) fn lacks_schema(&self) -> bool {
        self.resource.lacks_schema
    }

    pub(crate) fn dependencies(&self) -> &[String] {
        &self.resource.depends_on
    }

    /// Its value, with its own secrets and their copies hidden.
    pub(super) fn data(&self) -> Data {
        let Resource {
            values,
            sensitive_values,
            ..
        } = &self.resource;
        let mut value = [Data::masked(values, &Json::default(), sensitive_values)];
        copies::hide(&mut value);
        let [value] = value;
        value
    }

    pub(super) fn summarise(&self, data: &Data) -> Summary {
        let mut values = Vec::new();
        data.public_scalars(&mut values);
        let [id, arn] = IDENTIFIERS.map(|key| public_at(data, &[key]).unwrap_or_default());
        let name = if self.is_output {
            crate::text::head(&data.field("value").inline(), 200).to_owned()
        } else {
            let name = NAMES.iter().find_map(|path| public_at(data, path));
            name.unwrap_or_default().to_owned()
        };
        Summary {
            id: id.to_owned(),
            arn: arn.to_owned(),
            name,
            lowercase_address: self.address.as_str().to_lowercase(),
            lowercase_values: values.join("\n").to_lowercase(),
        }
    }
}

/// A nested block is stored as a list of one, which a path passes through.
pub(super) fn public_at<'a>(mut data: &'a Data, path: &[&str]) -> Option<&'a str> {
    for key in path {
        if let ([only], false) = (data.items(), data.secret) {
            data = only;
        }
        if data.secret {
            return None;
        }
        data = data.get(key)?;
    }
    data.public_scalar().filter(|text| !text.is_empty())
}

pub(super) fn collect_leaves(data: &Data, path: &str, leaves: &mut Vec<Leaf>) {
    let text = match &data.kind {
        _ if data.is_empty() => return,
        Kind::Text(text) | Kind::Literal(text) => text.clone(),
        _ if data.secret => data.inline_revealed(),
        _ => {
            for (at, item) in data.items().iter().enumerate() {
                collect_leaves(item, &format!("{path}[{at}]"), leaves);
            }
            for (key, field) in data.fields() {
                let path = match path {
                    "" => data::key_label(key),
                    _ if is_identifier(key) => format!("{path}.{key}"),
                    _ => format!("{path}[{}]", data::quote(key)),
                };
                collect_leaves(field, &path, leaves);
            }
            return;
        }
    };
    leaves.push(Leaf {
        path: path.to_owned(),
        text,
        is_secret: data.secret,
    });
}
