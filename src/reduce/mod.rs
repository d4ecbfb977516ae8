//! Shrinks a module while it stays interesting, and validates every step.
//!
//! ```
//! use spirule::grammar::Op;
//! use spirule::reduce::{Outcome, Reducer, Settings};
//! use spirule::{Options, Validator, binary::Module};
//!
//! fn smallest_with_a_division(words: &[u32]) -> Result<Vec<u32>, Box<dyn std::error::Error>> {
//!     let validator = Validator::new(Options::default())?;
//!     let divides = |words: &[u32]| !Module::decode(words).every(Op::FDiv).is_empty();
//!     let reduction = Reducer::new(&validator, Settings::default()).run(words, &divides)?;
//!     match reduction.outcome {
//!         Outcome::Complete | Outcome::StepLimit => Ok(reduction.words),
//!         outcome => Err(outcome.to_string().into()),
//!     }
//! }
//! ```

mod bisection;
mod gate;
mod pass;
mod passes;
mod search;

use std::{fmt, io};

use gate::Gate;
pub use pass::{Pass, Site, Stage};
use search::Search;

use crate::edit::Module;
use crate::grammar::Op;
use crate::{Diagnostic, Validator, binary};

/// Says whether a module still shows what is being reproduced. A closure that gives a `bool` is one.
pub trait Test: Sync {
    /// An error ends the reduction. With several jobs, this is called from several threads.
    fn is_interesting(&self, words: &[u32]) -> io::Result<bool>;
}

impl<F: Fn(&[u32]) -> bool + Sync> Test for F {
    fn is_interesting(&self, words: &[u32]) -> io::Result<bool> {
        Ok(self(words))
    }
}

/// The test that a module still breaks a rule. It goes with [`Validity::NoNewErrors`].
pub struct Keep<'a> {
    /// The validator that reports the error.
    pub validator: &'a Validator,
    /// The rule's id, or one of its VUIDs.
    pub rule: &'a str,
}

impl Keep<'_> {
    /// Whether a diagnostic is of the rule to keep.
    pub fn matches(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.rule == self.rule || diagnostic.vuids.iter().any(|vuid| vuid == self.rule)
    }
}

impl Test for Keep<'_> {
    fn is_interesting(&self, words: &[u32]) -> io::Result<bool> {
        Ok(self.validator.validate(words).diagnostics.iter().any(|diagnostic| self.matches(diagnostic)))
    }
}

/// Which modules the test gets to see.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Validity {
    /// Valid ones, apart from the strict errors that the input has.
    #[default]
    Valid,
    /// Those with no error beyond the input's.
    NoNewErrors,
    /// Any. Those with no new error come first, since they take fewer tests.
    Any,
}

/// How to reduce.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The most candidates to test. The default is 2500.
    pub step_limit: u32,
    /// Stop with [`Error::InvalidCandidate`] instead of dropping an invalid candidate.
    pub fail_on_validation_error: bool,
    /// Change only the function with this id, apart from adding constants and dropping what describes its ids.
    pub target_function: Option<u32>,
    /// Which modules the test gets to see.
    pub validity: Validity,
    /// Replace values with OpUndef instead of constants.
    pub allow_undef: bool,
    /// How many tests may run at once. The result does not depend on it.
    pub jobs: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            step_limit: 2500,
            fail_on_validation_error: false,
            target_function: None,
            validity: Validity::Valid,
            allow_undef: false,
            jobs: 1,
        }
    }
}

/// How a reduction ended.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// No pass can change the module further.
    Complete,
    /// There was more to try after [`Settings::step_limit`] candidates.
    StepLimit,
    /// The input has these errors.
    InitialStateInvalid(Vec<Diagnostic>),
    /// The test refuses the input itself.
    InitialStateNotInteresting,
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Complete => "complete",
            Self::StepLimit => "reached the step limit",
            Self::InitialStateInvalid(_) => "initial state invalid",
            Self::InitialStateNotInteresting => "initial state not interesting",
        })
    }
}

/// The result of a reduction.
#[derive(Clone, Debug)]
pub struct Reduction {
    /// How it ended.
    pub outcome: Outcome,
    /// The last interesting module, or the input if there was none.
    pub words: Vec<u32>,
    /// How many candidates were tested, not counting the input or those that spare jobs tested in vain.
    pub steps: u32,
}

/// The state of a reduction after a test.
pub struct Progress<'a> {
    /// The pass that is running.
    pub pass: &'a str,
    /// As [`Reduction::steps`].
    pub steps: u32,
    /// The best module so far.
    pub best: &'a [u32],
    /// Whether this test found it.
    pub improved: bool,
}

/// Why a reduction was cut short.
#[derive(Debug)]
pub enum Error {
    /// A pass made an invalid module, under [`Settings::fail_on_validation_error`].
    InvalidCandidate {
        /// The pass's name.
        pass: String,
        /// The module.
        words: Vec<u32>,
        /// What is wrong with it.
        errors: Vec<Diagnostic>,
    },
    /// [`Settings::target_function`] names no function.
    NoSuchFunction(u32),
    /// The test or the observer failed.
    Io(io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::InvalidCandidate { pass, .. } => write!(out, "the pass {pass:?} made an invalid module"),
            Self::NoSuchFunction(id) => write!(out, "the target %{id} is not a function of the module"),
            Self::Io(error) => error.fmt(out),
        }
    }
}

impl std::error::Error for Error {}

/// Runs passes until none makes progress.
pub struct Reducer<'v> {
    validator: &'v Validator,
    settings: Settings,
    /// The built-in passes at first. Within a stage they run in this order.
    pub passes: Vec<Box<dyn Pass>>,
}

impl<'v> Reducer<'v> {
    /// A reducer with the built-in passes.
    pub fn new(validator: &'v Validator, settings: Settings) -> Self {
        Self { validator, passes: passes::built_in(settings.allow_undef), settings }
    }

    /// Reduces a module.
    pub fn run(&self, words: &[u32], test: &dyn Test) -> Result<Reduction, Error> {
        self.run_observed(words, test, &mut |_| Ok(()))
    }

    /// Like [`Reducer::run`], and calls `observe` after each step, starting with the input once it proves interesting.
    pub fn run_observed(
        &self,
        words: &[u32],
        test: &dyn Test,
        observe: &mut dyn FnMut(Progress) -> io::Result<()>,
    ) -> Result<Reduction, Error> {
        let untouched = |outcome| Ok(Reduction { outcome, words: words.to_vec(), steps: 0 });
        let decoded = binary::Module::decode(words);
        let module = Module::new(&decoded);
        let mut errors = gate::errors(self.validator, words);
        // An instruction with bad operands can be carried along as it is. One that cannot be delimited cannot.
        let editable = module.to_words().is_ok_and(|encoded| encoded == decoded.words());
        if !editable || self.settings.validity == Validity::Valid && errors.iter().any(|error| !error.strict) {
            errors.retain(|error| !error.strict);
            return untouched(Outcome::InitialStateInvalid(errors));
        }
        if let Some(id) = self.settings.target_function
            && decoded.definition(id).is_none_or(|target| target.op() != Op::Function)
        {
            return Err(Error::NoSuchFunction(id));
        }
        if !test.is_interesting(words).map_err(Error::Io)? {
            return untouched(Outcome::InitialStateNotInteresting);
        }
        observe(Progress { pass: "", steps: 0, best: words, improved: true }).map_err(Error::Io)?;
        let gate = Gate::new(self.validator, words, &errors);
        Search::new(self, gate, test, observe, module, words.to_vec()).run()
    }
}
