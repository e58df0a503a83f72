//! Indents lines, and lines up their `=` signs and trailing comments.

use unicode_segmentation::UnicodeSegmentation;

use super::Word;
use super::spacing::space_between;
use crate::syntax::token::Kind;

const INDENT: usize = 2;

/// A heredoc belongs whole to the line on which it opens.
struct Line<'a> {
    /// What has been laid out so far.
    text: Vec<u8>,
    width: usize,
    /// `= value`, when the value ends on this line.
    assignment: &'a [Word<'a>],
    comment: &'a [Word<'a>],
}

pub(super) fn lay_out(words: &[Word]) -> Vec<u8> {
    let mut indentation = Indentation::default();
    let lines = words.split_inclusive(Word::ends_line);
    let mut lines: Vec<_> = lines
        .map(|words| Line::start(words, &mut indentation))
        .collect();
    append_column(&mut lines, |line| line.assignment);
    append_column(&mut lines, |line| line.comment);
    lines.into_iter().flat_map(|line| line.text).collect()
}

/// Adds a column to each line that has one. Neighbouring lines start theirs at the same place.
fn append_column<'a>(lines: &mut [Line<'a>], column: fn(&Line<'a>) -> &'a [Word<'a>]) {
    let runs = lines.chunk_by_mut(|a, b| column(a).is_empty() == column(b).is_empty());
    for run in runs.filter(|run| !column(&run[0]).is_empty()) {
        let start = run.iter().map(|line| line.width).max().unwrap_or(0) + 1;
        for line in run {
            line.pad(start - line.width);
            line.append(column(line));
        }
    }
}

impl<'a> Line<'a> {
    fn start(words: &'a [Word<'a>], indentation: &mut Indentation) -> Line<'a> {
        let (code, comment) = match words {
            [_, .., last] if matches!(last.kind, Kind::LineComment | Kind::BlockComment) => {
                words.split_at(words.len() - 1)
            }
            _ => (words, &[][..]),
        };
        let sign = code
            .iter()
            .skip(1)
            .position(|word| word.kind == Kind::Assign)
            .map(|at| at + 1);
        let sign = sign.filter(|&at| net_nesting(&code[at..]) == 0);
        let (lead, assignment) = code.split_at(sign.unwrap_or(code.len()));
        let mut line = Line {
            text: Vec::new(),
            width: 0,
            assignment,
            comment,
        };
        if lead[0].kind != Kind::Newline {
            // Brackets that open inside a heredoc do not indent what follows.
            let before_heredoc = lead.split(|word| word.kind == Kind::OpenHeredoc).next();
            line.pad(INDENT * indentation.level_for(before_heredoc.map_or(0, net_nesting)));
        }
        line.append(lead);
        line
    }

    fn pad(&mut self, spaces: usize) {
        self.text.resize(self.text.len() + spaces, b' ');
        self.width += spaces;
    }

    fn append(&mut self, words: &[Word]) {
        for (index, word) in words.iter().enumerate() {
            let earlier = index.checked_sub(2).map(|at| words[at].kind);
            if index > 0 && space_between(earlier, &words[index - 1], word.kind) {
                self.pad(1);
            }
            self.text.extend_from_slice(&word.text);
            self.width += String::from_utf8_lossy(&word.text).graphemes(true).count();
        }
    }
}

fn net_nesting(words: &[Word]) -> i32 {
    words.iter().map(|word| word.kind.nesting()).sum()
}

/// A line indents those after it by one level, however many brackets it leaves open.
#[derive(Default)]
struct Indentation {
    open_brackets_per_level: Vec<i32>,
}

impl Indentation {
    fn level_for(&mut self, net_nesting: i32) -> usize {
        let levels = &mut self.open_brackets_per_level;
        if net_nesting > 0 {
            levels.push(net_nesting);
            return levels.len() - 1;
        }
        let mut closed = -net_nesting;
        while closed > 0
            && let Some(open) = levels.pop()
        {
            if open > closed {
                levels.push(open - closed);
            }
            closed -= open;
        }
        levels.len()
    }
}
