//! Diagnostics for people and for editors.

use std::ops::Range;

use super::draw::{self, Excerpt};
use super::{Diagnostic, ShaderLine};
use crate::engine::escaped;
use crate::{Input, InputError};

/// Of a longer line of assembly, only so many bytes are shown.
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

impl<'s> Source<'s> {
    fn new(text: &'s str, spans: &'s [Range<usize>]) -> Self {
        Self {
            text,
            spans,
            line_starts: std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect(),
        }
    }

    fn excerpt(&self, span: &Range<usize>) -> Excerpt<'static> {
        let number = self.line_starts.partition_point(|&start| start <= span.start);
        let start = self.line_starts[number - 1];
        let column = self.text[start..span.start].chars().count() + 1;
        let start = if span.start - start > MAX_LINE / 2 { span.start } else { start };
        let shown = |end: usize| {
            let within = self.text[start..].char_indices().take_while(|(at, _)| *at < (end - start).min(MAX_LINE));
            let line: String = within.map(|(_, c)| if c == '\t' { ' ' } else { c }).collect();
            escaped(line.lines().next().unwrap_or_default().trim_end_matches('\r'))
        };
        Excerpt {
            number,
            column,
            text: shown(self.text.len()).into(),
            marked: shown(span.start).len()..shown(span.end).len(),
        }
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

    fn excerpts<'d>(&self, diagnostic: &'d Diagnostic) -> Vec<Excerpt<'d>> {
        if let Some(source) = self.source.as_ref().filter(|_| diagnostic.rule == Diagnostic::INPUT) {
            return source.spans.iter().map(|span| source.excerpt(span)).collect();
        }
        let excerpt = |(&number, text): (&usize, &'d String)| match &self.source {
            Some(source) => source.spans.get(number).map(|span| source.excerpt(span)),
            None => Some(Excerpt { number, column: 1, text: text.into(), marked: 0..text.len() }),
        };
        diagnostic.instructions.iter().zip(&diagnostic.excerpts).filter_map(excerpt).collect()
    }

    /// The culprit's line and column, each from 1, if the input is text.
    pub fn line_and_column(&self, diagnostic: &Diagnostic) -> Option<(usize, usize)> {
        self.source.as_ref()?;
        self.excerpts(diagnostic).first().map(|culprit| (culprit.number, culprit.column))
    }

    /// One line that starts with a place that an editor can open. For a binary, that is the shader's own line if the
    /// module has it.
    pub fn short(&self, diagnostic: &Diagnostic) -> String {
        let path = &self.path;
        match (self.excerpts(diagnostic).first(), &self.source, &diagnostic.shader_line) {
            (None, ..) => format!("{path}: {diagnostic}"),
            (Some(Excerpt { number, column, .. }), Some(_), shader) => {
                let origin = shader.as_ref().map(|shader| format!(" (from {}:{})", shader.file, shader.line));
                format!("{path}:{number}:{column}: {diagnostic}{}", origin.unwrap_or_default())
            }
            (Some(Excerpt { number, text, .. }), None, None) => {
                format!("{path}: {diagnostic} (instruction {number}: {text})")
            }
            (Some(Excerpt { number, text, .. }), None, Some(ShaderLine { file, line, column, .. })) => {
                format!("{file}:{line}:{}: {diagnostic} ({path}, instruction {number}: {text})", column.max(&1))
            }
        }
    }

    /// In the style of rustc. In a binary, the margin holds instruction numbers.
    pub fn human(&self, diagnostic: &Diagnostic, colored: bool) -> String {
        let excerpts = self.excerpts(diagnostic);
        let place = match (excerpts.first(), &self.source) {
            (Some(culprit), Some(_)) => format!("{}:{}:{}", self.path, culprit.number, culprit.column),
            (Some(culprit), None) => format!("{}, instruction {}", self.path, culprit.number),
            (None, _) => self.path.clone(),
        };
        draw::diagnostic(diagnostic, &place, &excerpts, colored)
    }
}
