//! Pairs up a template's directives, because hcl-rs blames a mismatch on the whole attribute.

use crate::syntax::source::SyntaxError;
use crate::syntax::token::Token;

/// The keywords of the directives that are still open, outermost first.
#[derive(Default)]
pub(super) struct OpenDirectives(Vec<Token>);

impl OpenDirectives {
    /// `keyword` is the first token inside `%{ }`.
    pub(crate) fn add(&mut self, source: &[u8], keyword: Token) -> Result<(), SyntaxError> {
        let open = self.0.last().map(|open| &source[open.range()]);
        match (open, &source[keyword.range()]) {
            (_, b"if" | b"for") => self.0.push(keyword),
            (Some(b"if"), b"else") => {
                self.0.pop();
                self.0.push(keyword);
            }
            (Some(b"if" | b"else"), b"endif") | (Some(b"for"), b"endfor") => _ = self.0.pop(),
            (_, b"else" | b"endif" | b"endfor") => {
                let detail = match open {
                    Some(open) => format!("Expected `%{{ {} }}` first.", closer(open)),
                    None => "No directive is open here.".to_owned(),
                };
                return Err(SyntaxError::new(
                    "Unmatched directive",
                    detail,
                    keyword.range(),
                ));
            }
            _ => {
                let detail =
                    "Expected if, else, endif, for or endfor. For a literal `%{`, write `%%{`.";
                return Err(SyntaxError::new(
                    "Invalid directive",
                    detail,
                    keyword.range(),
                ));
            }
        }
        Ok(())
    }

    pub(crate) fn depth(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn finish(self, source: &[u8]) -> Result<(), SyntaxError> {
        let Some(open) = self.0.last() else {
            return Ok(());
        };
        let detail = format!(
            "The template ends without its `%{{ {} }}`.",
            closer(&source[open.range()])
        );
        Err(SyntaxError::new("Unclosed directive", detail, open.range()))
    }
}

fn closer(keyword: &[u8]) -> &'static str {
    if keyword == b"for" { "endfor" } else { "endif" }
}
