//! Splits blocks around each access, and mends what the split would break.

use hashbrown::HashMap;

use super::access::{self, Access, Footprint, Obstacle};
use super::emitter::{Emitter, id_of, ids};
use super::pointers::{Pointers, Span};
use super::zero::Zeros;
use super::{Input, Unguarded};
use crate::binary::Instruction;
use crate::edit::{self, Section, Word};
use crate::grammar::Op;
use crate::grammar::values::{MemoryAccess, StorageClass};

pub(super) struct Rewriter<'e, 'm> {
    emit: &'e mut Emitter,
    input: &'m Input<'m>,
    /// The function that tests an access and records its failure.
    check: u32,
    pointers: Pointers<'m>,
    zeros: Zeros,
    guarded: usize,
    unguarded: Vec<Unguarded>,
    /// Where the function's own phis are in the emitter's code.
    phis: Vec<usize>,
    /// The debug scope, DebugLine and OpLine in force. Each ends with its block, so new blocks repeat them.
    debug_state: [Option<Instruction<'m>>; 3],
    /// The block's images and samplers, which only their own block may use: the latest copy, and its block.
    block_bound: HashMap<u32, (u32, u32)>,
}

impl<'e, 'm> Rewriter<'e, 'm> {
    pub fn new(emit: &'e mut Emitter, input: &'m Input<'m>, check: u32) -> Self {
        Self {
            emit,
            input,
            check,
            pointers: Pointers::new(input),
            zeros: Zeros::default(),
            guarded: 0,
            unguarded: Vec::new(),
            phis: Vec::new(),
            debug_state: [None; 3],
            block_bound: HashMap::new(),
        }
    }

    /// How many instructions were guarded, and which could not be.
    pub fn finish(self) -> (usize, Vec<Unguarded>) {
        (self.guarded, self.unguarded)
    }

    /// Writes instructions as they are.
    pub fn keep(&mut self, instructions: &[Instruction]) {
        self.emit.code.extend(instructions.iter().map(|&each| edit::Instruction::from(each)));
    }

    /// Writes a function with its accesses guarded, calling `prologue` first.
    pub fn function(&mut self, instructions: &[Instruction<'m>], prologue: Option<u32>) {
        let Some((end, instructions)) = instructions.split_last() else { return };
        let mut runs = instructions.chunk_by(|_, next| next.op() != Op::Label);
        self.keep(runs.next().unwrap_or_default());
        let mut last_pieces = HashMap::new();
        for (index, block) in runs.enumerate() {
            self.emit.label(id_of(block[0]));
            self.debug_state = [None; 3];
            self.block_bound = HashMap::new();
            let body = &block[1..];
            let last_piece = match body.iter().position(|each| each.op() == Op::LoopMerge) {
                _ if index == 0 => self.entry_block(body, prologue),
                Some(merge) if body.iter().any(|&each| access::is_access(each)) => self.loop_header(body, merge),
                _ => self.run(body),
            };
            last_pieces.insert(id_of(block[0]), last_piece);
        }
        // An edge now leaves from the last piece of its block.
        for phi in self.phis.drain(..) {
            for parent in self.emit.code[phi].operands.iter_mut().skip(1).step_by(2) {
                *parent = last_pieces.get(&parent.value()).map_or(*parent, |&piece| Word::Id(piece));
            }
        }
        self.keep(&[*end]);
    }

    /// Variables and DebugFunctionDefinition must stay in the first block.
    fn entry_block(&mut self, body: &[Instruction<'m>], prologue: Option<u32>) -> u32 {
        let (variables, rest) = split_after_last(body, &[Op::Variable, Op::UntypedVariableKHR]);
        let (definitions, rest): (Vec<_>, Vec<_>) =
            rest.iter().partition(|each| each.op().name() == "DebugFunctionDefinition");
        self.run(variables);
        self.keep(&definitions);
        if let Some(prologue) = prologue {
            let void = self.emit.void();
            self.emit.value(Op::FunctionCall, void, &[prologue]);
        }
        self.run(&rest)
    }

    /// The back edge must still reach the block with the OpLoopMerge, so all but its phis moves into the loop's body.
    fn loop_header(&mut self, body: &[Instruction<'m>], merge: usize) -> u32 {
        let (header, exits) = (self.emit.block, body[merge].operand_words());
        let (phis, work) = split_after_last(&body[..merge], &[Op::Phi]);
        self.run(phis);
        let mut loop_merge = edit::Instruction::from(body[merge]);
        let new_continue = (exits[1] == header).then(|| self.emit.fresh());
        loop_merge.operands[1] = Word::Id(new_continue.unwrap_or(exits[1]));
        self.emit.code.push(loop_merge);
        let first = self.emit.fresh();
        self.emit.continue_in(first);
        self.repeat_debug_state();
        self.run(work);
        // A loop of one block was its own continue target.
        if let Some(label) = new_continue {
            self.emit.continue_in(label);
        }
        self.run(&body[merge + 1..])
    }

    /// Writes instructions of one block, and gives the label of the piece that they end in.
    fn run(&mut self, instructions: &[Instruction<'m>]) -> u32 {
        for &instruction in instructions {
            let mut obstacle = self.pointers.loses_layout(instruction).then_some(Obstacle::MatrixPointerEscapes);
            if obstacle.is_none() && access::is_access(instruction) {
                obstacle = self.guard(instruction).err();
                if obstacle.is_none() {
                    self.guarded += 1;
                    continue;
                }
            }
            let (number, op) = (instruction.id().number(), instruction.op());
            self.unguarded.extend(obstacle.map(|obstacle| Unguarded { instruction: number, op, obstacle }));
            self.pass_through(instruction);
        }
        self.emit.block
    }

    fn pass_through(&mut self, instruction: Instruction<'m>) {
        let written = self.with_local_images(instruction);
        match instruction.op().name() {
            "OpPhi" => self.phis.push(self.emit.code.len()),
            "DebugScope" | "DebugNoScope" => self.debug_state[0] = Some(instruction),
            "DebugLine" | "DebugNoLine" => self.debug_state[1] = Some(instruction),
            "OpLine" | "OpNoLine" => self.debug_state[2] = Some(instruction),
            _ if is_block_bound(instruction) => {
                self.block_bound.insert(id_of(instruction), (id_of(instruction), self.emit.block));
            }
            _ => {}
        }
        self.emit.code.push(written);
        self.pointers.follow(self.emit, instruction);
    }

    /// The instruction, using copies of the images and samplers that a split left behind in an earlier piece.
    fn with_local_images(&mut self, instruction: Instruction<'m>) -> edit::Instruction {
        let mut written = edit::Instruction::from(instruction);
        for used in written.uses_mut() {
            let Some(definition) = self.left_behind(*used) else {
                *used = self.block_bound.get(&*used).map_or(*used, |&(latest, _)| latest);
                continue;
            };
            // An OpSampledImage is made of loads, and a load of nothing that is bound to a block.
            let mut copy = edit::Instruction::from(definition);
            for part in copy.uses_mut() {
                if let Some(load) = self.left_behind(*part) {
                    self.repeat_image(load, load.into());
                }
                *part = self.block_bound.get(&*part).map_or(*part, |&(latest, _)| latest);
            }
            *used = self.repeat_image(definition, copy);
        }
        written
    }

    fn left_behind(&self, value: u32) -> Option<Instruction<'m>> {
        self.block_bound.get(&value).filter(|&&(_, block)| block != self.emit.block)?;
        self.input.module.definition(value)
    }

    fn repeat_image(&mut self, original: Instruction, copy: edit::Instruction) -> u32 {
        let result = self.write_copy(original, copy);
        self.block_bound.insert(id_of(original), (result, self.emit.block));
        result
    }

    /// Writes a copy under a new id, with the decorations of the original.
    fn write_copy(&mut self, original: Instruction, copy: edit::Instruction) -> u32 {
        let result = self.emit.fresh();
        self.emit.code.push(edit::Instruction { result: Some(result), ..copy });
        for applied in self.input.decorations.on(original.id(), None) {
            let mut decoration = edit::Instruction::from(self.input.module.view(applied.source));
            decoration.operands[0] = Word::Id(result);
            self.emit.additions.push(Section::Annotations, decoration);
        }
        result
    }

    fn repeat_debug_state(&mut self) {
        for marker in self.debug_state.into_iter().flatten() {
            let result = marker.result().map(|_| self.emit.fresh());
            self.emit.code.push(edit::Instruction { result, ..marker.into() });
        }
    }

    /// Writes the instruction under its checks. If it cannot, it leaves at most some unused arithmetic behind.
    fn guard(&mut self, instruction: Instruction<'m>) -> Result<(), Obstacle> {
        let accesses = access::describe(instruction).ok_or(Obstacle::UnknownFootprint)?;
        let checked: Vec<&Access> = accesses.iter().filter(|each| access::is_address(each.pointer)).collect();
        let spans = checked.iter().map(|each| self.pointers.span(self.emit, each)).collect::<Result<Vec<_>, _>>()?;
        // A copy from a bad address yields zero, as a load and a store would.
        let yielded = match accesses[..] {
            [_, Access { pointer, footprint: Footprint::Value(ty), .. }] if access::is_address(pointer) => Some(ty),
            _ => instruction.result_type(),
        };
        let zero = yielded.map(|ty| self.zeros.zero(self.emit, ty).ok_or(Obstacle::NoZero)).transpose()?;
        let passed: Vec<u32> =
            checked.iter().zip(spans).map(|(each, span)| self.check(instruction, each, span)).collect();
        let all = passed.iter().copied().reduce(|a, b| self.emit.test(Op::LogicalAnd, a, b));

        let skipped_in = self.emit.block;
        let merge = self.emit.begin_if(all.ok_or(Obstacle::UnknownFootprint)?);
        self.repeat_debug_state();
        let done_in = self.emit.block;
        if let (Some(ty), Some(zero)) = (instruction.result_type(), zero) {
            // The phi takes over the result id, so no use needs to change.
            let value = self.write_copy(instruction, instruction.into());
            self.emit.continue_in(merge);
            let edges = ids(&[value, done_in, zero, skipped_in]);
            self.emit.code.push(edit::Instruction::value(Op::Phi, id_of(ty), id_of(instruction), edges));
        } else {
            self.keep(&[instruction]);
            self.emit.continue_in(merge);
            if let Some(zero) = zero {
                self.clear_target(instruction, &passed, zero);
            }
        }
        self.repeat_debug_state();
        Ok(())
    }

    fn check(&mut self, instruction: Instruction, access: &Access, span: Span) -> u32 {
        let [alignment, number, kind] =
            [span.alignment, instruction.id().number() as u32, access.kind as u32].map(|n| self.emit.uint_constant(n));
        let call = [self.check, span.address, span.length, alignment, number, kind];
        self.emit.value(Op::FunctionCall, self.emit.boolean, &call)
    }

    /// Stores zero in a copy's target if its source alone, the last of `passed`, failed.
    fn clear_target(&mut self, copy: Instruction, passed: &[u32], zero: u32) {
        let Some((&source, target)) = passed.split_last() else { return };
        let source_failed = self.emit.value(Op::LogicalNot, self.emit.boolean, &[source]);
        let condition = target.iter().fold(source_failed, |a, &b| self.emit.test(Op::LogicalAnd, a, b));
        let merge = self.emit.begin_if(condition);
        let words = edit::Instruction::from(copy).operands;
        let mut operands = vec![words[0], Word::Id(zero)];
        // A mask that covered both pointers may hold a part that only suits reading.
        for operand in access::memory_operands(copy).first().into_iter().flatten() {
            if operand.parameter_of.is_none() {
                operands.push(Word::Literal(operand.words[0] & !MemoryAccess::MakePointerVisible));
            } else if !access::is_parameter_of(operand, MemoryAccess::MakePointerVisible) {
                operands.push(words[operand.offset]);
            }
        }
        self.emit.code.push(edit::Instruction::new(Op::Store, operands));
        self.emit.continue_in(merge);
    }
}

fn split_after_last<'a, 'm>(body: &'a [Instruction<'m>], ops: &[Op]) -> (&'a [Instruction<'m>], &'a [Instruction<'m>]) {
    body.split_at(body.iter().rposition(|each| ops.contains(&each.op())).map_or(0, |last| last + 1))
}

/// Whether its result must be used in its own block, and repeating it gives the same value.
fn is_block_bound(instruction: Instruction) -> bool {
    let is_image = |ty: Instruction| matches!(ty.op(), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage);
    let is_read_only = |ty: Instruction| ty.operand_words().first() == Some(&StorageClass::UniformConstant);
    match instruction.op() {
        Op::SampledImage => true,
        Op::Load => {
            instruction.result_type().is_some_and(is_image)
                && instruction.operand_definition(0).and_then(Instruction::result_type).is_some_and(is_read_only)
        }
        _ => false,
    }
}
