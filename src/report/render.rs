//! Diagnostics for people and for editors.

use std::fmt::Write;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Snippet};

use super::{Diagnostic, Severity};
use crate::engine::escaped;
use crate::{Input, InputError};

/// Of a longer line of assembly, only the start is shown.
const MAX_LINE: usize = 400;

/// Prints the diagnostics of one file.
pub struct Renderer<'s> {
    path: String,
    source: Option<Source<'s>>,
}

/// Assembly, the bytes of each instruction in it, and where its lines start.
struct Source<'s> {
    text: &'s str,
    spans: &'s [Range<usize>],
    line_starts: Vec<usize>,
}

/// One line to show, and the bytes of it to mark.
struct Excerpt {
    /// The line of assembly from 1, or the instruction of a binary from 0.
    number: usize,
    text: String,
    marked: Range<usize>,
}

impl<'s> Source<'s> {
    fn new(text: &'s str, spans: &'s [Range<usize>]) -> Self {
        Self {
            text,
            spans,
            line_starts: std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect(),
        }
    }

    fn excerpt(&self, span: &Range<usize>) -> Excerpt {
        let number = self.line_starts.partition_point(|&start| start <= span.start);
        let start = self.line_starts[number - 1];
        let line = self.text[start..].lines().next().unwrap_or_default();
        let shown = |end: usize| {
            let within = line.char_indices().take_while(|(at, _)| *at < end.min(MAX_LINE));
            escaped(&within.map(|(_, c)| if c == '\t' { ' ' } else { c }).collect::<String>())
        };
        Excerpt {
            number,
            text: shown(line.len()),
            marked: shown(span.start - start).len()..shown(span.end - start).len(),
        }
    }
}

impl Excerpt {
    fn column(&self) -> usize {
        self.text[..self.marked.start].chars().count() + 1
    }
}

impl<'s> Renderer<'s> {
    /// For diagnostics about `input`, which point into its text if it is assembly.
    pub fn new(path: &str, input: &'s Input) -> Self {
        Self { path: escaped(path), source: input.source().map(|(text, assembly)| Source::new(text, &assembly.spans)) }
    }

    /// For a file that holds no module, with the diagnostic that says so.
    pub fn for_error(path: &str, error: &'s InputError) -> (Self, Diagnostic) {
        let source = error.location.as_ref().map(|(text, span)| Source::new(text, std::slice::from_ref(span)));
        (Self { path: escaped(path), source }, Diagnostic::error(Diagnostic::INPUT, error.message.clone()))
    }

    fn excerpts(&self, diagnostic: &Diagnostic) -> Vec<Excerpt> {
        if let Some(source) = self.source.as_ref().filter(|_| diagnostic.rule == Diagnostic::INPUT) {
            return source.spans.iter().map(|span| source.excerpt(span)).collect();
        }
        let excerpt = |(&number, text): (&usize, &String)| match &self.source {
            Some(source) => source.spans.get(number).map(|span| source.excerpt(span)),
            None => Some(Excerpt { number, text: text.clone(), marked: 0..text.len() }),
        };
        diagnostic.instructions.iter().zip(&diagnostic.excerpts).filter_map(excerpt).collect()
    }

    /// The culprit's line and column, each from 1, if the input is text.
    pub fn line_and_column(&self, diagnostic: &Diagnostic) -> Option<(usize, usize)> {
        self.source.as_ref()?;
        self.excerpts(diagnostic).first().map(|culprit| (culprit.number, culprit.column()))
    }

    /// One line that starts with the place, as editors expect.
    pub fn short(&self, diagnostic: &Diagnostic) -> String {
        let mut line = match self.line_and_column(diagnostic) {
            Some((line, column)) => format!("{}:{line}:{column}: {diagnostic}", self.path),
            None => format!("{}: {diagnostic}", self.path),
        };
        if let Some(number) = diagnostic.instructions.first().filter(|_| self.source.is_none()) {
            let _ = write!(line, " (instruction {number})");
        }
        if let Some(shader) = &diagnostic.shader_line {
            let _ = write!(line, " (from {}:{})", shader.file, shader.line);
        }
        line
    }

    /// In the style of rustc. In a binary, the margin holds instruction numbers.
    pub fn human(&self, diagnostic: &Diagnostic, colored: bool) -> String {
        let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&diagnostic.message).id(&diagnostic.rule));
        let excerpts = self.excerpts(diagnostic);
        let place = match (excerpts.first(), &self.source) {
            (Some(culprit), Some(_)) => Origin::path(&self.path).line(culprit.number).char_column(culprit.column()),
            (Some(culprit), None) => Origin::path(format!("{}, instruction {}", self.path, culprit.number)),
            (None, _) => Origin::path(&self.path),
        };
        group = group.element(place);
        for (position, excerpt) in excerpts.iter().enumerate() {
            let kind = if position == 0 { AnnotationKind::Primary } else { AnnotationKind::Visible };
            let snippet = Snippet::source(&excerpt.text).line_start(excerpt.number).fold(false);
            group = group.element(snippet.annotation(kind.span(excerpt.marked.clone())));
        }
        let shader = diagnostic.shader_line.iter().map(|shader| match &shader.text {
            Some(text) => format!("from {}:{}: {}", shader.file, shader.line, text.trim()),
            None => format!("from {}:{}", shader.file, shader.line),
        });
        let cited: Vec<&str> = diagnostic.spec.iter().chain(&diagnostic.vuids).map(String::as_str).collect();
        let strict =
            format!("spirv-val does not check this; `--allow {}` or `--allow strict` lets it pass", diagnostic.rule);
        let notes = shader
            .chain((!cited.is_empty()).then(|| format!("required by {}", cited.join(", "))))
            .chain(diagnostic.strict.then_some(strict));
        group = group
            .elements(notes.map(|note| Level::NOTE.message(note)))
            .elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
        if colored { annotate_snippets::Renderer::styled() } else { annotate_snippets::Renderer::plain() }
            .render(&[group])
    }
}
