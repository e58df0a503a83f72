use planwalk_ui::document::Diagnostic;
use planwalk_ui::progress::log::{LogError, Reader};
use planwalk_ui::progress::{ApplyResult, ChangeOutcome, Event, RunProgress, Timed};
use planwalk_ui::render::live::{JsonLog, Lines, Plain, PlainOptions, TerraformLines, summary};
use planwalk_ui::render::markdown::{Account, Outcome, Place, Report, Task};

use crate::story::{self, at, fold};

/// Plays events in time, with a tick each second.
fn play(events: &[Timed], lines: &mut dyn Lines) -> RunProgress {
    let mut run = story::new_run();
    for second in 0..200 {
        for event in events.iter().filter(|event| event.at == at(second)) {
            lines.event(event, &run).unwrap();
            run.fold(event.clone());
        }
        run.tick(at(second));
        lines.tick(&run).unwrap();
    }
    run
}

fn plain_text(events: &[Timed]) -> String {
    let mut out = Vec::new();
    let options = PlainOptions::default();
    let run = play(events, &mut Plain::new(&mut out, std::io::sink(), options));
    String::from_utf8(out).unwrap() + &summary::text(&run, options)
}

pub(crate) fn json_log(events: &[Timed]) -> String {
    let mut run = story::new_run();
    let mut out = Vec::new();
    let mut log = JsonLog::new(&mut out);
    for event in events {
        log.event(event, &run).unwrap();
        run.fold(event.clone());
    }
    log.applied(&run).unwrap();
    String::from_utf8(out).unwrap()
}

pub(crate) fn watch(log: &str) -> Result<(bool, RunProgress), LogError> {
    let mut reader = Reader::default();
    let mut run = story::new_run();
    for line in log.split_inclusive('\n') {
        reader.line(line, &mut |event| run.fold(event))?;
    }
    Ok((reader.finish(&mut |event| run.fold(event))?, run))
}

fn outcome_of_gateway(run: &RunProgress) -> ChangeOutcome {
    let apply = run.apply.as_ref().unwrap();
    let mut addresses = apply.changes.iter().map(|change| change.address.as_str());
    let change = addresses
        .position(|address| address == story::GATEWAY)
        .unwrap();
    run.finished.as_ref().unwrap().1.outcomes[change]
}

#[test]
fn the_outcomes_are_the_engines_even_where_the_steps_suggest_others() {
    use ChangeOutcome::{Done, InDoubt, Skipped};
    let mut run = fold(&story::applying(), 120);
    let result = ApplyResult {
        outcomes: vec![InDoubt, Done, Done, Done, Skipped, Done],
        ..ApplyResult::default()
    };
    run.fold(Timed {
        at: at(121),
        event: Event::Applied(result.into()),
    });
    assert_eq!(outcome_of_gateway(&run), InDoubt);
    assert_eq!(
        run.finished.unwrap().1.counts(),
        "4 done, 1 in doubt, 1 skipped"
    );
}

#[test]
fn plain_lines_show_progress_and_end_with_the_summary() {
    insta::assert_snapshot!(plain_text(&story::applying()));
}

#[test]
fn the_terraform_layout_tells_of_every_call_and_of_slow_ones_again() {
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let options = PlainOptions::default();
    play(
        &story::applying(),
        &mut TerraformLines::new(&mut out, &mut err, options),
    );
    insta::assert_snapshot!(
        String::from_utf8([out, err].join(&b"--- standard error\n"[..])).unwrap()
    );
}

#[test]
fn a_slow_plan_is_told_of_on_standard_error_alone() {
    let options = PlainOptions::default();
    let [mut out, mut err, mut other_err] = [(); 3].map(|()| Vec::new());
    play(&[], &mut Plain::new(&mut out, &mut err, options));
    play(
        &[],
        &mut TerraformLines::new(&mut out, &mut other_err, options),
    );
    assert_eq!(out, b"");
    assert_eq!(err, other_err);
    assert!(err.starts_with(b"Still planning after 30s"));
}

#[test]
fn the_log_holds_no_sensitive_output() {
    let text = json_log(&story::success());
    assert!(
        text.contains("https://example.test") && text.contains("password"),
        "{text}"
    );
    assert!(!text.contains("hunter2"), "{text}");
}

#[test]
fn the_markdown_summary_keeps_to_its_limit_and_says_what_it_dropped() {
    let run = fold(&story::applying(), 200);
    let account = Account::of(&run).unwrap();
    let long = Diagnostic {
        summary: "Too ``` long".into(),
        detail: "é word, ".repeat(500),
        ..Diagnostic::default()
    };
    let mut report = Report {
        task: Task::Apply,
        place: &Place {
            directory: "envs/a --> b:c".into(),
            workspace: "prod".into(),
        },
        outcome: Outcome::Failed,
        errors: run.diagnostics.iter().collect(),
        earlier_applies: &[],
        rounds: &[],
        account: Some(&account),
        review: None,
    };
    insta::assert_snapshot!(report.render(2000));

    report.errors.insert(0, &long);
    for limit in (0..2000).step_by(7) {
        let text = report.render(limit);
        let fences = text.lines().filter(|line| line.starts_with("```"));
        assert!(
            text.len() <= limit && fences.count() % 2 == 0,
            "{limit}: {text}"
        );
    }
    let text = report.render(2000);
    for part in [
        "é word, …\n(the rest",
        "Cannot create the gateway",
        "HALF REPLACED",
    ] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn there_is_a_time_left_only_with_history() {
    let apply_of = |run: &RunProgress| {
        run.apply
            .as_ref()
            .unwrap()
            .time_left(run.now)
            .map(|left| left.as_secs())
    };
    // 10 s of the destroy, then 1 + 2 for the subnet, 95 for the gateway and 1 for the route.
    assert_eq!(apply_of(&fold(&story::applying(), 40)), Some(109));
    let mut fresh = RunProgress::new(Default::default(), at(0));
    for event in story::applying().into_iter().take(5) {
        fresh.fold(event);
    }
    assert_eq!(apply_of(&fresh), None);
}

#[test]
fn a_log_reads_back_as_the_same_run_however_it_was_saved() {
    let log = json_log(&story::applying());
    for log in [
        log.clone(),
        format!("\u{feff}{}", log.trim_end().replace('\n', "\r\nnoise\r\n")),
    ] {
        let (succeeded, run) = watch(&log).unwrap();
        assert!(!succeeded);
        assert_eq!(outcome_of_gateway(&run), ChangeOutcome::HalfReplaced);
        assert_eq!(
            run.finished.unwrap().1.counts(),
            "4 done, 1 half replaced, 1 blocked"
        );
    }
}

#[test]
fn a_log_that_is_cut_short_leaves_its_calls_in_doubt() {
    let (succeeded, run) = watch(&json_log(&story::applying()[..6])).unwrap();
    assert!(!succeeded);
    assert_eq!(outcome_of_gateway(&run), ChangeOutcome::InDoubt);
}

#[test]
fn other_text_and_later_formats_are_refused() {
    assert!(matches!(watch("Plan: 1 to add\n"), Err(LogError::NotALog)));
    assert!(matches!(
        watch(r#"{"type":"version","ui":"2.0"}"#),
        Err(LogError::Version(_))
    ));
}
