//! Where in a value the schema's sensitive and write-only attributes are.

use super::{Attribute, Block, Nesting};
use crate::value::{Marks, Path, Step, Value};

/// One kind of attribute to look for.
struct Search {
    occurs_in: fn(&Block) -> bool,
    attribute: fn(&Attribute, &Value) -> bool,
}

impl Block {
    /// The attributes that the schema calls sensitive, null ones too. Inside a set, the set itself.
    pub fn sensitive_paths(&self, value: &Value) -> Vec<Path> {
        self.find(
            value,
            &Search {
                occurs_in: Block::has_sensitive,
                attribute: |a, _| a.sensitive,
            },
        )
    }

    /// The value with [`Block::sensitive_paths`] marked.
    pub fn mark_sensitive(&self, value: &Value) -> Value {
        value.mark_each(&self.sensitive_paths(value), Marks::SENSITIVE)
    }

    /// The write-only attributes that are not null.
    pub fn write_only_paths(&self, value: &Value) -> Vec<Path> {
        let attribute = |a: &Attribute, value: &Value| a.write_only && !value.is_null();
        self.find(
            value,
            &Search {
                occurs_in: Block::has_write_only,
                attribute,
            },
        )
    }

    fn find(&self, value: &Value, search: &Search) -> Vec<Path> {
        let mut found = Vec::new();
        self.find_from(&Path::new(), value, search, &mut found);
        found
    }

    fn find_from(&self, path: &Path, object: &Value, search: &Search, found: &mut Vec<Path>) {
        if !(search.occurs_in)(self) {
            return;
        }
        for (name, attribute) in &self.attributes {
            if object
                .get(name)
                .is_some_and(|value| (search.attribute)(attribute, value))
            {
                found.push(path.attr(name.clone()));
            }
        }
        for (name, nesting, child) in self.children() {
            let Some(value) = object
                .get(name)
                .filter(|value| value.count().is_some_and(|count| count > 0))
            else {
                continue;
            };
            let path = path.join(Step::Attr(name.clone()));
            match nesting {
                Nesting::Single | Nesting::Group => child.find_from(&path, value, search, found),
                Nesting::Set => {
                    if value
                        .children()
                        .any(|element| !child.find(element, search).is_empty())
                    {
                        found.push(path);
                    }
                }
                Nesting::List | Nesting::Map => {
                    for (step, element) in value.steps() {
                        child.find_from(&path.join(step), element, search, found);
                    }
                }
            }
        }
    }
}
