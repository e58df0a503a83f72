//! `graph`

mod drawing;
mod roots;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueEnum;

use planwalk_engine::{self as engine, Operation, OutlineKind, OutlineNode};
use planwalk_lang::config::{self, Config};
use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_lang::state::State;

use self::drawing::{Drawing, Node};
use self::roots::RootGraph;
use crate::cli::flags::{EstateFlags, VariableFlags};
use crate::cli::project::Project;
use crate::cli::shared::loading;
use crate::cli::term::{CommandResult, Exit, Terminal, print, print_json};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The language of the drawing
    #[arg(long, value_enum, default_value_t = Format::Dot)]
    format: Format,
    /// What to draw [default: apply with -plan, otherwise resources]
    #[arg(long = "type", value_enum, value_name = "TYPE")]
    kind: Option<Kind>,
    /// Draw this saved plan in place of the directory's configuration
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// A cycle is always reported, as an error that gives the reason for each edge
    #[arg(long = "draw-cycles", hide = true)]
    _draw_cycles: bool,
    /// Has no effect, in Terraform either
    #[arg(long = "module-depth", hide = true)]
    _module_depth: Option<i32>,
    #[command(flatten)]
    variables: VariableFlags,
    #[command(flatten)]
    estate: EstateFlags,
    /// With -all, print the roots in stages, each with those that it needs
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Dot,
    Mermaid,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    Resources,
    #[value(alias = "plan-destroy", alias = "plan-refresh-only")]
    Plan,
    Apply,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let drawing = match (&arguments.plan, arguments.kind) {
        (None, None) if arguments.estate.is_given() => {
            let graph = terminal.reporting(|diagnostics| {
                RootGraph::load(
                    project,
                    &arguments.estate,
                    &arguments.variables,
                    diagnostics,
                )
            })?;
            if arguments.json {
                print_json(&graph.document());
                return Ok(Exit::Success);
            }
            graph.drawing()
        }
        _ if arguments.estate.is_given() => {
            return Err(Diagnostic::error("-all takes neither -plan nor -type")
                .detail("It draws the roots and their links, and not what is inside them.")
                .into());
        }
        _ if arguments.json => {
            return Err(Diagnostic::error("-json needs -all")
                .detail("Only the order of an estate's roots is printed as JSON.")
                .into());
        }
        (Some(path), kind) => of_saved_plan(project, path, kind.unwrap_or(Kind::Apply))?,
        (None, Some(Kind::Apply)) => {
            let help = "Save one with `planwalk plan -out=FILE`, and name it with -plan=FILE.";
            return Err(Diagnostic::error("The steps of an apply come from a plan")
                .help(help)
                .into());
        }
        (None, kind) => {
            let config = terminal.reporting(|diagnostics| {
                loading::config_only(terminal, project, &arguments.variables, diagnostics)
            })?;
            declarations(&config, &State::default(), kind.unwrap_or(Kind::Resources))?
        }
    };
    print(match arguments.format {
        Format::Dot => drawing.dot(),
        Format::Mermaid => drawing.mermaid(),
    });
    Ok(Exit::Success)
}

fn of_saved_plan(project: &Project, path: &Path, kind: Kind) -> Result<Drawing, Diagnostics> {
    let plan = project.load_plan(path)?;
    if kind != Kind::Apply {
        let config = Arc::new(config::load_snapshot(&plan.sources)?);
        return declarations(&config, &plan.prior_state, kind);
    }
    let node = |(change, operation): (usize, Operation)| {
        let address = &plan.changes[change].address;
        Node {
            name: format!("{address} ({})", format!("{operation:?}").to_lowercase()),
            module: address.instance.module().to_string(),
        }
    };
    Ok(Drawing::new(
        plan.operations().map(|step| step.map(node)).collect(),
        &plan.steps.edges,
    ))
}

fn declarations(config: &Arc<Config>, state: &State, kind: Kind) -> Result<Drawing, Diagnostics> {
    let outline = engine::outline(config, state)?;
    let node = |node: &OutlineNode| {
        let is_drawn = match kind {
            Kind::Resources => node.kind == OutlineKind::Resource,
            _ => node.kind != OutlineKind::Gate,
        };
        if !is_drawn {
            return None;
        }
        Some(Node {
            name: node.address.clone(),
            module: node.module.to_string(),
        })
    };
    Ok(Drawing::new(
        outline.nodes.iter().map(node).collect(),
        &outline.edges,
    ))
}
