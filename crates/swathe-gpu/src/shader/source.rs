//! Joins generated WGSL with the user's, and finds a mistake again in the user's own text.

use std::panic::Location;

use wgpu::naga;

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
    pub fn add(&mut self, snippet: &'a Snippet) {
        self.snippets.push((self.text.len(), snippet));
        self.text += &snippet.text;
        self.text.push('\n');
    }

    /// A mistake that shows only in the generated text after a snippet is put at that snippet's end.
    pub fn check(self) -> Result<String> {
        let module = naga::front::wgsl::parse_str(&self.text).map_err(|error| {
            let message = std::iter::once(error.message())
                .chain(error.notes())
                .collect::<Vec<_>>()
                .join("; ");
            self.blame(error.labels().map(|label| label.0), message)
        })?;
        let mut validator =
            naga::valid::Validator::new(naga::valid::ValidationFlags::all(), Default::default());
        validator.validate(&module).map_err(|error| {
            let causes =
                std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |error| {
                    error.source()
                });
            let message = causes.last().map(ToString::to_string).unwrap_or_default();
            // The first is the whole function, and the last is the narrowest.
            self.blame(
                error.spans().map(|span| span.0).collect::<Vec<_>>().into_iter().rev(),
                message,
            )
        })?;
        Ok(self.text)
    }

    fn blame(&self, spans: impl Iterator<Item = naga::Span>, message: String) -> Error {
        let mut starts = spans.filter_map(naga::Span::to_range).map(|span| span.start);
        let found = starts.find_map(|at| {
            let &(start, snippet) = self.snippets.iter().rfind(|snippet| snippet.0 <= at)?;
            Some((snippet, (at - start).min(snippet.text.trim_end().len())))
        });
        match found {
            Some((snippet, offset)) => snippet.error(offset, message),
            None => Error::Invalid(format!(
                "the names that the system declares do not go together: {message}"
            )),
        }
    }
}
