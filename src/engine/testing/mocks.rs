//! `mock_provider` and `override_*` blocks, as they are written.

use std::collections::BTreeMap;
use std::path::Path;

use planwalk_lang::addr::{LocalProviderConfig, Mode, Name, Target};
use planwalk_lang::config::decode::provider;
use planwalk_lang::config::decode::reader::{Reader, duplicate, static_traversal};
use planwalk_lang::config::files::{self, Endings};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Reported, Span};
use planwalk_lang::syntax::{Block, Expr, address};
use planwalk_lang::system::Environment;

const MOCK_FILES: Endings = [
    (".tfmock.hcl", ".tofumock.hcl"),
    (".tfmock.json", ".tofumock.json"),
];

pub(crate) struct Mock {
    /// The values of its `mock_resource` and `mock_data` blocks.
    pub defaults: BTreeMap<(Mode, Name), GivenValues>,
    pub overrides: Vec<Override>,
    pub during_plan: bool,
    pub span: Span,
}

/// An object of values for computed attributes, or for a module's outputs.
pub(crate) struct GivenValues {
    pub values: Option<Expr>,
    /// `override_during = plan`: the values are known before the apply.
    pub during_plan: bool,
    pub span: Span,
}

pub(crate) struct Override {
    pub target: Target,
    pub target_span: Span,
    pub given: GivenValues,
}

pub(crate) fn mock_provider(
    environment: &Environment,
    block: &Block,
    diagnostics: &mut Diagnostics,
) -> Result<(LocalProviderConfig, Mock), Reported> {
    let mut reader = Reader::new(block, diagnostics);
    let addr = provider::address(block, &mut reader)?;
    let source = reader.string("source");
    let mut mock = Mock {
        defaults: BTreeMap::new(),
        overrides: Vec::new(),
        during_plan: during_plan(&mut reader).unwrap_or(false),
        span: block.header_span,
    };
    mock.read(reader);
    if let Some(dir) = source {
        mock.read_dir(environment, Path::new(&dir), diagnostics);
    }
    Ok((addr, mock))
}

impl Mock {
    /// What was read earlier wins, so the block's own entries beat those of its `source`.
    fn read(&mut self, mut reader: Reader<'_>) {
        for (name, mode) in [("mock_resource", Mode::Managed), ("mock_data", Mode::Data)] {
            let mut seen = BTreeMap::new();
            for block in reader.blocks(name, &["TYPE"]) {
                let type_name = block.labels[0].text.clone();
                if let Some(first) = seen.insert(type_name.clone(), block.header_span) {
                    reader.report(duplicate(
                        &format!("{name} for `{type_name}`"),
                        block.header_span,
                        first,
                    ));
                }
                let given = given(
                    Reader::new(&block, reader.diagnostics),
                    &block,
                    "defaults",
                    self.during_plan,
                );
                self.defaults.entry((mode, type_name)).or_insert(given);
            }
        }
        self.overrides
            .extend(overrides(&mut reader, self.during_plan));
        reader.finish();
    }

    fn read_dir(&mut self, environment: &Environment, dir: &Path, diagnostics: &mut Diagnostics) {
        let contents = files::read(environment, dir, &MOCK_FILES, diagnostics).map_err(|error| {
            Diagnostic::error("Cannot read a directory of mocks")
                .detail(format!("{}: {error}", dir.display()))
                .at(self.span)
        });
        for (name, bytes) in diagnostics.record(contents).unwrap_or_default() {
            if let Ok(body) = diagnostics.record(files::parse_file(
                &files::shown_path(dir, &name).to_string_lossy(),
                &bytes,
            )) {
                self.read(Reader::of_file(&body, diagnostics));
            }
        }
    }
}

fn during_plan(reader: &mut Reader<'_>) -> Option<bool> {
    reader.keyword("override_during", &[("plan", true), ("apply", false)])
}

fn given(
    mut reader: Reader<'_>,
    block: &Block,
    argument: &'static str,
    inherited_during_plan: bool,
) -> GivenValues {
    let given = GivenValues {
        values: reader.expr(argument),
        during_plan: during_plan(&mut reader).unwrap_or(inherited_during_plan),
        span: block.header_span,
    };
    reader.finish();
    given
}

pub(crate) fn target(expr: &Expr) -> Result<Target, Diagnostic> {
    address::target(&static_traversal(expr)?)
}

pub(crate) fn overrides(reader: &mut Reader<'_>, during_plan: bool) -> Vec<Override> {
    let kinds = [
        ("override_resource", Some(Mode::Managed)),
        ("override_data", Some(Mode::Data)),
        ("override_module", None),
    ];
    let mut all: Vec<Override> = Vec::new();
    for (name, mode) in kinds {
        for block in reader.blocks(name, &[]) {
            let Ok(item) = one_override(&block, mode, during_plan, reader.diagnostics) else {
                continue;
            };
            match all.iter().find(|earlier| earlier.target == item.target) {
                Some(earlier) => reader.report(duplicate(
                    &format!("override of {}", item.target),
                    item.target_span,
                    earlier.target_span,
                )),
                None => all.push(item),
            }
        }
    }
    all
}

/// `mode` is `None` for a module.
fn one_override(
    block: &Block,
    mode: Option<Mode>,
    during_plan: bool,
    diagnostics: &mut Diagnostics,
) -> Result<Override, Reported> {
    let mut reader = Reader::new(block, diagnostics);
    let expr = reader.required("target")?;
    let given = given(
        reader,
        block,
        if mode.is_some() { "values" } else { "outputs" },
        during_plan,
    );
    let target = diagnostics.record(target(&expr))?;
    if target.resource().map(|resource| resource.local.mode) != mode {
        let detail = format!(
            "The target of {} must be a {}.",
            block.name,
            mode.map_or("module", Mode::noun)
        );
        return Err(diagnostics.report(
            Diagnostic::error("Invalid override target")
                .detail(detail)
                .at(expr.span),
        ));
    }
    Ok(Override {
        target,
        target_span: expr.span,
        given,
    })
}
