//! Lays out one diagnostic as rustc does.
//!
//! Each excerpt is one line with one mark. A general renderer takes longer over that than validating the module does.

use core::fmt::NumBuffer;
use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::{Diagnostic, Severity};

const BOLD: Style = Style::new().bold();
const MARGIN: Style = AnsiColor::BrightBlue.on_default().bold();
const ERROR: Style = AnsiColor::BrightRed.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// A longer line is cut, since it would wrap and part from its mark. This many bytes are kept before the mark.
const MAX_SHOWN: usize = 135;
const LEAD: usize = 40;

/// One line to show, and the bytes of it to mark.
pub(super) struct Excerpt<'t> {
    /// The line of assembly from 1, or the instruction of a binary from 0.
    pub number: usize,
    /// From 1, in characters of the file.
    pub column: usize,
    pub text: Cow<'t, str>,
    pub marked: Range<usize>,
}

struct Canvas {
    text: String,
    colored: bool,
    /// The digits of the largest number in the margin.
    margin: usize,
}

/// The first excerpt is the culprit's.
pub(super) fn diagnostic(diagnostic: &Diagnostic, place: &str, excerpts: &[Excerpt], colored: bool) -> String {
    let margin = excerpts.iter().map(|each| each.number.format_into(&mut NumBuffer::new()).len()).max().unwrap_or(0);
    let mut canvas = Canvas { text: String::with_capacity(1000), colored, margin };
    let (level, style) = if diagnostic.severity == Severity::Error { ("error", ERROR) } else { ("warning", WARNING) };
    canvas.paint(style, &[level, "[", &diagnostic.rule, "]"]);
    canvas.paint(BOLD, &[": ", &diagnostic.message]);
    canvas.start_line("", "--> ");
    canvas.text.push_str(place);

    let mut in_order: Vec<(usize, &Excerpt)> = excerpts.iter().enumerate().collect();
    in_order.sort_by_key(|(_, excerpt)| excerpt.number);
    in_order.into_iter().for_each(|(at, excerpt)| canvas.excerpt(excerpt, (at == 0).then_some(style)));

    let shader = diagnostic.shader_line.as_ref().map(|shader| match &shader.text {
        Some(text) => format!("from {}:{}: {}", shader.file, shader.line, text.trim()),
        None => format!("from {}:{}", shader.file, shader.line),
    });
    let cited: Vec<&str> = diagnostic.spec.iter().chain(&diagnostic.vuids).map(String::as_str).collect();
    let cited = (!cited.is_empty()).then(|| ["required by ", &cited.join(", ")].concat());
    let strict = diagnostic.strict.then(|| {
        format!("spirv-val does not check this; `--allow {}` or `--allow strict` lets it pass", diagnostic.rule)
    });
    let footer = [("note", &shader), ("note", &cited), ("note", &strict), ("help", &diagnostic.help)];
    if !excerpts.is_empty() && footer.iter().any(|(_, text)| text.is_some()) {
        canvas.start_line("", " |");
    }
    for (label, text) in footer.into_iter().filter_map(|(label, text)| Some((label, text.as_deref()?))) {
        canvas.start_line("", " = ");
        canvas.paint(BOLD, &[label]);
        canvas.text.extend([": ", text]);
    }
    canvas.text
}

impl Canvas {
    fn paint(&mut self, style: Style, parts: &[&str]) {
        if self.colored {
            let _ = write!(self.text, "{style}{}{style:#}", parts.concat());
        } else {
            self.text.extend(parts.iter().copied());
        }
    }

    fn pad(&mut self, columns: usize) {
        self.text.extend(std::iter::repeat_n(' ', columns));
    }

    fn start_line(&mut self, number: &str, edge: &str) {
        self.text.push('\n');
        self.pad(self.margin - number.len());
        self.paint(MARGIN, &[number, edge]);
    }

    /// The culprit, which has a style, is marked whole. A related instruction is marked by its first word.
    fn excerpt(&mut self, Excerpt { number, text, marked, .. }: &Excerpt, culprit: Option<Style>) {
        self.start_line("", " |");
        self.start_line(number.format_into(&mut NumBuffer::new()), " |");
        let is_mark_late = text.len() > MAX_SHOWN && marked.start > MAX_SHOWN - LEAD;
        let start = if is_mark_late { text.floor_char_boundary(marked.start - LEAD) } else { 0 };
        let end = text.floor_char_boundary(start + MAX_SHOWN);
        let cut = |is_cut: bool| if is_cut { "..." } else { "" };
        self.text.extend([" ", cut(start > 0), &text[start..end], cut(end < text.len())]);
        self.start_line("", " |");
        let width = |text: &str| if text.is_ascii() { text.len() } else { text.width() };
        self.pad(1 + cut(start > 0).len() + width(&text[start..marked.start]));
        let marked = &text[marked.start..marked.end.min(end)];
        match culprit {
            Some(style) => self.paint(style, &[&"^".repeat(width(marked).max(1))]),
            None => {
                let first_word = marked.split_once(' ').map_or(marked, |(first, _)| first);
                self.paint(MARGIN, &[&"-".repeat(width(first_word).max(1)), " related instruction"]);
            }
        }
    }
}
