//! `spirule val --trace`.

use std::path::PathBuf;

use spirule::{Input, Validator};

use super::{Failure, Outcome, files};

/// A rule on every instruction of a large module would bury its reader.
const MAX_RUNS: usize = 1000;

pub fn trace<'p>(validator: &Validator, id: &str, paths: impl Iterator<Item = &'p PathBuf>) -> Outcome {
    let ids = validator.rules().program().rules.iter().map(|rule| rule.id.as_str());
    let nearest = ids.min_by_key(|each| strsim::damerau_levenshtein(id, each)).unwrap_or_default();
    if nearest != id {
        return Err(Failure::because(format!("{id:?} is no rule id; the nearest is {nearest:?}")));
    }
    let sources = super::load(&validator.options().rules)?.sources;
    for path in paths {
        if files::is_stream(path) {
            return Err(Failure::because("--trace reads its input twice, so it needs a file"));
        }
        // Validation comes next, and reports what cannot be read.
        let Ok(bytes) = files::read(path) else { continue };
        let Ok(input) = Input::from_bytes(&bytes, validator.options().environment) else { continue };
        let (mut text, mut runs) = (String::new(), 0);
        validator.trace(&input, id, |trace| {
            let subject =
                trace.subject.map_or("the module".to_owned(), |(number, text)| format!("instruction {number}: {text}"));
            text += &format!("{id} {} on {subject}\n", if trace.passed { "passes" } else { "FAILS" });
            for (span, value) in trace.steps {
                let written = sources.text(span).split_whitespace().collect::<Vec<_>>().join(" ");
                text += &format!("    {}  =>  {value}\n", written.replace(char::is_control, "?"));
            }
            runs += 1;
            runs < MAX_RUNS
        });
        let ending = if runs == MAX_RUNS { ", which is the limit" } else { "" };
        files::print_error(&format!("{text}{id} ran {runs} time(s) in {path:?}{ending}\n\n"));
    }
    Ok(())
}
