//! A review as plain text.

use rustc_hash::FxHashMap;

use super::blocks::{self, Block, Section};
use super::page::Page;
use super::terraform::phrases;
use super::{Layout, TextOptions, estate, left_out};
use crate::document::Destination;
use crate::effect::Effect;
use crate::parallel::in_parallel;
use crate::review::diff::{self, Detail, Row};
use crate::review::{Counts, EntryId, NoticeKind, Review, Styled, data_mark, still_used_mark};
use crate::role::Role;
use crate::text::plural;

/// More commands than this are listed only with `-verbose`.
pub(super) const MAX_SHIFT_COMMANDS: usize = 24;

/// The whole plan, ending with its notices, its status line and its outputs.
pub fn text(review: &Review, options: TextOptions) -> String {
    if options.layout == Layout::Terraform {
        return super::terraform::plan::text(review, options);
    }
    let mut page = Page::new(options.colour);
    let detail = if options.verbose {
        Detail::Full
    } else {
        Detail::Printed
    };
    let diffing = diff::Options {
        detail,
        reveal: None,
    };
    estate::write_roots(&mut page, review);
    write_banners(&mut page, review);
    write_data_losses(&mut page, review);
    let sections = blocks::sections(review, options.verbose);
    if review.is_estate() {
        write_each_root(&mut page, review, &sections, options.colour, diffing);
    } else {
        for section in &sections {
            write_section(&mut page, review, section, options.colour, diffing);
        }
        write_root_reads(&mut page, review, review.root_reads());
    }
    let drifted = review.quietly_refreshed();
    if drifted > 0 && !options.verbose && !review.is_refresh_only() {
        let objects = plural(drifted, "other object");
        page.say(
            0,
            Role::Dim,
            format!("The refresh found new values in {objects}, with nothing to do about it; -verbose shows them."),
        );
        page.blank();
    }
    super::deferred::write(&mut page, review, diffing);
    left_out::write(&mut page, review.left_out(), options.verbose);
    write_destination(&mut page, review.destination());
    write_notices(&mut page, review);
    write_offers(&mut page, review);
    write_shift_commands(&mut page, review, options.verbose);
    // Those of an estate are with their roots.
    let mut outputs = Vec::new();
    if !review.is_estate() {
        outputs = review.output_diff(None, diffing);
    }
    // Comment bots take the first of `Plan:` and `Changes to Outputs:` for the verdict.
    if !outputs.is_empty() && phrases::status(review).is_some() {
        page.say(0, Role::Strong, status(review));
        page.blank();
    }
    if !outputs.is_empty() {
        page.say(0, Role::Strong, "Changes to Outputs:");
        page.rows(2, &outputs);
        page.blank();
    }
    if review.has_changes() {
        page.say(
            0,
            Role::Dim,
            format!("Digest of the changes: {}", review.digest()),
        );
    }
    if outputs.is_empty() || phrases::status(review).is_none() {
        write_status(&mut page, review);
    }
    write_closing_lines(&mut page, review);
    page.text
}

fn write_section(
    page: &mut Page,
    review: &Review,
    section: &Section,
    colour: bool,
    diffing: diff::Options,
) {
    page.line(
        0,
        &section
            .label
            .clone()
            .and(Role::Text, "  ")
            .then(&section.counts.spaced()),
    );
    for line in section
        .root
        .iter()
        .flat_map(|root| review.root_details(*root, false))
    {
        page.line(2, &line.text);
    }
    page.blank();
    let mut models = FxHashMap::default();
    for model in section.blocks.iter().filter_map(|block| block.like) {
        models
            .entry(model)
            .or_insert_with(|| review.diff(model, diffing));
    }
    page.text.extend(in_parallel(section.blocks.len(), |at| {
        let block = &section.blocks[at];
        let mut page = Page::new(colour);
        write_block(
            &mut page,
            review,
            block,
            block.like.map(|model| &models[&model][..]),
            diffing,
        );
        page.text
    }));
}

/// The changes and the outputs of each root that has any, under its name.
fn write_each_root(
    page: &mut Page,
    review: &Review,
    sections: &[Section],
    colour: bool,
    diffing: diff::Options,
) {
    let roots = review.estate_roots();
    let mut sections_of = vec![Vec::new(); roots.len()];
    for section in sections {
        if let Some(root) = section.estate_root {
            sections_of[root].push(section);
        }
    }
    let mut reads_of = vec![Vec::new(); roots.len()];
    for id in review.root_reads() {
        if let Some(root) = review.estate_root_of(id) {
            reads_of[root].push(id);
        }
    }
    // Comment bots take the first of `Plan:` and `Changes to Outputs:` for the verdict.
    let outputs_heading = match review.counts.planned() {
        0 => "Changes to Outputs:",
        _ => "Outputs that change:",
    };
    for (at, root) in roots.iter().enumerate() {
        let outputs = review.output_diff(Some(at), diffing);
        if sections_of[at].is_empty() && outputs.is_empty() && reads_of[at].is_empty() {
            continue;
        }
        let heading = Styled::new(Role::Strong, format!("══ {}  ", root.name.full));
        page.line(0, &heading.then(&review.root_summary(at, Counts::spaced)));
        write_destination(page, root.destination.as_ref());
        write_root_reads(page, review, reads_of[at].iter().copied());
        page.blank();
        for section in &sections_of[at] {
            write_section(page, review, section, colour, diffing);
        }
        if !outputs.is_empty() {
            page.say(0, Role::Strong, outputs_heading);
            page.rows(2, &outputs);
            page.blank();
        }
    }
}

fn write_root_reads(page: &mut Page, review: &Review, reads: impl Iterator<Item = EntryId>) {
    if let Some(line) = review.root_reads_line(reads) {
        page.say(0, Role::Dim, line);
    }
}

/// What is left in the scrollback once the screen has closed.
pub fn summary(review: &Review, colour: bool) -> String {
    const MAX_CAUSES: usize = 8;
    let mut page = Page::new(colour);
    if review.counts.destroyed() > 0 {
        write_banners(&mut page, review);
        write_destroy_headers(&mut page, review, review.planned());
        page.blank();
    }
    estate::write_roots(&mut page, review);
    let mut sections = Vec::new();
    if !review.is_estate() {
        sections = blocks::sections(review, false);
    }
    for section in sections.iter().take(MAX_CAUSES) {
        page.line(
            0,
            &section
                .label
                .clone()
                .and(Role::Text, "  ")
                .then(&section.counts.worded()),
        );
    }
    if sections.len() > MAX_CAUSES {
        page.say(
            0,
            Role::Dim,
            format!("and {}", plural(sections.len() - MAX_CAUSES, "other cause")),
        );
    }
    super::deferred::write_briefly(&mut page, review);
    left_out::write(&mut page, review.left_out(), false);
    write_destination(&mut page, review.destination());
    write_notices(&mut page, review);
    write_offers(&mut page, review);
    write_shift_commands(&mut page, review, false);
    write_status(&mut page, review);
    write_closing_lines(&mut page, review);
    page.text
}

/// The plan in one line: Terraform's own where it has one that is true.
pub fn status(review: &Review) -> String {
    if let Some(line) = phrases::estate_without_changes(review) {
        return line;
    }
    let is_empty = !review.has_changes() && review.deferred().is_empty();
    if review.is_partial() && is_empty && review.rounds_before() == 0 {
        return "No changes. The plan is partial, and what it leaves out may still need some."
            .to_owned();
    }
    if let Some(line) = phrases::status(review) {
        return line;
    }
    if review.is_errored() {
        return "Planning failed.".to_owned();
    }
    if review.is_refresh_only() {
        let drifted = plural(review.counts.of(Effect::Drift), "object");
        return format!(
            "Refresh only: new values were found in {drifted}. Applying updates the state and nothing else."
        );
    }
    "Only outputs change. Applying updates the state and nothing else.".to_owned()
}

fn write_status(page: &mut Page, review: &Review) {
    if let Some(line) = review.incomplete_line().filter(|_| review.has_changes()) {
        page.say(0, Role::Warning, line);
    }
    page.say(0, Role::Strong, status(review));
}

/// Programs cut the plan at these lines, and guards search the legend for `- destroy`.
fn write_banners(page: &mut Page, review: &Review) {
    if review.is_refresh_only() && review.counts.of(Effect::Drift) > 0 {
        page.say(0, Role::Strong, phrases::DRIFT_NOTE);
        page.blank();
    }
    let legend = phrases::legend(review);
    for line in &legend {
        page.line(0, line);
    }
    if !legend.is_empty() {
        page.blank();
    }
    if review.counts.planned() > 0 {
        page.say(0, Role::Text, phrases::ACTIONS_BANNER);
        page.blank();
    }
}

/// Guards search for these lines, so no fold may stand in for one.
fn write_destroy_headers(page: &mut Page, review: &Review, ids: impl Iterator<Item = EntryId>) {
    for id in ids {
        if review.entries[id].effect.destroys() {
            page.line(0, &phrases::header(review, id)[0]);
        }
    }
}

/// Guards count `will be destroyed`, so neither this nor the notice uses those words.
fn write_data_losses(page: &mut Page, review: &Review) {
    let losses = review.data_losses();
    if losses.is_empty() {
        return;
    }
    page.say(0, Role::Danger, "The plan destroys objects that hold data:");
    for id in losses {
        let name = review.known_as(id);
        let name = name.map_or(String::new(), |name| format!(" ({name})"));
        page.line(2, &title(review, id).and(Role::Dim, name));
    }
    page.blank();
}

fn write_destination(page: &mut Page, destination: Option<&Destination>) {
    let Some(destination) = destination else {
        return;
    };
    let mut parts = vec![
        format!("Workspace {}", destination.workspace),
        destination.state(),
        destination.files().join(", "),
        destination.brief_providers().join(", "),
    ];
    parts.retain(|part| !part.is_empty());
    page.say(0, Role::Dim, parts.join(" · "));
}

fn write_notices(page: &mut Page, review: &Review) {
    for notice in &review.notices {
        match notice.kind {
            NoticeKind::UsedUntilLater => page.say(0, Role::Text, &notice.text),
            _ => page.say(0, Role::Warning, format!("! {}", notice.text)),
        }
    }
    if !review.notices.is_empty() {
        page.blank();
    }
}

fn write_offers(page: &mut Page, review: &Review) {
    for offer in review.offers() {
        let lead = Styled::new(Role::Strong, "A fix is on offer. ");
        page.line(0, &lead.and(Role::Text, format!("{}:", offer.summary)));
        page.say(2, Role::Text, &offer.command);
        page.blank();
    }
}

/// Half of the moves would leave the state worse off, so they are listed all or not at all.
fn write_shift_commands(page: &mut Page, review: &Review, verbose: bool) {
    let commands = review.shift_commands();
    if commands.len() > MAX_SHIFT_COMMANDS && !verbose {
        let count = commands.len();
        let text = format!("The index shift takes {count} moves; -no-tui -verbose lists them.");
        page.say(0, Role::Text, text);
        page.blank();
    } else if !commands.is_empty() {
        page.say(0, Role::Text, shift_advice(review));
        for command in commands {
            page.say(2, Role::Text, command);
        }
        page.blank();
    }
}

/// What leads up to the `state mv` commands.
pub(super) fn shift_advice(review: &Review) -> &'static str {
    if review.offers().iter().any(|it| it.kind == "state-moves") {
        return "To avoid the index shift, do not apply this plan. Take the fix on offer, or else run all of these in order in its directory, and plan again:";
    }
    "To avoid the index shift, do not apply this plan. Run all of these in order in its directory, and plan again:"
}

fn write_closing_lines(page: &mut Page, review: &Review) {
    for line in review.closing_lines() {
        page.say(0, Role::Warning, line);
    }
}

pub(super) fn title(review: &Review, id: EntryId) -> Styled {
    Styled::new(review.entries[id].effect.role(), review.symbol(id))
        .and(Role::Text, " ")
        .and(Role::Strong, review.name(id))
}

fn write_block(
    page: &mut Page,
    review: &Review,
    block: &Block,
    model: Option<&[Row]>,
    options: diff::Options,
) {
    let id = block.first();
    let entry = &review.entries[id];
    let heading = match block.members.len() {
        1 => title(review, id),
        _ => Styled::new(entry.effect.role(), review.symbol(id))
            .and(Role::Strong, format!(" {}", review.counted(&block.members))),
    };
    let mut heading = heading
        .and(Role::Text, "  ")
        .then(&block.description(review));
    let is_gone = matches!(entry.effect, Effect::Destroy | Effect::Forget);
    if is_gone
        && block.members.len() == 1
        && let Some(name) = review.known_as(id)
    {
        heading.push(Role::Dim, format!(" ({name})"));
    }
    if entry.loses_data {
        heading = heading.and(Role::Text, "  ").then(&data_mark());
    }
    if (block.members.iter()).any(|id| review.entries[*id].still_used.is_some()) {
        heading = heading.and(Role::Text, "  ").then(&still_used_mark());
    }
    if let Some(like) = block.like {
        heading.push(
            Role::Dim,
            format!(", like {} except:", review.address(like)),
        );
    }
    write_destroy_headers(page, review, block.members.iter().copied());
    page.line(2, &heading);
    if block.members.len() > 1 && !entry.effect.destroys() {
        for name in blocks::names(review, &block.members) {
            page.say(6, Role::Text, name);
        }
    }
    for line in blocks::distinctions(review, &block.members) {
        page.say(6, Role::Strong, line);
    }
    if (entry.cause.follows.is_some() || !entry.cause.others.is_empty())
        && let Some(because) = block.because(review)
    {
        page.line(6, &because);
    }
    let is_unchanged = matches!(entry.effect, Effect::Move);
    if options.detail == Detail::Full || !(is_gone || is_unchanged) {
        let rows = review.diff(id, options);
        let model = model.unwrap_or_default();
        page.rows(6, rows.iter().filter(|row| !model.contains(row)));
        let lacking = model.iter().filter(|row| row.fold.is_none());
        for row in lacking.filter(|row| rows.iter().all(|own| own.attribute != row.attribute)) {
            page.say(8, Role::Dim, format!("(no {})", row.attribute));
        }
    }
    page.blank();
}
