//! `spirule val --trace`.

use std::path::PathBuf;

use spirule::{Input, Validator, escaped};
use spirule_compiler::ir::Span;

use super::{Failure, Outcome, counted, files};

/// A rule on every instruction of a large module would bury its reader.
const MAX_RUNS: usize = 1000;

pub fn trace<'p>(validator: &Validator, id: &str, paths: impl Iterator<Item = &'p PathBuf>) -> Outcome {
    let rules = validator.rules().program().rules.iter();
    let Some(rule) = rules.min_by_key(|rule| strsim::damerau_levenshtein(id, &rule.id)) else { return Ok(()) };
    if rule.id != id {
        return Err(Failure::because(format!("{id:?} is no rule id; the nearest is {:?}", rule.id)));
    }
    let sources = super::load(&validator.options().rules)?.sources;
    let place = escaped(&sources.cite(rule.span));
    for path in paths {
        if files::is_stream(path) {
            return Err(Failure::because("--trace reads its input twice, so it needs a file"));
        }
        // Validation comes next, and reports what cannot be read.
        let Ok(bytes) = files::read(path) else { continue };
        let Ok(input) = Input::from_bytes(&bytes, validator.options().environment) else { continue };
        let (mut text, mut runs) = (String::new(), 0);
        validator.trace(&input, id, |trace| {
            let subject = trace.subject.map_or("the module".to_owned(), |(number, text)| match input.source() {
                Some((source, assembly)) if number < assembly.spans.len() => {
                    format!("line {}: {text}", source[..assembly.spans[number].start].matches('\n').count() + 1)
                }
                _ => format!("instruction {number}: {text}"),
            });
            text += &format!("{id} {} on {subject}\n", if trace.passed { "passes" } else { "FAILS" });
            let step = |(span, value): &(Span, String)| {
                let written = escaped(&sources.text(*span).split_whitespace().collect::<Vec<_>>().join(" "));
                let place = escaped(&sources.cite(*span));
                let place = place.rsplit(['/', '\\']).next().unwrap_or_default();
                (written != "this").then(|| format!("  {place}: {written}  =>  {value}\n"))
            };
            let mut steps: Vec<String> = trace.steps.iter().filter_map(step).collect();
            steps.dedup();
            text.extend(steps);
            runs += 1;
            runs < MAX_RUNS
        });
        let ending = if runs == MAX_RUNS { ", which is the limit" } else { "" };
        files::print_error(&format!("{text}{id} ({place}) ran {} in {path:?}{ending}\n\n", counted(runs, "time")));
    }
    Ok(())
}
