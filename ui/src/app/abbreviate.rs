//! Shortening a row's text without cutting what tells it from the rows near it.

use std::ops::Range;

use crate::address;
use crate::review::Styled;
use crate::role::Role;
use crate::text::{head, tail, width};

/// A row is compared with this many on each side, so the cost does not grow with the list.
pub(crate) const NEAR: usize = 24;

/// A longer word, such as a hash, can be cut in parts of half this length.
const LONGEST_WORD: usize = 16;

const SEPARATORS: [char; 7] = ['_', '-', '.', '/', ':', ' ', ','];

/// The items near one of a list, and that one itself.
pub(crate) fn near<T>(items: &[T], at: usize) -> &[T] {
    &items[at.saturating_sub(NEAR)..items.len().min(at + NEAR + 1)]
}

/// A part of an address. Modules are numbered from the outermost.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// `[network] `
    Root,
    Module(usize),
    ModuleKey(usize),
    /// `data.` or `ephemeral.`
    Mode,
    Type,
    Name,
    Key,
}

/// How much a word says. Words are left out in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Provider,
    /// A module that all the rows are in, or the start that several keys share.
    Shared,
    SharedType,
    Module,
    Type,
    /// In a key or a name, and not at its end.
    Inner,
    /// The last of a type, a name or a key.
    Last,
    /// Without it, another row would look the same.
    Telling,
}

struct Word<'a> {
    /// With the separator that follows it.
    text: &'a str,
    part: Part,
    /// Where it ends in its part, without the separator.
    end: usize,
    worth: Worth,
    is_shown: bool,
}

/// `module.vpc.aws_subnet.a[0]` as `vpc › aws_subnet.a[0]`, in at most `cells`. Whole words are left
/// out, and last of all those in which it differs from `others`.
pub(crate) fn address<'a>(
    address: &str,
    others: impl Iterator<Item = &'a str>,
    cells: usize,
    role: Role,
) -> Styled {
    let (prefix, local) = address::split_prefix(address);
    let whole = Styled::new(Role::Dim, prefix).and(role, local);
    if whole.width() <= cells {
        return whole;
    }
    let own = parts(address);
    let mut words: Vec<_> = own.iter().flat_map(|it| words(it.0, it.1)).collect();
    weigh(&mut words, &own, others);
    let mut order: Vec<_> = (0..words.len()).collect();
    order.sort_by_key(|at| words[*at].worth);
    let mut shortened = whole;
    for at in order {
        if words[at].worth == Worth::Telling || words.iter().filter(|it| it.is_shown).count() == 1 {
            break;
        }
        words[at].is_shown = false;
        shortened = join(&own, &words, role);
        if shortened.width() <= cells {
            return shortened;
        }
    }
    let text = shortened.to_string();
    let end = tail(&text, cells.saturating_sub(1)).trim_start_matches('…');
    Styled::new(role, format!("…{end}"))
}

/// The mode and the type have their dots, and a key has its brackets.
fn parts(address: &str) -> Vec<(Part, &str)> {
    let (root, mut address) = address::split_root(address);
    let mut parts = vec![(Part::Root, root)];
    let mut depth = 0;
    while let Some((call, rest)) = address::split_module(address)
        && !rest.is_empty()
    {
        let (name, key) = call.split_at(call.find('[').unwrap_or(call.len()));
        parts.extend([(Part::Module(depth), name), (Part::ModuleKey(depth), key)]);
        address = rest;
        depth += 1;
    }
    let (block, key) = address.split_at(address.find('[').unwrap_or(address.len()));
    let (type_name, name) = block.split_at(block.rfind('.').map_or(0, |dot| dot + 1));
    let dots = type_name.trim_end_matches('.').find('.');
    let (mode, type_name) = type_name.split_at(dots.map_or(0, |dot| dot + 1));
    parts.extend([
        (Part::Mode, mode),
        (Part::Type, type_name),
        (Part::Name, name),
        (Part::Key, key),
    ]);
    parts
}

/// The bytes of a part that are words, and not a key's brackets or quotes.
fn inside(text: &str) -> Range<usize> {
    for (opening, closing) in [("[\"", "\"]"), ("[", "]"), ("[", "] ")] {
        let inner = text.strip_prefix(opening);
        if let Some(inner) = inner.and_then(|it| it.strip_suffix(closing)) {
            return opening.len()..opening.len() + inner.len();
        }
    }
    0..text.len()
}

fn words(part: Part, text: &str) -> Vec<Word<'_>> {
    let inside = inside(text);
    // Without its first word, this type would read as the start of a data source.
    let is_one_word = text == "terraform_data.";
    let mut start = inside.start;
    let mut words = Vec::new();
    for mut rest in text[inside].split_inclusive(|c| !is_one_word && SEPARATORS.contains(&c)) {
        let most = match rest.len() {
            0..=LONGEST_WORD => LONGEST_WORD,
            _ => LONGEST_WORD / 2,
        };
        while !rest.is_empty() {
            let (text, after) = rest.split_at(rest.floor_char_boundary(most));
            words.push(Word {
                text,
                part,
                end: start + text.trim_end_matches(SEPARATORS).len(),
                worth: match part {
                    Part::Root | Part::Module(_) => Worth::Module,
                    Part::Type => Worth::Type,
                    _ => Worth::Inner,
                },
                is_shown: true,
            });
            start += text.len();
            rest = after;
        }
    }
    if part == Part::Type && words.len() > 1 {
        words[0].worth = Worth::Provider;
    }
    if matches!(part, Part::Type | Part::Name | Part::Key)
        && let Some(last) = words.last_mut()
    {
        last.worth = Worth::Last;
    }
    words
}

/// Raises the words that tell this address from the others, and lowers those that all share.
fn weigh<'a>(words: &mut [Word], own: &[(Part, &str)], others: impl Iterator<Item = &'a str>) {
    let mut differences: Vec<_> = others
        .map(|other| differing_words(words, own, &parts(other)))
        .collect();
    let varying: Vec<_> = (differences.iter().flatten())
        .map(|at| words[*at].part)
        .collect();
    // The most similar rows leave the least choice, and what they need may serve for the rest.
    differences.sort_by_key(Vec::len);
    for differing in differences {
        // Only the most telling of the words is needed.
        if let Some(best) = differing.into_iter().max_by_key(|at| words[*at].worth) {
            words[best].worth = Worth::Telling;
        }
    }
    let is_telling_key = |word: &Word| word.part == Part::Key && word.worth == Worth::Telling;
    let first_telling_key = words.iter().position(is_telling_key).unwrap_or(0);
    for (at, word) in words.iter_mut().enumerate() {
        let varies = |part| varying.contains(&part);
        word.worth = match word.part {
            Part::Module(depth) | Part::ModuleKey(depth)
                if !varies(Part::Module(depth)) && !varies(Part::ModuleKey(depth)) =>
            {
                Worth::Shared
            }
            Part::Root if !varies(Part::Root) => Worth::Shared,
            Part::Type if !varies(Part::Type) => word.worth.min(Worth::SharedType),
            Part::Key if at < first_telling_key => Worth::Shared,
            _ => word.worth,
        };
    }
}

/// For each part in which the other address differs, the first word that does.
fn differing_words(words: &[Word], own: &[(Part, &str)], other: &[(Part, &str)]) -> Vec<usize> {
    let mut differing = Vec::new();
    for (part, text) in own {
        let theirs = other.iter().find(|it| it.0 == *part).map_or("", |it| it.1);
        if *text != theirs {
            let shared = shared_start(text, theirs);
            let of_part = || (0..words.len()).filter(|at| words[*at].part == *part);
            let first = of_part().find(|at| words[*at].end > shared);
            differing.extend(first.or(of_part().next_back()));
        }
    }
    differing
}

/// The number of bytes with which both texts start.
fn shared_start(a: &str, b: &str) -> usize {
    let same = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b);
    a.floor_char_boundary(same.count())
}

/// The words that are shown, with one ellipsis for each run of the others.
fn join(parts: &[(Part, &str)], words: &[Word], role: Role) -> Styled {
    let shows = |part: Part| words.iter().any(|it| it.part == part && it.is_shown);
    let mut joined = Styled::default();
    let mut is_in_gap = false;
    for (part, text) in parts {
        let role = match part {
            Part::Root | Part::Module(_) | Part::ModuleKey(_) => Role::Dim,
            _ => role,
        };
        let mut add = |text: &str, is_shown: bool| {
            if !text.is_empty() {
                match (is_shown, is_in_gap) {
                    (true, _) => joined.push(role, text),
                    (false, false) => joined.push(Role::Dim, "…"),
                    (false, true) => {}
                }
                is_in_gap = !is_shown;
            }
        };
        let inside = inside(text);
        add(&text[..inside.start], shows(*part));
        for word in words.iter().filter(|word| word.part == *part) {
            add(word.text, word.is_shown);
        }
        add(&text[inside.end..], shows(*part));
        if let Part::ModuleKey(depth) = part {
            add(" › ", shows(*part) || shows(Part::Module(*depth)));
        }
    }
    joined
}

/// A heading or another phrase in at most `cells`. Its source lines go first, and then its end. If
/// one of `others` starts alike, the middle goes instead.
pub(crate) fn phrase(text: &Styled, others: &[Styled], cells: usize) -> Styled {
    if text.width() <= cells {
        return text.clone();
    }
    let others: Vec<_> = others.iter().filter(|other| *other != text).collect();
    let bare = without_source_lines(text);
    let bare_others: Vec<_> = others.iter().map(|it| without_source_lines(it)).collect();
    let (text, others) = if bare.is_empty() || bare_others.contains(&bare) {
        (text, others)
    } else {
        (&bare, bare_others.iter().collect())
    };
    let plain = text.to_string();
    let others: Vec<_> = others.iter().map(|other| other.to_string()).collect();
    // An address at the start gives way to what is said of it.
    let subject = first_word(&plain);
    let room = cells
        .saturating_sub(width(&plain) - width(subject))
        .max(cells / 2);
    if subject.contains('.') && width(subject) > room && subject.len() < plain.len() {
        let subjects = others.iter().map(|other| first_word(other));
        if subjects.clone().all(|other| other != subject) {
            let role = text.parts().next().map_or(Role::Text, |(role, _)| role);
            let rest = slice(text, subject.len()..plain.len());
            return address(subject, subjects, room, role)
                .then(&rest)
                .shortened(cells);
        }
    }
    let shared = (others.iter().map(|it| shared_start(&plain, it))).max();
    let shared = shared.unwrap_or(0);
    if text.width() <= cells || width(&plain[..shared]) + LONGEST_WORD / 2 < cells {
        return text.shortened(cells);
    }
    let start = head(&plain, cells / 3).len();
    let word = plain[..shared].rfind(SEPARATORS).map_or(0, |at| at + 1);
    let telling = word.max(shared - tail(&plain[..shared], cells / 3).len());
    let end = plain.len() - tail(&plain, cells.saturating_sub(cells / 3 + 1)).len();
    let middle_cut = slice(text, 0..start)
        .and(Role::Dim, "…")
        .then(&slice(text, telling.min(end).max(start)..plain.len()));
    middle_cut.shortened(cells)
}

fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or(text).trim_end_matches(':')
}

fn without_source_lines(text: &Styled) -> Styled {
    let mut rest = Styled::default();
    for (role, part) in text.parts() {
        let line = part.trim().rsplit_once(':').map(|(_, line)| line);
        let is_source_line =
            role == Role::Source && line.is_some_and(|it| it.parse::<u32>().is_ok());
        if !is_source_line {
            let is_first = rest.is_empty();
            rest.push(role, if is_first { part.trim_start() } else { part });
        }
    }
    rest
}

fn slice(text: &Styled, bytes: Range<usize>) -> Styled {
    let mut sliced = Styled::default();
    let mut start = 0;
    for (role, part) in text.parts() {
        let within = |at: usize| at.saturating_sub(start).min(part.len());
        sliced.push(role, &part[within(bytes.start)..within(bytes.end)]);
        start += part.len();
    }
    sliced
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(addresses: &[&str], cells: usize) -> Vec<String> {
        let row = |own: &&str| address(own, addresses.iter().copied(), cells, Role::Text);
        addresses.iter().map(|own| row(own).to_string()).collect()
    }

    #[test]
    fn what_all_rows_share_goes_first() {
        let services = [
            r#"module.service["api"].terraform_data.replica[0]"#,
            r#"module.service["billing"].terraform_data.replica[0]"#,
        ];
        assert_eq!(
            rows(&services, 34),
            [
                r#"service["api"] › …replica[0]"#,
                r#"service["billing"] › …replica[0]"#
            ]
        );
        let network = [
            "module.network.aws_route_table_association.private[1]",
            "module.network.aws_route_table.private[1]",
        ];
        assert_eq!(
            rows(&network, 35),
            [
                "…route_table_association.private[1]",
                "network › …route_table.private[1]"
            ]
        );
    }

    #[test]
    fn rows_differ_at_every_width_wherever_their_addresses_do() {
        let addresses = [
            "module.static_assets.aws_s3_bucket_versioning.this[0]",
            "module.user_assets.aws_s3_bucket_versioning.this[0]",
            "module.user_assets.aws_s3_bucket_policy.this[0]",
            "module.user_assets.data.aws_s3_bucket_policy.this[0]",
            r#"aws_iam_attachment.a["arn:aws:iam::aws:policy/AmazonEC2ReadOnlyAccess"]"#,
            r#"aws_iam_attachment.a["arn:aws:iam::aws:policy/AmazonRDSReadOnlyAccess"]"#,
            r#"thing.b["0123456789abcdef0123456789abcdef0"]"#,
            r#"thing.b["0123456789abcdef0123456789abcdef1"]"#,
            r#"module.a["名前.x"].module.b.thing.名前の名前の名前の名前["鍵"]"#,
        ];
        for cells in 1..70 {
            let mut rows = rows(&addresses, cells);
            assert!(rows.iter().all(|row| width(row) <= cells), "{rows:#?}");
            rows.sort();
            let differ = rows.windows(2).all(|pair| pair[0] != pair[1]);
            assert!(differ || cells < 24, "{rows:#?}");
        }
    }

    #[test]
    fn a_heading_loses_its_source_line_and_then_what_others_share() {
        let heading = |line: &str, words: &str| {
            Styled::new(Role::Source, line).and(Role::Text, format!("  {words}"))
        };
        let zones = heading("terraform.tfvars:2", r#"azs: removed "eu-west-1b""#);
        assert_eq!(
            phrase(&zones, &[], 30).to_string(),
            r#"azs: removed "eu-west-1b""#
        );
        let outputs = ["private_ids", "public_ids"]
            .map(|name| Styled::plain(format!("the state of the network: output {name} changed")));
        assert_eq!(
            phrase(&outputs[0], &outputs, 30).to_string(),
            "the state …private_ids changed"
        );
        let edit = heading(
            "main.tf:3",
            "data.aws_iam_policy_document.logs: actions edited",
        );
        assert_eq!(
            phrase(&edit, &[], 40).to_string(),
            "data.…document.logs: actions edited"
        );
        let same_edit = ["a.tf:1", "b.tf:7"].map(|line| heading(line, "the size was edited"));
        assert_eq!(
            phrase(&same_edit[1], &same_edit, 20).to_string(),
            "b.tf:7  the size wa…"
        );
    }
}
