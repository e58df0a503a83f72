//! `history`

use std::path::PathBuf;

use planwalk_lang::diag::{Diagnostic, Diagnostics};
use planwalk_ui::app::HistoryScreen;
use planwalk_ui::render::live::PlainOptions;
use planwalk_ui::render::{self, TextOptions};

use crate::cli::flags::ScreenFlags;
use crate::cli::history::{History, Lack};
use crate::cli::project::Project;
use crate::cli::project_file::ProjectFile;
use crate::cli::term::{CommandResult, Exit, Terminal, print, print_json, println, show_screen};
use crate::report;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Show this apply's review and result; the start of an ID is enough
    #[arg(value_name = "ID")]
    id: Option<String>,
    /// Print the list as one JSON document
    #[arg(long, conflicts_with = "id")]
    json: bool,
    /// Print every change on its own, with all of its attributes
    #[arg(long)]
    verbose: bool,
    /// List the applies of this state file
    #[arg(long, value_name = "PATH")]
    state: Option<PathBuf>,
    #[command(flatten)]
    screen: ScreenFlags,
}

pub(crate) fn run(arguments: Arguments, terminal: &Terminal, project: &Project) -> CommandResult {
    let workspace = project.workspace()?;
    let mut warnings = Vec::new();
    // What was made here is still worth seeing when the backend is out of reach.
    let session = project.read_state(arguments.state);
    if let Err(errors) = &session {
        warnings.push(without_state(errors));
    }
    let history = History::read(terminal, project, session.as_ref().ok())?;
    for problem in &history.unreadable {
        warnings
            .push(Diagnostic::warning("An apply in the history cannot be read").detail(problem));
    }
    terminal.report(&warnings);
    if let Err(errors) = session
        && history.applies.is_empty()
    {
        return Err(errors.into());
    }
    if arguments.json {
        print_json(&serde_json::json!({
            "format_version": "1.0",
            "workspace": workspace,
            "applies": history.applies,
            "warnings": Vec::from_iter(warnings.iter().map(|it| &it.detail)),
        }));
        return Ok(Exit::Success);
    }
    let chosen = arguments.id.map(|id| find(&history, &id)).transpose()?;
    if history.applies.is_empty() {
        println(nothing_recorded(project, &workspace));
        return Ok(Exit::Success);
    }
    if let Some(settings) = terminal.screen_settings(&arguments.screen)? {
        let problems = warnings.into_iter().map(|it| it.detail).collect();
        let mut screen = HistoryScreen::new(&history.applies, problems, &history);
        // Of an apply that cannot be opened, the text has all that there is.
        if chosen.is_none_or(|place| screen.open(place).is_ok()) {
            let title = format!("{} · {workspace}", project.name());
            show_screen(&mut screen, &settings, &title)?;
            return Ok(Exit::Success);
        }
    }
    let Some(place) = chosen else {
        let colour = terminal.stdout_colour();
        print(render::history::list(&history.applies, colour));
        return Ok(Exit::Success);
    };
    print_apply(terminal, &history, place, arguments.verbose)
}

fn without_state(errors: &Diagnostics) -> Diagnostic {
    let cause = errors.iter().find(|it| it.is_error());
    let cause = cause.map_or(String::new(), |it| {
        format!(" {}. {}", it.summary, it.detail)
    });
    Diagnostic::warning("The state cannot be read").detail(format!(
        "Without the state, applies that were made elsewhere are not listed.{cause}"
    ))
}

fn nothing_recorded(project: &Project, workspace: &str) -> String {
    let mut text = format!("No apply of workspace {workspace:?} is on record.");
    if ProjectFile::load(project.environment.dir()).is_ok_and(|file| !file.keeps_record) {
        text += " The project file turns the record off.";
    }
    text
}

/// A saved plan whose apply changed nothing can be applied again. Its id then means the newest.
fn find(history: &History, id: &str) -> Result<usize, Diagnostic> {
    let applies = history.applies.iter().enumerate();
    let mut matches = applies.filter(|(_, apply)| apply.id.starts_with(id) && !id.is_empty());
    let help = "`planwalk history` lists the applies with their IDs.";
    let Some((place, first)) = matches.next() else {
        let detail = format!("No apply that can be listed has an ID that starts with {id:?}.");
        return Err(Diagnostic::error("No such apply").detail(detail).help(help));
    };
    if let Some((_, other)) = matches.find(|(_, other)| other.id != first.id) {
        let detail = format!("Both {} and {} start with {id:?}.", first.id, other.id);
        return Err(Diagnostic::error("Ambiguous ID").detail(detail).help(help));
    }
    Ok(place)
}

fn print_apply(
    terminal: &Terminal,
    history: &History,
    place: usize,
    verbose: bool,
) -> CommandResult {
    let apply = &history.applies[place];
    let (layout, colour) = (terminal.layout(), terminal.stdout_colour());
    let mut gaps = Vec::new();
    let mut errors = Diagnostics::new();
    let mut note = |lack| match lack {
        Lack::NotKept(why) => gaps.push(why.to_owned()),
        Lack::Unreadable(why) => errors.push(Diagnostic::error("Damaged history").detail(why)),
    };
    print(render::history::opening(apply, colour));
    match history.review_of(place) {
        Ok(review) => {
            let options = TextOptions {
                layout,
                verbose,
                colour,
            };
            print(render::plan::text(&review, options));
        }
        Err(lack) => note(lack),
    }
    match history.result_of(place) {
        Ok(run) => {
            let options = PlainOptions {
                layout,
                verbose,
                colour,
                ..PlainOptions::default()
            };
            print(render::history::result(&run, options));
            if let Some((result, _)) = run.finished.filter(|(result, _)| result.succeeded) {
                print(report::outputs::after_apply(&result.outputs, false));
            }
        }
        Err(lack) => note(lack),
    }
    gaps.dedup();
    print(render::history::closing(apply, &gaps, colour));
    Ok(errors.into_result(Exit::Success)?)
}
