//! What a pass is to the search.

use crate::edit::Module;

/// A place where a pass can change a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// The position of an instruction. A reduction that targets one function takes only the sites inside it.
    pub instruction: usize,
    /// Tells apart the changes to one instruction, for example by operand. Its meaning is the pass's own.
    pub detail: usize,
}

impl Site {
    /// The only change to an instruction.
    pub fn at(instruction: usize) -> Self {
        Self { instruction, detail: 0 }
    }
}

/// When a pass runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// First in each round: it finds what matters.
    Coarse,
    /// Next: it removes what seldom matters. All of this stage and the last is first tried as a single candidate.
    Cleanup,
    /// Once the stages before it are stuck.
    Fine,
    /// Once, at the end.
    Last,
}

/// One kind of change. The search finds out at which sites it keeps the module interesting.
pub trait Pass {
    /// What the progress line and errors call it.
    fn name(&self) -> &str;

    /// Every place where it could change the module. Those that come first are tried first, and neighbours together.
    fn sites(&self, module: &Module) -> Vec<Site>;

    /// Makes the change at any selection of the sites that [`Pass::sites`] gave for this very module. Where two
    /// conflict, the earlier one should win.
    fn apply(&self, module: &mut Module, sites: &[Site]);

    /// When it runs.
    fn stage(&self) -> Stage {
        Stage::Fine
    }

    /// Whether its sites are guesses for the validator to sort out, as with capabilities that may or may not be
    /// needed. A wrong guess is not a candidate, so it never counts as a validation error.
    fn guesses(&self) -> bool {
        false
    }
}
