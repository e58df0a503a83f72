//! A fix's preview, laid out for its dialog.

use ratatui::text::Line;

use super::themed;
use crate::app::{Theme, layout};
use crate::review::{FixPreview, SourceDiff, SourceLine, Styled};
use crate::role::Role;

/// The notes come first, since a long diff would bury them.
pub(super) fn preview(preview: &FixPreview, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let hanging = |lead: Styled, text: Styled| {
        themed::paragraph(&lead, &text, &Styled::default(), width, theme)
    };
    let heading = |text: &str| themed::prose(&Styled::new(Role::Strong, text), width, theme);
    let listed = |title: &str, items: &[String]| {
        let mut lines = Vec::new();
        for item in items {
            lines.extend(hanging(Styled::plain("  "), Styled::plain(item)));
        }
        [heading(title), lines].concat()
    };
    let mut notes = preview.notes.clone();
    notes.extend(preview.twins_warning());
    let note = |text| hanging(Styled::new(Role::Warning, "! "), Styled::plain(text));
    let mut sections = vec![notes.iter().flat_map(note).collect()];
    sections.extend(preview.files.iter().map(|file| source(file, width, theme)));
    if !preview.state_edits.is_empty() {
        sections.push(listed("In the state, after a backup", &preview.state_edits));
    }
    if !preview.replace.is_empty() {
        sections.push(listed("-replace, for this run only", &preview.replace));
    }
    if !preview.adopted.is_empty() {
        let rows = themed::lines(&preview.adopted, width, theme);
        sections.push([heading("The real object, against its block"), rows].concat());
    }
    if let Some(outcome) = preview.outcome.as_ref().filter(|it| !it.objects.is_empty()) {
        let mut lines = heading("In the plan");
        for object in &outcome.objects {
            lines.extend(layout::wrap(themed::line(object, theme), width));
        }
        sections.push(lines);
    }
    sections.retain(|lines| !lines.is_empty());
    sections.join(&Line::default())
}

fn source(file: &SourceDiff, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let remark = if file.is_new { "  new file" } else { "" };
    let name = Styled::new(Role::Strong, &file.path).and(Role::Dim, remark);
    let mut lines = themed::prose(&name, width, theme);
    for line in &file.lines {
        let (role, mark, text) = match line {
            SourceLine::Header(_) if file.is_new => continue,
            SourceLine::Header(text) => (Role::Dim, "", text),
            SourceLine::Removed(text) => (Role::Destroy, "- ", text),
            SourceLine::Added(text) => (Role::Create, "+ ", text),
        };
        let text = text.trim_end_matches(['\r', '\n']).replace('\t', "  ");
        let (mark, text) = (Styled::new(role, mark), Styled::new(role, text));
        lines.extend(themed::paragraph(
            &mark,
            &text,
            &Styled::default(),
            width,
            theme,
        ));
    }
    lines
}

/// What the plan becomes.
pub(super) fn outcome(preview: &FixPreview, width: usize, theme: &Theme) -> Vec<Line<'static>> {
    let prose = |text: &Styled| themed::prose(text, width, theme);
    let Some(outcome) = &preview.outcome else {
        return prose(&Styled::plain(
            "No edit was found. The plan stays as it is.",
        ));
    };
    let sentences = (outcome.warning.iter()).chain([&outcome.sentence, &outcome.total]);
    sentences.flat_map(prose).collect()
}
