//! What holds for a whole reduction.

use std::assert_matches;
use std::collections::HashSet;
use std::sync::Mutex;

use spirule::reduce::{Error, Keep, Outcome, Reducer, Reduction, Settings, Test, Validity};

use super::*;

fn reduce(source: &str, settings: Settings, test: &dyn Test) -> Reduction {
    Reducer::new(&validator(), settings).run(&words(source), test).unwrap()
}

#[test]
fn one_instruction_is_found_in_few_steps() {
    let settings = Settings { fail_on_validation_error: true, ..Settings::default() };
    let reduction = reduce(SHADER, settings, &has(Op::FDiv));
    assert_matches!(reduction.outcome, Outcome::Complete);
    assert_eq!(code(&reduction.words), [Op::Label, Op::FDiv, Op::Return, Op::FunctionEnd]);
    assert!(reduction.steps <= 16, "{} steps", reduction.steps);
    let module = Module::decode(&reduction.words);
    assert_eq!(module.header().bound as usize, module.instructions().filter_map(|each| each.result()).count() + 1);
}

#[test]
fn the_test_sees_valid_modules_once_each_and_no_undef() {
    let (seen, validator) = (Mutex::new(HashSet::new()), validator());
    let test = |words: &[u32]| {
        assert!(validator.is_valid(words));
        assert!(seen.lock().unwrap().insert(words.to_vec()));
        assert_eq!(count(words, Op::Undef), 0);
        [Op::FMul, Op::Phi, Op::Switch, Op::Store].into_iter().all(|op| has(op)(words))
    };
    let reduction = reduce(SHADER, Settings::default(), &test);
    assert_eq!(seen.lock().unwrap().len(), reduction.steps as usize + 1);
    assert_eq!(count(&reduction.words, Op::LoopMerge), 0);
}

#[test]
fn undef_comes_when_asked_for() {
    let reduction = reduce(SHADER, Settings { allow_undef: true, ..Settings::default() }, &has(Op::FNegate));
    assert_eq!(count(&reduction.words, Op::Undef), 1);
}

#[test]
fn jobs_do_not_change_the_result() {
    // Erratic, so that any change in the order of the candidates shows.
    let input = words(SHADER);
    let test = |words: &[u32]| words == input || has(Op::FMul)(words) && !words.len().is_multiple_of(3);
    for step_limit in [9, 2500] {
        let results = [1, 2, 7].map(|jobs| reduce(SHADER, Settings { jobs, step_limit, ..Settings::default() }, &test));
        assert!(results[0].words.len() < input.len());
        assert!(results.iter().all(|each| (&each.words, each.steps) == (&results[0].words, results[0].steps)));
    }
}

#[test]
fn a_test_can_look_for_an_id() {
    let quotient = id("quotient");
    let test = |words: &[u32]| Module::decode(words).definition(quotient).is_some_and(|each| each.op() == Op::FDiv);
    let reduction = reduce(SHADER, Settings::default(), &test);
    assert!(test(&reduction.words));
    assert_eq!(code(&reduction.words).len(), 4);
}

#[test]
fn what_is_unused_stays_if_it_matters() {
    let source = SHADER.replace("%action =", "%sampler = OpTypeSampler\n%action =");
    let reduction = reduce(&source, Settings::default(), &has(Op::TypeSampler));
    assert_eq!((count(&reduction.words, Op::TypeSampler), count(&reduction.words, Op::TypeFloat)), (1, 0));
}

#[test]
fn a_target_function_is_all_that_changes() {
    let settings = |target| Settings { target_function: Some(target), ..Settings::default() };
    let reduced = reduce(SHADER, settings(id("ratio")), &|_: &[u32]| true).words;
    assert_eq!(count(&reduced, Op::FDiv), 0);
    for op in [Op::Name, Op::Capability, Op::EntryPoint, Op::FunctionParameter, Op::Label, Op::FMul, Op::Constant] {
        assert_eq!(count(&reduced, op), count(&words(SHADER), op), "{op:?}");
    }
    let result = Reducer::new(&validator(), settings(id("float"))).run(&words(SHADER), &has(Op::FDiv));
    assert_matches!(result, Err(Error::NoSuchFunction(_)));
}

#[test]
fn a_bad_start_is_reported() {
    let outcome = |source: &str, op| reduce(source, Settings::default(), &has(op)).outcome;
    assert_matches!(outcome(SHADER, Op::Kill), Outcome::InitialStateNotInteresting);
    assert_matches!(outcome(&broken(), Op::FDiv), Outcome::InitialStateInvalid(errors) if errors.len() == 1);
    let (validator, input) = (validator(), words(SHADER));
    let reducer = Reducer::new(&validator, Settings { validity: Validity::Any, ..Settings::default() });
    let reduction = reducer.run(&input[..input.len() - 3], &has(Op::FDiv)).unwrap();
    assert_matches!(reduction.outcome, Outcome::InitialStateInvalid(_));
}

#[test]
fn an_error_is_kept_and_none_is_added() {
    let validator = validator();
    let rules = |words: &[u32]| validator.validate(words).diagnostics.into_iter().map(|each| each.rule).collect();
    let before: Vec<_> = rules(&words(&broken()));
    let settings = Settings { validity: Validity::NoNewErrors, ..Settings::default() };
    let reduced = reduce(&broken(), settings, &Keep { validator: &validator, rule: &before[0] }).words;
    assert_eq!(rules(&reduced), before);
    assert_eq!(code(&reduced), [Op::Label, Op::FNegate, Op::FMul, Op::Return, Op::FunctionEnd]);
}

#[test]
fn invalid_modules_are_tested_when_allowed() {
    let reduced = reduce(SHADER, Settings { validity: Validity::Any, ..Settings::default() }, &has(Op::FDiv)).words;
    assert_eq!((count(&reduced, Op::FDiv), count(&reduced, Op::Capability)), (1, 0));
}

#[test]
fn damaged_modules_do_not_panic() {
    let (validator, input) = (validator(), words(SHADER));
    let reducer = Reducer::new(&validator, Settings::default());
    let mut decodable = 0;
    for at in (5..input.len()).step_by(3) {
        let mut damaged = input.clone();
        damaged[at] ^= 1 << (at % 4);
        let module = spirule::edit::Module::new(&Module::decode(&damaged));
        decodable += usize::from(Module::parse(&damaged).is_ok());
        for pass in &reducer.passes {
            pass.apply(&mut module.clone(), &pass.sites(&module));
        }
    }
    assert!(decodable > 50);
}
