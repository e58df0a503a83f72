//! `resource`, `data` and `ephemeral` blocks.

use super::reader::{Reader, identifier};
use super::{lifecycle, meta, provider, provisioner};
use crate::addr::{LocalResource, Mode};
use crate::config::Resource;
use crate::diag::Diagnostics;
use crate::syntax::Block;

pub(crate) fn resource(block: &Block, mode: Mode, diagnostics: &mut Diagnostics) -> Resource {
    let type_name = identifier(&block.labels[0], "resource type name", diagnostics);
    let name = identifier(&block.labels[1], "resource name", diagnostics);
    let addr = LocalResource::new(mode, type_name, name);
    let mut reader = Reader::new(block, diagnostics);

    let written = provider::argument(&mut reader);
    let provider_span = written.as_ref().map(|(_, span)| *span);
    let provider = written.map(|(config, _)| config).unwrap_or_else(|| {
        let implied = provider::implied_config(&addr);
        if let Err(error) = provider::check_name(&implied.name, block.labels[0].span) {
            reader.report(error.help("The provider's name is the start of the resource type, unless `provider` gives it."));
        }
        implied
    });
    let (connection, provisioners) = match mode {
        Mode::Managed => provisioner::provisioners(&mut reader),
        Mode::Data | Mode::Ephemeral => Default::default(),
    };
    reader.refuse_reserved_blocks(&["locals"]);
    Resource {
        repetition: meta::repetition(&mut reader),
        depends_on: meta::depends_on(&mut reader),
        lifecycle: lifecycle::lifecycle(&mut reader, &addr),
        body: reader.rest(),
        addr,
        provider,
        provider_span,
        connection,
        provisioners,
        check: None,
        type_span: block.labels[0].span,
        span: block.header_span,
    }
}
