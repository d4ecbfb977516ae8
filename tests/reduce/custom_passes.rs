//! Passes that a library user adds.

use std::assert_matches;

use spirule::edit::{self, Additions, Instruction};
use spirule::reduce::{Error, Outcome, Pass, Reducer, Reduction, Settings, Site};

use super::*;

/// Removes global values, needed or not.
struct RemoveBlindly;

impl Pass for RemoveBlindly {
    fn name(&self) -> &str {
        "remove blindly"
    }

    fn sites(&self, module: &edit::Module) -> Vec<Site> {
        let globals = 0..module.section_end(edit::Section::Globals);
        globals.filter(|&at| module.instructions[at].result_type.is_some()).map(Site::at).collect()
    }

    fn apply(&self, module: &mut edit::Module, sites: &[Site]) {
        let ids: Vec<_> = sites.iter().map(|site| module.instructions[site.instruction].result).collect();
        module.instructions.retain(|each| !ids.contains(&each.result));
    }
}

/// Never runs out of things to do.
struct DuplicateLocal;

impl Pass for DuplicateLocal {
    fn name(&self) -> &str {
        "duplicate a local variable"
    }

    fn sites(&self, module: &edit::Module) -> Vec<Site> {
        module.instructions.iter().rposition(|each| each.op == Op::Variable).map(Site::at).into_iter().collect()
    }

    fn apply(&self, module: &mut edit::Module, sites: &[Site]) {
        let (at, mut additions) = (sites[0].instruction, Additions::new(module));
        let copy = Instruction { result: Some(additions.fresh_id()), ..module.instructions[at].clone() };
        module.instructions.insert(at, copy);
        additions.apply(module).unwrap();
    }
}

fn run(pass: impl Pass + 'static, source: &str, options: Options, settings: Settings) -> Result<Reduction, Error> {
    let validator = validator_with(options);
    let mut reducer = Reducer::new(&validator, settings);
    reducer.passes = vec![Box::new(pass)];
    reducer.run(&words(source), &|_: &[u32]| true)
}

#[test]
fn blind_removal_makes_no_progress_where_all_is_referenced() {
    let reduction = run(RemoveBlindly, SHADER, Options::default(), Settings::default()).unwrap();
    assert_matches!(reduction.outcome, Outcome::Complete);
    assert_eq!((reduction.words, reduction.steps), (words(SHADER), 0));
}

#[test]
fn blind_removal_takes_exactly_the_unreferenced_constant() {
    let source = SHADER.replace("%half =", "%spare = OpConstant %int 77\n%half =");
    let mut expected = edit::Module::parse(&words(&source)).unwrap();
    expected.instructions.retain(|each| (each.op, each.word(0)) != (Op::Constant, Some(77)));
    let reduction = run(RemoveBlindly, &source, Options::default(), Settings::default()).unwrap();
    assert_eq!(reduction.words, expected.to_words().unwrap());
    assert_eq!(reduction.words.len(), words(SHADER).len());
}

#[test]
fn an_invalid_candidate_can_stop_the_run() {
    let settings = Settings { fail_on_validation_error: true, ..Settings::default() };
    let Err(Error::InvalidCandidate { pass, errors, .. }) = run(RemoveBlindly, SHADER, Options::default(), settings)
    else {
        panic!("the run went on");
    };
    assert_eq!(pass, "remove blindly");
    assert!(!errors.is_empty());
}

fn misaligned() -> String {
    SHADER.replace("2 Offset 8", "2 Offset 9")
}

fn skipping_layout() -> Options {
    Options { skip_block_layout: true, ..vulkan() }
}

fn vulkan() -> Options {
    Options { environment: "vulkan1.3".parse().unwrap(), ..Options::default() }
}

#[test]
fn the_input_is_judged_under_the_options() {
    let outcome = |options| run(RemoveBlindly, &misaligned(), options, Settings::default()).unwrap().outcome;
    assert_matches!(outcome(vulkan()), Outcome::InitialStateInvalid(_));
    assert_matches!(outcome(skipping_layout()), Outcome::Complete);
}

#[test]
fn endless_growth_reaches_the_step_limit() {
    let settings = Settings { step_limit: 40, ..Settings::default() };
    let reduction = run(DuplicateLocal, &misaligned(), skipping_layout(), settings).unwrap();
    assert_matches!(reduction.outcome, Outcome::StepLimit);
    assert_eq!((reduction.steps, count(&reduction.words, Op::Variable)), (40, 42));
}

#[test]
fn candidates_are_judged_under_the_limits() {
    let options = Options { max_local_variables: Some(2), ..skipping_layout() };
    let reduction = run(DuplicateLocal, &misaligned(), options, Settings::default()).unwrap();
    assert_matches!(reduction.outcome, Outcome::Complete);
    assert_eq!((reduction.steps, count(&reduction.words, Op::Variable)), (1, 3));
}
