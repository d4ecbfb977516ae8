//! Case files: assembly whose comments say what the validator must report.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::{Args, FromArgMatches};
use spirule_compiler::source::read_text;

use crate::{Diagnostic, Input, Options, Renderer, Rules, Severity, Validator};

/// A line that starts so begins another module.
const SEPARATOR: &str = "; ---";
const OPTIONS: &str = "; options:";

/// One or more modules, with their options and expected diagnostics.
pub struct CaseFile {
    /// Where it was read.
    pub path: PathBuf,
    /// All of it.
    pub text: String,
}

/// A comment such as `; error[constant.null]: has no null value`.
#[derive(Clone, Debug)]
pub struct Expectation {
    /// The line of the comment, or of the last instruction before it. It is `None` before the first instruction.
    pub line: Option<usize>,
    /// `error` or `warning`.
    pub severity: Severity,
    /// The rule's id.
    pub rule: String,
    /// The bytes of the file that must occur in the diagnostic's VUIDs or message.
    pub substring: Range<usize>,
}

/// A way in which a case fails.
#[derive(Debug)]
pub enum Mismatch {
    /// The options on or after this line cannot be used.
    Options(usize, String),
    /// Nothing was reported for this comment.
    Missing(Expectation),
    /// No comment expects this, which is on this line.
    Unexpected(Option<usize>, Diagnostic),
    /// The rule and the line are right, but the message lacks the substring.
    Wording(Expectation, Diagnostic),
}

/// What running a case file gave.
#[derive(Default)]
pub struct Outcome {
    /// Each expectation that was met, and by what.
    pub met: Vec<(Expectation, Diagnostic)>,
    /// Empty if the file passes.
    pub mismatches: Vec<Mismatch>,
}

impl CaseFile {
    /// Reads one file.
    pub fn read(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.to_owned(), text: read_text(path)? })
    }

    /// Reads a file, or every `.spvasm` file under a folder.
    pub fn find(path: &Path) -> io::Result<Vec<Self>> {
        let is_case = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || entry.path().extension().is_some_and(|own| own == "spvasm")
        };
        let entries: Vec<_> =
            walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().collect::<Result<_, _>>()?;
        entries
            .iter()
            .filter(|entry| entry.file_type().is_file() && is_case(entry))
            .map(|entry| Self::read(entry.path()))
            .collect()
    }

    /// The bytes of each module.
    pub fn modules(&self) -> Vec<Range<usize>> {
        let separators =
            self.text.match_indices(SEPARATOR).map(|(at, _)| at).filter(|&at| self.text[..at].ends_with('\n'));
        let bounds: Vec<usize> = [0].into_iter().chain(separators).chain([self.text.len()]).collect();
        let holds_code = |module: &Range<usize>| !self.text[module.clone()].lines().all(is_comment);
        bounds.windows(2).map(|pair| pair[0]..pair[1]).filter(holds_code).collect()
    }

    /// The line, from 1, that holds a byte.
    pub fn line_at(&self, offset: usize) -> usize {
        self.text[..offset].matches('\n').count() + 1
    }

    /// The options of one of [`CaseFile::modules`].
    pub fn options(&self, module: Range<usize>) -> Result<Options, String> {
        let words =
            self.text[module].lines().filter_map(|line| line.strip_prefix(OPTIONS)).flat_map(str::split_whitespace);
        let matches =
            Options::augment_args(clap::Command::new("options").no_binary_name(true)).try_get_matches_from(words);
        matches.and_then(|matches| Options::from_arg_matches(&matches)).map_err(|error| error.to_string())
    }

    /// Validates each module, and compares.
    pub fn run(&self, rules: &Rules) -> Outcome {
        let mut outcome = Outcome::default();
        let modules = self.modules();
        if modules.is_empty() {
            outcome.mismatches.push(Mismatch::Options(1, "the file holds no module".to_owned()));
        }
        for module in modules {
            let validator = (self.options(module.clone()))
                .and_then(|options| Validator::with_rules(rules.clone(), options).map_err(|error| error.to_string()));
            match validator {
                Ok(validator) => {
                    self.compare(self.expectations(module.clone()), self.diagnostics(module, &validator), &mut outcome)
                }
                Err(reason) => outcome.mismatches.push(Mismatch::Options(self.line_at(module.start), reason)),
            }
        }
        outcome
    }

    fn diagnostics(&self, module: Range<usize>, validator: &Validator) -> Vec<(Option<usize>, Diagnostic)> {
        let lines_before = self.line_at(module.start) - 1;
        let located = |renderer: &Renderer, diagnostic: Diagnostic| {
            (renderer.line_and_column(&diagnostic).map(|(line, _)| lines_before + line), diagnostic)
        };
        match Input::from_bytes(self.text[module].as_bytes(), validator.options().environment) {
            Ok(input) => {
                let renderer = Renderer::new("", &input);
                validator.validate_input(&input).diagnostics.into_iter().map(|each| located(&renderer, each)).collect()
            }
            Err(error) => {
                let (renderer, diagnostic) = Renderer::for_error("", &error);
                vec![located(&renderer, diagnostic)]
            }
        }
    }

    /// The comments in one of [`CaseFile::modules`] that expect a diagnostic.
    pub fn expectations(&self, module: Range<usize>) -> Vec<Expectation> {
        let (mut found, mut line, mut offset) = (Vec::new(), None, module.start);
        for (number, text) in (self.line_at(module.start)..).zip(self.text[module].split_inclusive('\n')) {
            line = if is_comment(text) { line } else { Some(number) };
            for (marker, severity) in [("; error[", Severity::Error), ("; warning[", Severity::Warning)] {
                if let Some((rule, rest)) = text.split_once(marker).and_then(|(_, rest)| rest.split_once(']')) {
                    let rest = rest.trim_start_matches([':', ' ']);
                    let start = offset + text.len() - rest.len();
                    found.push(Expectation {
                        line,
                        severity,
                        rule: rule.to_owned(),
                        substring: start..start + rest.trim_end().len(),
                    });
                }
            }
            offset += text.len();
        }
        found
    }

    fn compare(
        &self,
        expected: Vec<Expectation>,
        mut reported: Vec<(Option<usize>, Diagnostic)>,
        outcome: &mut Outcome,
    ) {
        let mut take = |expectation: &Expectation, substring: &str| {
            let position = reported.iter().position(|(line, diagnostic)| {
                (*line, diagnostic.severity, &diagnostic.rule)
                    == (expectation.line, expectation.severity, &expectation.rule)
                    && worded(diagnostic).contains(substring)
            });
            position.map(|position| reported.remove(position).1)
        };
        let mut unmet = Vec::new();
        for expectation in expected {
            // An empty substring asserts nothing, so it is never met.
            match Some(&self.text[expectation.substring.clone()])
                .filter(|text| !text.is_empty())
                .and_then(|text| take(&expectation, text))
            {
                Some(diagnostic) => outcome.met.push((expectation, diagnostic)),
                None => unmet.push(expectation),
            }
        }
        for expectation in unmet {
            outcome.mismatches.push(match take(&expectation, "") {
                Some(diagnostic) => Mismatch::Wording(expectation, diagnostic),
                None => Mismatch::Missing(expectation),
            });
        }
        outcome
            .mismatches
            .extend(reported.into_iter().map(|(line, diagnostic)| Mismatch::Unexpected(line, diagnostic)));
    }

    /// The text with the substring of each [`Mismatch::Wording`] replaced by the message. No rule id changes.
    pub fn blessed(&self, outcome: &Outcome) -> String {
        let mut changes: Vec<(&Range<usize>, &Diagnostic)> = Vec::new();
        for mismatch in &outcome.mismatches {
            if let Mismatch::Wording(expectation, diagnostic) = mismatch {
                changes.push((&expectation.substring, diagnostic));
            }
        }
        changes.sort_by_key(|(substring, _)| std::cmp::Reverse(substring.start));
        let mut text = self.text.clone();
        for (substring, diagnostic) in changes {
            let lead = match text[..substring.start].chars().next_back() {
                Some(']') => ": ",
                Some(':') => " ",
                _ => "",
            };
            text.replace_range(substring.clone(), &format!("{lead}{}", worded(diagnostic)));
        }
        text
    }

    /// One line that starts with the place.
    pub fn describe(&self, mismatch: &Mismatch) -> String {
        let quoted = |expectation: &Expectation| format!("{:?}", &self.text[expectation.substring.clone()]);
        let own_line = |expectation: &Expectation| self.line_at(expectation.substring.start);
        let (line, problem) = match mismatch {
            Mismatch::Options(line, reason) => (*line, reason.trim_end().to_owned()),
            Mismatch::Missing(each) => {
                (own_line(each), format!("missing {}[{}]: {}", each.severity, each.rule, quoted(each)))
            }
            Mismatch::Unexpected(line, diagnostic) => (line.unwrap_or(1), format!("unexpected {diagnostic}")),
            Mismatch::Wording(each, diagnostic) => {
                (own_line(each), format!("expected {} in {diagnostic}", quoted(each)))
            }
        };
        format!("{}:{line}: {problem}", crate::engine::escaped(&self.path.to_string_lossy()))
    }
}

/// What a substring is looked for in.
fn worded(diagnostic: &Diagnostic) -> String {
    diagnostic.vuids.iter().map(|vuid| format!("[{vuid}] ")).chain([diagnostic.message.clone()]).collect()
}

fn is_comment(line: &str) -> bool {
    line.trim_start().chars().next().is_none_or(|first| first == ';')
}
