//! What must hold for any module, tried on the cases and on seeded mutants of them.
#![cfg(feature = "cli")]

mod exercise;
mod found;
mod mutants;

use std::panic::{AssertUnwindSafe, catch_unwind};

use mutants::{SAMPLES, Sample, renumbered};
use spirule::loader::RuleSources;
use spirule::{Input, Options, Report, Validator};

fn on_a_new_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let thread = std::thread::Builder::new().stack_size(256 * 1024);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

/// Names each sample for which `property` panics.
fn for_each_sample(mut property: impl FnMut(&Sample, &Validator) + Send) {
    let (samples, mut failing) = (&*SAMPLES, Vec::new());
    on_a_new_small_stack(|| {
        for sample in samples {
            let validator = Validator::new(sample.options.clone()).unwrap();
            if catch_unwind(AssertUnwindSafe(|| property(sample, &validator))).is_err() {
                failing.push(&sample.name);
            }
        }
    });
    assert!(failing.is_empty(), "{failing:#?}");
}

fn rules_broken(report: Report) -> Vec<String> {
    let mut rules: Vec<String> = report.diagnostics.into_iter().map(|each| each.rule).collect();
    rules.sort();
    rules.dedup();
    rules
}

#[test]
fn assembling_a_disassembly_gives_the_module() {
    for_each_sample(|sample, validator| exercise::print(&sample.words, validator.is_valid(&sample.words)));
}

#[test]
fn diagnostics_render_and_agree_with_the_quick_verdict() {
    for_each_sample(|sample, validator| {
        if let Ok(input) = Input::from_bytes(bytemuck::cast_slice(&sample.words), None) {
            assert_eq!(exercise::validate_and_render(validator, &input).is_valid(), validator.is_valid(&sample.words));
        }
    });
}

#[test]
fn compiled_and_interpreted_rules_give_the_same_diagnostics() {
    let mut sources = RuleSources::with_folders(&[]).unwrap();
    sources.extends_built_in = false;
    let rules = on_a_new_small_stack(|| sources.rules().unwrap());
    for_each_sample(|sample, compiled| {
        let interpreted = Validator::with_rules(rules.clone(), sample.options.clone()).unwrap();
        assert_eq!(compiled.validate(&sample.words), interpreted.validate(&sample.words));
    });
}

#[test]
fn byte_order_changes_no_diagnostic() {
    for_each_sample(|sample, validator| {
        if sample.words.first() == Some(&spirule::binary::MAGIC) {
            let swapped: Vec<u32> = sample.words.iter().map(|word| word.swap_bytes()).collect();
            assert_eq!(validator.validate(&sample.words), validator.validate(&swapped));
        }
    });
}

#[test]
fn renumbering_ids_changes_no_verdict() {
    let mut tried = 0;
    for_each_sample(|sample, _| {
        let validator = Validator::new(Options { max_id_bound: Some(u32::MAX), ..sample.options.clone() }).unwrap();
        let expected = rules_broken(validator.validate(&sample.words));
        // Backwards, then spread out, then half of them as high as ids go.
        type Renumber = fn(u32) -> u32;
        let numberings: [(u32, Renumber); 3] = [
            (3000, |id| 3000 - id),
            (4_000_000, |id| id * 1499),
            (u32::MAX, |id| if id % 2 == 0 { id } else { u32::MAX - id }),
        ];
        for words in numberings.into_iter().filter_map(|(bound, new)| renumbered(&sample.words, bound, new)) {
            assert_eq!(rules_broken(validator.validate(&words)), expected);
            tried += 1;
        }
    });
    assert!(tried > 2 * SAMPLES.len());
}

#[test]
fn earlier_modules_leave_nothing_behind() {
    for_each_sample(|sample, validator| {
        assert_eq!(validator.validate(&sample.words), on_a_new_small_stack(|| validator.validate(&sample.words)));
    });
}

#[test]
fn rewriting_keeps_a_valid_module_valid() {
    let mut rewritten = 0;
    for_each_sample(|sample, validator| {
        rewritten += exercise::transform(validator, &sample.words, validator.is_valid(&sample.words));
    });
    assert!(rewritten > 0);
}
