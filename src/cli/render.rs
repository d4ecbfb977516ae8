//! One module's diagnostics in the chosen format.

use std::path::Path;

use serde::Serialize;
use spirule::{Diagnostic, Input, InputError, MAX_DIAGNOSTICS, Renderer, Report, escaped};

use super::{Failure, files};

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// With the instructions involved, on standard error
    #[default]
    Human,
    /// One line for each diagnostic, on standard error
    Short,
    /// One line for each module, on standard output
    Json,
}

#[derive(Serialize)]
struct JsonModule<'r> {
    path: &'r str,
    valid: bool,
    diagnostics: Vec<JsonDiagnostic<'r>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

#[derive(Serialize)]
struct JsonDiagnostic<'r> {
    #[serde(flatten)]
    diagnostic: &'r Diagnostic,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<usize>,
}

fn shown(path: &Path) -> String {
    if files::is_stream(path) { "<stdin>".to_owned() } else { path.to_string_lossy().into_owned() }
}

/// JSON need only escape the controls below the space, and a path can hold the others.
fn safe_for_terminals(json: String) -> String {
    if json.bytes().all(|byte| byte < 0x7f) {
        return json;
    }
    let is_plain = |character: char| escaped(&character.to_string()).starts_with(character);
    json.chars()
        .map(|each| if is_plain(each) { each.to_string() } else { format!("\\u{:04x}", u32::from(each)) })
        .collect()
}

impl Format {
    pub fn report(self, path: &Path, input: &Input, report: &Report) -> String {
        if report.diagnostics.is_empty() && self != Self::Json {
            return String::new();
        }
        self.render(path, &Renderer::new(&shown(path), input), report)
    }

    pub fn input_error(self, path: &Path, error: &InputError) -> String {
        let (renderer, diagnostic) = Renderer::for_error(&shown(path), error);
        self.render(path, &renderer, &Report { diagnostics: vec![diagnostic], truncated: false })
    }

    fn render(self, path: &Path, renderer: &Renderer, report: &Report) -> String {
        let diagnostics = report.diagnostics.iter();
        let text: String = match self {
            Self::Human => diagnostics.map(|each| renderer.human(each, files::errors_are_colored()) + "\n\n").collect(),
            Self::Short => diagnostics.map(|each| renderer.short(each) + "\n").collect(),
            Self::Json => {
                let located = |diagnostic| {
                    let (line, column) = renderer.line_and_column(diagnostic).unzip();
                    JsonDiagnostic { diagnostic, line, column }
                };
                let (path, valid, truncated) = (&path.to_string_lossy(), report.is_valid(), report.truncated);
                let module = JsonModule { path, valid, diagnostics: diagnostics.map(located).collect(), truncated };
                return safe_for_terminals(serde_json::to_string(&module).expect("a report is plain data")) + "\n";
            }
        };
        if report.truncated {
            format!("{text}note: stopped at the limit of {MAX_DIAGNOSTICS} errors in one module\n")
        } else {
            text
        }
    }
}

/// Prints why the file at `path` holds no module.
pub fn print_input_error(path: &Path, error: &InputError) -> Failure {
    files::print_error(&Format::Human.input_error(path, error));
    Failure::Invalid
}

/// Prints a report for people.
pub fn print_report(path: &Path, input: &Input, report: &Report) {
    files::print_error(&Format::Human.report(path, input, report));
}

/// "1 check", "2 checks".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
