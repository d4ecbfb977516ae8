//! Rewrites a module so that it checks each access through a buffer device address as it runs.
//!
//! [`instrument`] rewrites the module, [`range_table`] lists the buffers that it may use, and [`Records`] reads what it
//! caught. docs/instrument.md describes both buffers.

mod access;
mod blocks;
mod buffers;
mod emitter;
mod pointers;
mod reach;
mod runtime;
mod stages;
mod zero;

use std::fmt;

pub use access::Obstacle;
pub use buffers::{AccessKind, BadRange, BadRecords, BufferRange, Record, Records, range_table};

use crate::analysis::{Decorations, Layouts};
use crate::binary::{DecodeError, Instruction, Module};
use crate::edit::{self, TooLarge};
use crate::grammar::Op;
use crate::grammar::values::Decoration;
use blocks::Rewriter;
use emitter::Emitter;
use reach::Reach;
use runtime::Runtime;

/// The linkage name of the function that [`Options::import`] declares. It takes an address and a length, both unsigned
/// 64-bit integers, and returns whether one buffer holds all those bytes.
pub const TEST_FUNCTION: &str = "spirule_test_range";

/// How to instrument a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Written in each record, to tell apart the shaders that share a record buffer.
    pub shader_id: u32,
    /// The descriptor set of both buffers.
    pub descriptor_set: u32,
    /// The binding of the range table.
    pub table_binding: u32,
    /// The binding of the record buffer.
    pub record_binding: u32,
    /// Imports [`TEST_FUNCTION`] instead of searching a range table.
    pub import: bool,
    /// Lists accesses that cannot be guarded in [`Instrumented::unguarded`], instead of failing.
    pub allow_unguarded: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            shader_id: 0,
            descriptor_set: 7,
            // Real shaders use the low bindings of every set.
            table_binding: 100,
            record_binding: 101,
            import: false,
            allow_unguarded: false,
        }
    }
}

/// A rewritten module.
#[derive(Clone, Debug)]
pub struct Instrumented {
    /// The module. It is the input itself if nothing was guarded.
    pub words: Vec<u32>,
    /// How many instructions are guarded.
    pub guarded: usize,
    /// The accesses that [`Options::allow_unguarded`] left as they were.
    pub unguarded: Vec<Unguarded>,
}

/// An access that cannot be guarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unguarded {
    /// Its 0-based number in the input.
    pub instruction: usize,
    /// Its operation.
    pub op: Op,
    /// What stands in the way.
    pub obstacle: Obstacle,
}

impl fmt::Display for Unguarded {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "cannot guard {} (instruction {}): {}", self.op.name(), self.instruction, self.obstacle)
    }
}

/// Why a module was not instrumented.
#[derive(Clone, Debug)]
pub enum Error {
    /// It does not decode.
    Decode(DecodeError),
    /// The module has a variable of its own at this descriptor set and binding.
    BindingInUse(u32, u32),
    /// The options give both buffers this binding.
    SameBinding(u32),
    /// These accesses cannot be guarded.
    Unguarded(Vec<Unguarded>),
    /// The result does not fit the binary form.
    TooLarge(TooLarge),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Decode(error) => error.fmt(out),
            Self::BindingInUse(set, binding) => {
                write!(out, "the module already uses binding {binding} of descriptor set {set}")
            }
            Self::SameBinding(binding) => {
                write!(out, "the range table and the record buffer cannot share binding {binding}")
            }
            Self::Unguarded(all) => out.write_str(&all.iter().map(Unguarded::to_string).collect::<Vec<_>>().join("\n")),
            Self::TooLarge(error) => error.fmt(out),
        }
    }
}

impl std::error::Error for Error {}

/// The input and what is known about it.
struct Input<'m> {
    module: &'m Module<'m>,
    decorations: Decorations,
    layouts: Layouts,
}

/// Guards each access through a PhysicalStorageBuffer pointer in the functions that entry points reach.
///
/// Validate the module first: only a valid module gives a valid result.
pub fn instrument(words: &[u32], options: &Options) -> Result<Instrumented, Error> {
    if !options.import && options.table_binding == options.record_binding {
        return Err(Error::SameBinding(options.table_binding));
    }
    let module = &Module::parse(words).map_err(Error::Decode)?;
    let decorations = Decorations::new(module);
    let input = Input { module, layouts: Layouts::new(module, &decorations), decorations };
    let reach = Reach::new(module);

    let mut output = edit::Module::new(module);
    let mut emitter = Emitter::new(&output);
    let runtime = Runtime::declare(&mut emitter, &input, options);
    let first_function = output.section_end(edit::Section::Globals);
    output.instructions.truncate(first_function);
    let prologues = stages::identify_invocations(&mut emitter, &input, &reach, &runtime, &mut output.instructions);
    let prologue_code = std::mem::take(&mut emitter.code);

    runtime.import(&mut emitter);
    let mut rewriter = Rewriter::new(&mut emitter, &input, runtime.check);
    let rest: Vec<_> = module.instructions().skip(first_function).collect();
    let function_of = |instruction: &Instruction| instruction.function().map(|function| function.id());
    for run in rest.chunk_by(|a, b| function_of(a) == function_of(b)) {
        match function_of(&run[0]).filter(|&function| reach.is_reached(function)) {
            Some(function) => rewriter.function(run, prologues.get(&function).copied()),
            None => rewriter.keep(run),
        }
    }
    let (guarded, unguarded) = rewriter.finish();
    if !unguarded.is_empty() && !options.allow_unguarded {
        return Err(Error::Unguarded(unguarded));
    }
    if guarded == 0 {
        return Ok(Instrumented { words: words.to_vec(), guarded, unguarded });
    }
    check_bindings(&input, options)?;

    let first_graph = emitter.code.iter().position(|each| matches!(each.op, Op::GraphARM | Op::GraphEntryPointARM));
    let graphs = emitter.code.split_off(first_graph.unwrap_or(emitter.code.len()));
    emitter.code.extend(prologue_code);
    runtime.define(&mut emitter);
    output.instructions.extend(emitter.code.into_iter().chain(graphs));
    emitter.additions.apply(&mut output).map_err(Error::TooLarge)?;
    Ok(Instrumented { words: output.to_words().map_err(Error::TooLarge)?, guarded, unguarded })
}

fn check_bindings(input: &Input, options: &Options) -> Result<(), Error> {
    for applied in input.decorations.all().iter().filter(|applied| applied.kind == Decoration::Binding) {
        let set = input.decorations.find(applied.target, None, Decoration::DescriptorSet);
        let set = set.map_or(&[0][..], |set| set.parameters(input.module));
        if let (&[set], &[binding]) = (set, applied.parameters(input.module))
            && set == options.descriptor_set
            && (binding == options.record_binding || binding == options.table_binding && !options.import)
        {
            return Err(Error::BindingInUse(set, binding));
        }
    }
    Ok(())
}
