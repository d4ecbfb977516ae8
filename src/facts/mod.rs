//! What rules can ask about a module. Each file in facts/ is implemented by the one of its name here.
//!
//! A fact computes and never judges, accepts absent and ill-formed arguments, and does its work on first demand.

mod calls;
mod control_flow;
mod decoration_index;
mod decorations;
mod instructions;
mod lists;
mod module;
mod reads;
mod value;

use std::cell::{OnceCell, RefCell};

use bumpalo::Bump;
use hashbrown::{HashMap, HashSet};

pub(crate) use lists::Keyed;
pub(crate) use module::enumerant_of;
pub(crate) use reads::{Reads, View};
pub(crate) use value::{ABSENT, Handle, List, Scalar, int};

use crate::Options;
use crate::analysis::Uses;
use crate::binary::{Id, Module};
use crate::grammar::Op;

/// The elements of long lists, by [`List::identity`].
type SearchedLists = HashMap<(usize, u32, u16), HashSet<i64>>;

pub(crate) struct Facts<'m> {
    pub module: &'m Module<'m>,
    pub options: &'m Options,
    /// Whether any strict check can be reported, and so is worth running.
    pub runs_strict: bool,
    /// Holds the lists that rules build.
    pub arena: &'m Bump,

    arrays: reads::Arrays<'m>,
    labels: &'m [u32],

    capabilities: &'m module::Capabilities,
    extensions: module::Extensions,
    decorations: decoration_index::IndexedDecorations<'m>,
    calls: calls::Calls,
    control_flow: control_flow::ControlFlow,
    /// Without and with implicit users.
    uses: [OnceCell<Uses>; 2],
    /// By the type's ordinal.
    first_values: OnceCell<Vec<Id>>,
    searched_lists: RefCell<SearchedLists>,
}

impl<'m> Facts<'m> {
    #[inline(always)]
    pub fn new(module: &'m Module<'m>, options: &'m Options, runs_strict: bool, arena: &'m Bump) -> Self {
        Self {
            module,
            options,
            runs_strict,
            arena,
            arrays: reads::Arrays::of(module),
            labels: module.alike(Op::Label),
            capabilities: module::Capabilities::of(module, arena),
            extensions: module::Extensions::of(module),
            decorations: decoration_index::IndexedDecorations::new(module, arena),
            calls: calls::Calls::default(),
            control_flow: control_flow::ControlFlow::default(),
            uses: Default::default(),
            first_values: OnceCell::new(),
            searched_lists: RefCell::default(),
        }
    }
}
