//! Case files: assembly whose comments say what the validator must report.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::{Args, FromArgMatches};
use encoding_rs::Encoding;
use spirule_compiler::folder::{explained, walk};
use spirule_compiler::source::read_text;

use crate::{Diagnostic, Input, Options, Renderer, Rules, Severity, Validator};

/// A line that starts so begins another module.
const SEPARATOR: &str = "; ---";
const OPTIONS: &str = "options:";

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
    /// This comment names a rule that does not exist, and this id is the nearest.
    UnknownRule(Expectation, String),
    /// No comment expects this, which is on this line or, if it points at no instruction, in the module that starts there.
    Unexpected(usize, Diagnostic),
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
            walk(path).sort_by_file_name().into_iter().collect::<Result<_, _>>().map_err(explained)?;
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
        bounds.array_windows().map(|&[start, end]| start..end).filter(holds_code).collect()
    }

    /// The line, from 1, that holds a byte.
    pub fn line_at(&self, offset: usize) -> usize {
        self.text[..offset].matches('\n').count() + 1
    }

    /// The options of one of [`CaseFile::modules`].
    pub fn options(&self, module: Range<usize>) -> Result<Options, String> {
        let words =
            self.text[module].lines().filter_map(|line| after_semicolon(line, OPTIONS)).flat_map(str::split_whitespace);
        let matches =
            Options::augment_args(clap::Command::new("options").no_binary_name(true)).try_get_matches_from(words);
        match matches.and_then(|matches| Options::from_arg_matches(&matches)) {
            Ok(options) if options.rules.is_empty() => Ok(options),
            Ok(_) => Err("a case cannot load rules; give --rules to the command".to_owned()),
            Err(error) => Err(error.to_string().lines().next().unwrap_or_default().replace("error: ", "")),
        }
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
                Ok(validator) => self.compare(module, &validator, &mut outcome),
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
            let expectation = |comment: &str| {
                let kinds = [("error[", Severity::Error), ("warning[", Severity::Warning)];
                let (rest, severity) =
                    kinds.into_iter().find_map(|(word, severity)| Some((after_semicolon(comment, word)?, severity)))?;
                let (rule, rest) = rest.split_once(']')?;
                let rest = rest.trim_start_matches([':', ' ', '\t']);
                let start = offset + text.len() - rest.len();
                Some(Expectation {
                    line,
                    severity,
                    rule: rule.to_owned(),
                    substring: start..start + rest.trim_end().len(),
                })
            };
            found.extend(text.match_indices(';').find_map(|(at, _)| expectation(&text[at..])));
            offset += text.len();
        }
        found
    }

    fn compare(&self, module: Range<usize>, validator: &Validator, outcome: &mut Outcome) {
        let (first_line, expected) = (self.line_at(module.start), self.expectations(module.clone()));
        let mut reported = self.diagnostics(module, validator);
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
                None => {
                    let ids = validator.rules().program().rules.iter().map(|rule| rule.id.as_str());
                    let ids = ids.chain([Diagnostic::ENCODING, Diagnostic::INPUT]);
                    match ids.min_by_key(|id| strsim::damerau_levenshtein(id, &expectation.rule)) {
                        Some(nearest) if nearest != expectation.rule => {
                            Mismatch::UnknownRule(expectation, nearest.to_owned())
                        }
                        _ => Mismatch::Missing(expectation),
                    }
                }
            });
        }
        outcome.mismatches.extend(
            reported.into_iter().map(|(line, diagnostic)| Mismatch::Unexpected(line.unwrap_or(first_line), diagnostic)),
        );
    }

    /// Rewrites the file, in its own encoding, with the message for the substring of each [`Mismatch::Wording`]. No
    /// rule id changes.
    pub fn bless(&self, outcome: &Outcome) -> io::Result<()> {
        let old = std::fs::read(&self.path)?;
        let (encoding, mark) = Encoding::for_bom(&old).unwrap_or((encoding_rs::UTF_8, 0));
        let encoded = |text: &str| -> Vec<u8> {
            match encoding.name() {
                "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                _ => text.into(),
            }
        };
        if encoded(&self.text) != old[mark..] {
            return Err(io::Error::other("it has changed since it was read, or is neither UTF-8 nor UTF-16"));
        }
        crate::write_atomically(&self.path, &[&old[..mark], &encoded(&self.blessed(outcome))].concat())
    }

    fn blessed(&self, outcome: &Outcome) -> String {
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
            Mismatch::UnknownRule(each, nearest) => {
                (own_line(each), format!("no rule has the id `{}`; the nearest is `{nearest}`", each.rule))
            }
            Mismatch::Unexpected(line, diagnostic) => (*line, format!("unexpected {diagnostic}")),
            Mismatch::Wording(each, diagnostic) => {
                (own_line(each), format!("expected {} in {diagnostic}", quoted(each)))
            }
        };
        crate::escaped(&format!("{}:{line}: {problem}", self.path.display()))
    }
}

/// What a substring is looked for in.
fn worded(diagnostic: &Diagnostic) -> String {
    diagnostic.vuids.iter().map(|vuid| format!("[{vuid}] ")).chain([diagnostic.message.clone()]).collect()
}

/// The rest of a comment that starts with `word`, however it is spaced.
fn after_semicolon<'t>(comment: &'t str, word: &str) -> Option<&'t str> {
    comment.trim_start().strip_prefix(';')?.trim_start().strip_prefix(word)
}

fn is_comment(line: &str) -> bool {
    line.trim_start().chars().next().is_none_or(|first| first == ';')
}
