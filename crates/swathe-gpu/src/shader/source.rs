//! Joins generated WGSL with the user's, and finds a mistake again in the user's own text.

use std::panic::Location;

use wgpu::naga;
use wgpu::naga::front::wgsl::parse_str;

use crate::{Error, Result};

/// WGSL of a user's.
pub struct Snippet {
    pub text: String,
    given: &'static Location<'static>,
}

impl Snippet {
    pub fn new(text: String, given: &'static Location<'static>) -> Self {
        Self { text: text.trim_start_matches('\u{feff}').into(), given }
    }

    /// Whether it has this name in it.
    pub fn mentions(&self, name: &str) -> bool {
        let parts = self.text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
        parts.filter_map(|part| part.split('.').next()).any(|part| part == name)
    }

    /// Where the braces are that are still open at `end`, outside comments.
    fn open_braces(&self, end: usize) -> Result<Vec<usize>> {
        let (bytes, mut braces, mut comments, mut at) =
            (&self.text.as_bytes()[..end], Vec::new(), Vec::new(), 0);
        while at < end {
            at += match (&bytes[at..], comments.is_empty()) {
                ([b'/', b'*', ..], _) => {
                    comments.push(at);
                    2
                }
                ([b'*', b'/', ..], false) => {
                    comments.pop();
                    2
                }
                (rest @ [b'/', b'/', ..], true) => {
                    rest.iter().take_while(|&&byte| byte != b'\n').count()
                }
                ([b'{', ..], true) => {
                    braces.push(at);
                    1
                }
                ([b'}', ..], true) if braces.pop().is_none() => {
                    return Err(self.error(at, "this `}` closes nothing".into()));
                }
                _ => 1,
            };
        }
        comments
            .first()
            .map_or(Ok(braces), |&at| Err(self.error(at, "this comment is never closed".into())))
    }

    fn error(&self, offset: usize, message: String) -> Error {
        let before = &self.text[..offset];
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        let (line, column) =
            (before.matches('\n').count() + 1, before[start..].chars().count() + 1);
        let text = self.text[start..].lines().next().unwrap_or_default().into();
        Error::Shader { message, given: self.given, line, column, text }
    }
}

#[derive(Default)]
pub struct Source<'a> {
    pub text: String,
    /// Each with where it starts.
    snippets: Vec<(usize, &'a Snippet)>,
}

impl<'a> Source<'a> {
    pub fn add(&mut self, snippet: &'a Snippet) -> Result {
        if let Some(&at) = snippet.open_braces(snippet.text.len())?.last() {
            return Err(snippet.error(at, "this `{` is never closed".into()));
        }
        self.snippets.push((self.text.len(), snippet));
        self.text += &snippet.text;
        self.text.push('\n');
        Ok(())
    }

    /// The last snippet is the body, and only a closing brace follows it.
    pub fn check(self) -> Result<String> {
        let module = parse_str(&self.text).map_err(|error| {
            let message = std::iter::once(error.message())
                .chain(error.notes())
                .collect::<Vec<_>>()
                .join("; ");
            let fails =
                |text: &str| parse_str(text).is_err_and(|again| again.message() == error.message());
            self.blame(
                self.find(error.labels().map(|label| label.0))
                    .or_else(|| self.first_line_that(fails)),
                hinted(message),
            )
        })?;
        let bound = module.global_variables.iter().filter(|global| global.1.binding.is_some());
        let bound = bound.map(|global| module.global_variables.get_span(global.0));
        if let found @ Some(_) = self.find(
            bound.chain(module.overrides.iter().map(|value| module.overrides.get_span(value.0))),
        ) {
            return Err(self.blame(
                found,
                "nothing can supply this; use `resource`, `value` or `list`".into(),
            ));
        }
        validate(&module).map_err(|error| {
            let causes =
                std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |error| {
                    error.source()
                });
            let message = causes.last().map(ToString::to_string).unwrap_or_default();
            // The first is the whole function, and the last is the narrowest.
            let spans = error.spans().map(|span| span.0).collect::<Vec<_>>().into_iter().rev();
            let fails = |text: &str| parse_str(text).is_ok_and(|module| validate(&module).is_err());
            self.blame(self.find(spans).or_else(|| self.first_line_that(fails)), message)
        })?;
        Ok(self.text)
    }

    /// The first of some spans that is in a snippet. One in the generated text after a snippet counts as its end.
    fn find(&self, spans: impl Iterator<Item = naga::Span>) -> Option<(&Snippet, usize)> {
        spans.filter_map(naga::Span::to_range).find_map(|span| {
            let &(start, snippet) =
                self.snippets.iter().rfind(|snippet| snippet.0 <= span.start)?;
            let (offset, is_last) = (span.start - start, self.snippets.last()?.0 == start);
            (is_last || offset < snippet.text.len())
                .then(|| (snippet, offset.min(snippet.text.trim_end().len())))
        })
    }

    /// For a mistake that naga gives no place for, this tries the body up to the end of each line in turn.
    fn first_line_that(&self, fails: impl Fn(&str) -> bool) -> Option<(&Snippet, usize)> {
        let (&(start, body), mut end) = (self.snippets.last()?, 0);
        body.text.split_inclusive('\n').take(1000).find_map(|line| {
            end += line.len();
            let text = format!(
                "{}\n{}",
                &self.text[..start + end],
                "}".repeat(body.open_braces(end).ok()?.len() + 1)
            );
            fails(&text).then(|| (body, end - line.trim_start().len()))
        })
    }

    fn blame(&self, place: Option<(&Snippet, usize)>, message: String) -> Error {
        // The numbers of naga's handles mean nothing to a user.
        let is_handle = |word: &&str| {
            word.contains(|c: char| c.is_ascii_digit())
                && (word.starts_with('[') || word.starts_with("Some(["))
        };
        let message =
            message.split(' ').filter(|word| !is_handle(word)).collect::<Vec<_>>().join(" ");
        match place {
            Some((snippet, offset)) => snippet.error(offset, message),
            None => Error::Invalid(format!("the system's shader is not valid: {message}")),
        }
    }
}

fn validate(
    module: &naga::Module,
) -> Result<(), Box<naga::WithSpan<naga::valid::ValidationError>>> {
    let mut validator =
        naga::valid::Validator::new(naga::valid::ValidationFlags::all(), Default::default());
    validator.validate(module).map(drop).map_err(Into::into)
}

/// Adds what naga cannot know.
fn hinted(message: String) -> String {
    let hints = [
        ("identifier: `report`", "it comes with `Compute::reports`"),
        ("identifier: `emit`", "it comes with `Compute::emits`"),
        ("identifier: `insert`", "it comes with `Compute::fills`"),
        ("identifier: `search`", "it comes with `Compute::searches`"),
        (
            "left-hand side of assignment",
            "a component needs `Compute::write`, and a resource cannot be written",
        ),
        ("reserved keyword", "a field of such a name ends in `_` here"),
    ];
    hints
        .iter()
        .find(|hint| message.contains(hint.0))
        .map_or(message.clone(), |hint| format!("{message}; {}", hint.1))
}
