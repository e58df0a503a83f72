//! What a test file declares.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::mocks::{self, Mock, Override};
use crate::plan;
use planwalk_lang::addr::{LocalProviderConfig, Mode, Name, Reference, Target};
use planwalk_lang::config::decode::reader::{
    Reader, duplicate, identifier, only_attributes, static_traversal,
};
use planwalk_lang::config::{CheckRule, Config, PassedProvider, ProviderBlock, Variable, decode};
use planwalk_lang::diag::{Diagnostic, Diagnostics, Span};
use planwalk_lang::eval::Ref;
use planwalk_lang::syntax::{Block, Body, Expr, address};
use planwalk_lang::system::Environment;

pub struct TestFile {
    /// Relative to the working directory.
    pub path: String,
    pub runs: Vec<TestRun>,
    /// `variable` blocks, which give types and defaults to values from outside.
    pub(super) declared: BTreeMap<Name, Variable>,
    pub(super) variables: BTreeMap<Name, Expr>,
    pub(super) providers: BTreeMap<LocalProviderConfig, TestProvider>,
    pub(super) overrides: Vec<Override>,
}

pub(super) enum TestProvider {
    Real(ProviderBlock),
    Mock(Mock),
}

impl TestProvider {
    pub(super) fn span(&self) -> Span {
        match self {
            Self::Real(block) => block.span,
            Self::Mock(mock) => mock.span,
        }
    }
}

pub struct TestRun {
    pub name: Name,
    pub(super) applies: bool,
    pub(super) options: RunPlanOptions,
    pub(super) variables: BTreeMap<Name, Expr>,
    /// The `source` and `version` of a module to run in place of the root.
    pub(super) module: Option<(Expr, Option<Expr>)>,
    /// That module, once it is loaded.
    pub(super) config: Option<Arc<Config>>,
    pub(super) state_key: Option<String>,
    /// If this is absent, every provider of the file is passed under its own name.
    pub(super) providers: Option<Vec<PassedProvider>>,
    pub(super) asserts: Vec<CheckRule>,
    pub(super) expected_failures: Vec<Ref>,
    pub(super) overrides: Vec<Override>,
    pub(super) span: Span,
}

#[derive(Default)]
pub(super) struct RunPlanOptions {
    pub mode: plan::Mode,
    pub skip_refresh: bool,
    pub replace: Vec<planwalk_lang::addr::ResourceInstance>,
    pub targets: Vec<Target>,
}

impl TestFile {
    pub(super) fn decode(
        environment: &Environment,
        path: String,
        body: &Body,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut reader = Reader::of_file(body, diagnostics);
        if let Some(block) = reader.block("test", &[]) {
            let mut settings = Reader::new(&block, reader.diagnostics);
            settings.bool("parallel");
            settings.refuse_feature("skip_cleanup", "leaving a test's objects behind");
            settings.finish();
        }
        let mut declared = BTreeMap::new();
        for block in reader.blocks("variable", &["NAME"]) {
            let variable = decode::variable(&block, reader.diagnostics);
            decode::insert(
                &mut declared,
                variable.name.clone(),
                variable,
                "variable",
                |item| item.span,
                reader.diagnostics,
            );
        }
        let blocks = reader.blocks("run", &["NAME"]);
        let file = Self {
            path,
            runs: blocks
                .iter()
                .map(|block| TestRun::decode(block, reader.diagnostics))
                .collect(),
            declared,
            variables: variables(&mut reader),
            providers: providers(environment, &mut reader),
            overrides: mocks::overrides(&mut reader, false),
        };
        reader.finish();
        file.check_runs(diagnostics);
        file
    }

    fn check_runs(&self, diagnostics: &mut Diagnostics) {
        let mut seen = BTreeMap::new();
        for run in &self.runs {
            if let Some(first) = seen.insert(&run.name, run.span) {
                diagnostics.push(duplicate(&format!("run `{}`", run.name), run.span, first));
            }
            for passed in run
                .providers
                .iter()
                .flatten()
                .filter(|passed| !self.providers.contains_key(&passed.in_parent))
            {
                let detail = format!(
                    "This file has no provider or mock_provider block for {}.",
                    passed.in_parent
                );
                diagnostics.push(
                    Diagnostic::error("Missing provider in a test file")
                        .detail(detail)
                        .at(passed.parent_span),
                );
            }
        }
    }
}

fn variables(reader: &mut Reader<'_>) -> BTreeMap<Name, Expr> {
    let Some(block) = reader.block("variables", &[]) else {
        return BTreeMap::new();
    };
    let attributes = only_attributes(&block.body, reader.diagnostics);
    attributes
        .iter()
        .map(|attribute| (attribute.name.clone(), attribute.value.clone()))
        .collect()
}

fn providers(
    environment: &Environment,
    reader: &mut Reader<'_>,
) -> BTreeMap<LocalProviderConfig, TestProvider> {
    let mut declared = Vec::new();
    for block in reader.blocks("provider", &["NAME"]) {
        let real = decode::provider::provider(&block, reader.diagnostics);
        declared.extend(real.map(|real| (real.addr.clone(), TestProvider::Real(real))));
    }
    for block in reader.blocks("mock_provider", &["NAME"]) {
        declared.extend(
            mocks::mock_provider(environment, &block, reader.diagnostics)
                .map(|(addr, mock)| (addr, TestProvider::Mock(mock))),
        );
    }
    let mut providers = BTreeMap::new();
    for (addr, provider) in declared {
        decode::insert(
            &mut providers,
            addr,
            provider,
            "provider configuration",
            TestProvider::span,
            reader.diagnostics,
        );
    }
    providers
}

impl TestRun {
    fn decode(block: &Block, diagnostics: &mut Diagnostics) -> Self {
        let name = identifier(&block.labels[0], "run name", diagnostics);
        let mut reader = Reader::new(block, diagnostics);
        // `parallel` only allows runs to overlap, so it is accepted and they run in order.
        reader.bool("parallel");
        reader.refuse_feature("skip_cleanup", "leaving a test's objects behind");
        reader.refuse_feature("backend", "backends in tests");
        let module = reader.block("module", &[]).and_then(|block| {
            let mut module = Reader::new(&block, reader.diagnostics);
            let source = module.required("source");
            let version = module.expr("version");
            module.finish();
            Some((source.ok()?, version))
        });
        let options = reader
            .block("plan_options", &[])
            .map(|block| plan_options(&block, reader.diagnostics));
        let expected = reader.list("expect_failures");
        let run = Self {
            name,
            applies: reader
                .keyword("command", &[("apply", true), ("plan", false)])
                .unwrap_or(true),
            options: options.unwrap_or_default(),
            variables: variables(&mut reader),
            module,
            config: None,
            state_key: reader.string("state_key"),
            providers: decode::passed_providers(&mut reader),
            asserts: decode::rules(&mut reader, "assert"),
            expected_failures: expected
                .iter()
                .filter_map(|expr| reader.diagnostics.record(checkable(expr)).ok())
                .collect(),
            overrides: mocks::overrides(&mut reader, false),
            span: block.header_span,
        };
        reader.finish();
        run
    }
}

fn plan_options(block: &Block, diagnostics: &mut Diagnostics) -> RunPlanOptions {
    let mut reader = Reader::new(block, diagnostics);
    let replace = reader.list("replace");
    let targets = reader.list("target");
    let mode = reader.keyword(
        "mode",
        &[
            ("normal", plan::Mode::Normal),
            ("refresh-only", plan::Mode::RefreshOnly),
        ],
    );
    let skip_refresh = reader.bool("refresh") == Some(false);
    reader.finish();
    if skip_refresh && mode == Some(plan::Mode::RefreshOnly) {
        diagnostics.push(
            Diagnostic::error("A refresh-only plan cannot have `refresh = false`")
                .at(block.header_span),
        );
    }
    let replaced = |expr: &Expr| {
        let instance = address::resource_instance(&static_traversal(expr)?)?;
        match instance.mode() {
            Mode::Managed => Ok(instance),
            _ => Err(Diagnostic::error("Only a managed resource can be replaced").at(expr.span)),
        }
    };
    RunPlanOptions {
        mode: mode.unwrap_or_default(),
        skip_refresh,
        replace: replace
            .iter()
            .filter_map(|expr| diagnostics.record(replaced(expr)).ok())
            .collect(),
        targets: targets
            .iter()
            .filter_map(|expr| diagnostics.record(mocks::target(expr)).ok())
            .collect(),
    }
}

fn checkable(expr: &Expr) -> Result<Ref, Diagnostic> {
    let reference = Ref::parse_in_test(&static_traversal(expr)?)?;
    if matches!(
        reference.subject,
        Reference::Variable(_)
            | Reference::Output(_)
            | Reference::Check(_)
            | Reference::Resource(_)
    ) {
        return Ok(reference);
    }
    Err(Diagnostic::error("Invalid expect_failures reference")
        .detail(
            "Only variables, outputs, resources, data sources and checks have conditions that can \
             fail.",
        )
        .at(expr.span))
}
