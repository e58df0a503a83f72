//! `provisioner` and `connection` blocks.

use super::lifecycle::is_instance_key;
use super::reader::Reader;
use crate::addr::Reference;
use crate::config::{Connection, Provisioner, When};
use crate::diag::{Diagnostic, Diagnostics, Reported, did_you_mean};
use crate::eval;
use crate::syntax::{Block, Body};

const KINDS: [&str; 3] = ["file", "local-exec", "remote-exec"];

/// The provisioners of a `resource` or `removed` block, and the connection that they share.
pub(crate) fn provisioners(reader: &mut Reader<'_>) -> (Option<Connection>, Vec<Provisioner>) {
    let shared = connection(reader);
    let blocks = reader.blocks("provisioner", &["TYPE"]);
    let provisioners: Vec<_> = blocks
        .iter()
        .filter_map(|block| provisioner(block, reader.diagnostics).ok())
        .collect();
    let mut at_destroy = provisioners
        .iter()
        .filter(|provisioner| provisioner.when == When::Destroy)
        .peekable();
    if let (Some(shared), Some(_)) = (&shared, at_destroy.peek()) {
        check_destroy_time(&shared.body, reader.diagnostics);
    }
    for provisioner in at_destroy {
        check_destroy_time(&provisioner.body, reader.diagnostics);
        if let Some(own) = &provisioner.connection {
            check_destroy_time(&own.body, reader.diagnostics);
        }
    }
    (shared, provisioners)
}

fn connection(reader: &mut Reader<'_>) -> Option<Connection> {
    reader.block("connection", &[]).map(|block| Connection {
        body: block.body,
        span: block.header_span,
    })
}

fn provisioner(block: &Block, diagnostics: &mut Diagnostics) -> Result<Provisioner, Reported> {
    let kind = &block.labels[0];
    if !KINDS.contains(&&*kind.text) {
        return Err(diagnostics.report(
            Diagnostic::error(format!(
                "planwalk does not support the provisioner {:?}",
                kind.text
            ))
            .detail(format!("The provisioners are {}.", KINDS.join(", ")))
            .at(kind.span)
            .maybe_help(did_you_mean(&kind.text, KINDS)),
        ));
    }
    let mut reader = Reader::new(block, diagnostics);
    reader.refuse_reserved_blocks(&["lifecycle"]);
    Ok(Provisioner {
        kind: kind.text.clone(),
        when: reader
            .keyword(
                "when",
                &[("create", When::Create), ("destroy", When::Destroy)],
            )
            .unwrap_or(When::Create),
        continue_on_failure: reader
            .keyword("on_failure", &[("continue", true), ("fail", false)])
            .unwrap_or(false),
        connection: connection(&mut reader),
        body: reader.rest(),
        span: block.header_span,
    })
}

fn check_destroy_time(body: &Body, diagnostics: &mut Diagnostics) {
    for reference in eval::body_references(body) {
        let subject = &reference.subject;
        if !is_instance_key(subject)
            && !matches!(
                subject,
                Reference::SelfObject | Reference::Path(_) | Reference::Terraform(_)
            )
        {
            diagnostics.push(
                Diagnostic::error("Invalid reference from a destroy provisioner")
                    .detail(format!(
                        "{subject} may be gone by the time this runs. A destroy provisioner and its connection \
                         can use `self`, `count.index`, `each.key`, `path` and `terraform`."
                    ))
                    .at(reference.span)
                    .help("Store the value in the resource, and read it through `self`."),
            );
        }
    }
}
