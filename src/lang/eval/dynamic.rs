//! Dynamic blocks, which make one block for each element of a collection.

use super::decode::{Decoded, DecodedBlock, Reading, label_count, opening, wrong_labels};
use super::evaluator::Evaluator;
use super::loops::LoopNames;
use super::references::free_traversals;
use crate::diag::{Diagnostic, Span, did_you_mean};
use crate::schema::NestedBlock;
use crate::syntax::{Block, Body, Expr};
use crate::value::{Marks, Name, Type, Value};

const ARGUMENTS: [&str; 3] = ["for_each", "iterator", "labels"];

/// A dynamic block whose own shape has been checked.
struct Generator {
    collection: Expr,
    iterator: Name,
    label: Option<Expr>,
    content: Body,
}

impl Evaluator<'_> {
    pub(super) fn expand_dynamic(
        &mut self,
        block: &Block,
        nested: &NestedBlock,
        reading: Reading,
        decoded: &mut Decoded,
    ) {
        let Some(generator) = self.read_generator(block, nested) else {
            decoded.is_unknown = true;
            return;
        };
        let span = block.header_span;
        let (collection, outer_marks) = match reading {
            Reading::Values(marks) => (self.iterable(&generator.collection), marks),
            Reading::NamesOnly => (Value::dynamic(), Marks::NONE),
        };
        if collection.is_unknown() {
            let value = self.decode_body(&generator.content, &nested.block, Reading::NamesOnly);
            decoded.items.push(DecodedBlock {
                label: None,
                value,
                span,
            });
            decoded.is_unknown = true;
            return;
        }
        let names = LoopNames {
            key: None,
            value: &generator.iterator,
        };
        let reading = Reading::Values(outer_marks | collection.marks());
        self.repeat(
            &collection,
            span,
            collection.pairs(),
            |this, (key, element)| {
                let iterator = Value::object([("key", key), ("value", element.clone())]);
                this.bind(names, Value::null(Type::Dynamic), iterator, |this| {
                    let label = generator
                        .label
                        .as_ref()
                        .map(|label| this.generated_label(label));
                    decoded.is_unknown |= label == Some(None);
                    let value = this.decode_body(&generator.content, &nested.block, reading);
                    decoded.items.push(DecodedBlock {
                        label: label.flatten(),
                        value,
                        span,
                    });
                });
            },
        );
    }

    fn generated_label(&mut self, expr: &Expr) -> Option<Name> {
        let failures = self.failures;
        let label = self.eval_present(expr, &Type::String, "The label");
        if let Some(name) = label.as_name()
            && !label.is_marked()
            && !(free_traversals(expr).iter()).any(|read| self.may_read_secret_element(read))
        {
            return Some(name.clone());
        }
        if self.failures == failures {
            self.fail(expr, || {
                Diagnostic::error("Invalid label")
                    .detail("A block's label must be known now, and must not be a secret.")
            });
        }
        None
    }

    fn read_generator(&mut self, block: &Block, nested: &NestedBlock) -> Option<Generator> {
        let failures = self.failures;
        let type_name = &block.labels[0].text;
        let body = self.find_json_blocks(&block.body, |name| (name == "content").then_some(0));
        for attribute in body
            .attributes
            .iter()
            .filter(|attribute| !ARGUMENTS.contains(&&*attribute.name))
        {
            let help = did_you_mean(&attribute.name, ARGUMENTS);
            let help = help.unwrap_or_else(|| {
                "The arguments of the blocks that it makes go inside content { ... }.".into()
            });
            self.report(|| {
                invalid(
                    format!("It has no argument named {:?}.", attribute.name),
                    attribute.name_span,
                )
                .help(help)
            });
        }
        let is_content = |inner: &&Block| &*inner.name == "content" && inner.labels.is_empty();
        let content = body.blocks.iter().find(is_content);
        for extra in body
            .blocks
            .iter()
            .filter(|inner| content.is_none_or(|content| !std::ptr::eq(content, *inner)))
        {
            self.report(|| {
                invalid(
                    "It can hold one content block, with no label, and no other.",
                    extra.header_span,
                )
            });
        }
        let collection = body.attribute("for_each");
        for (is_missing, what) in [
            (collection.is_none(), "a for_each argument"),
            (content.is_none(), "a content block"),
        ] {
            if is_missing {
                self.report(|| invalid(format!("It needs {what}."), opening(&body)));
            }
        }
        let iterator = match body.attribute("iterator") {
            Some(named) => named.value.as_keyword().or_else(|| {
                self.report(|| {
                    invalid(
                        "The iterator must be a single name, without quotes.",
                        named.value.span,
                    )
                });
                None
            }),
            None => Some(type_name.clone()),
        };
        let labels = body.attribute("labels").map(|labels| &labels.value);
        let label = labels
            .and_then(Expr::as_list)
            .and_then(<[Expr]>::first)
            .cloned();
        let has_right_labels = match labels {
            Some(labels) => label_count(nested) == 1 && matches!(labels.as_list(), Some([_])),
            None => label_count(nested) == 0,
        };
        if !has_right_labels {
            self.report(|| {
                wrong_labels(type_name, nested)
                    .at(labels.map_or(block.header_span, |labels| labels.span))
            });
        }
        let generator = Generator {
            collection: collection?.value.clone(),
            iterator: iterator?,
            label,
            content: content?.body.clone(),
        };
        if self.failures == failures {
            Some(generator)
        } else {
            None
        }
    }
}

fn invalid(detail: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error("Invalid dynamic block")
        .detail(detail)
        .at(span)
}
