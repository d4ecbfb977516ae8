//! Writes new code, declaring the types and constants that it needs.

use crate::binary;
use crate::edit::{self, Additions, Instruction, Section, Word};
use crate::grammar::Op;
use crate::grammar::values::Capability;

pub(super) struct Emitter {
    pub additions: Additions,
    /// Function code, in order.
    pub code: Vec<Instruction>,
    /// The label of the block being written.
    pub block: u32,
    pub boolean: u32,
    /// The unsigned 32-bit integer type.
    pub uint: u32,
    /// The unsigned 64-bit integer type.
    pub ulong: u32,
}

pub(super) fn ids(ids: &[u32]) -> Vec<Word> {
    ids.iter().copied().map(Word::Id).collect()
}

/// The result id of a definition.
pub(super) fn id_of(definition: binary::Instruction) -> u32 {
    definition.result().unwrap_or(0)
}

impl Emitter {
    pub fn new(module: &edit::Module) -> Self {
        let mut additions = Additions::new(module);
        additions.capability(Capability::Int64);
        let boolean = additions.type_id(Op::TypeBool, []);
        let [uint, ulong] = [32, 64].map(|width| additions.type_id(Op::TypeInt, [width, 0].map(Word::Literal)));
        Self { additions, code: Vec::new(), block: 0, boolean, uint, ulong }
    }

    pub fn fresh(&mut self) -> u32 {
        self.additions.fresh_id()
    }

    pub fn void(&mut self) -> u32 {
        self.additions.type_id(Op::TypeVoid, [])
    }

    pub fn vector(&mut self, component: u32, count: u32) -> u32 {
        self.additions.type_id(Op::TypeVector, [Word::Id(component), Word::Literal(count)])
    }

    pub fn pointer(&mut self, class: u32, pointee: u32) -> u32 {
        self.additions.type_id(Op::TypePointer, [Word::Literal(class), Word::Id(pointee)])
    }

    pub fn uint_constant(&mut self, value: u32) -> u32 {
        self.additions.constant(Op::Constant, self.uint, [Word::Literal(value)])
    }

    pub fn ulong_constant(&mut self, value: u64) -> u32 {
        self.additions.constant(Op::Constant, self.ulong, [value as u32, (value >> 32) as u32].map(Word::Literal))
    }

    /// Declares a global variable.
    pub fn variable(&mut self, class: u32, pointee: u32, name: &str) -> u32 {
        let (pointer, variable) = (self.pointer(class, pointee), self.fresh());
        let declaration = Instruction::value(Op::Variable, pointer, variable, [Word::Literal(class)]);
        self.additions.push(Section::Globals, declaration);
        self.name(variable, name);
        variable
    }

    pub fn name(&mut self, target: u32, name: &str) {
        self.additions.push(Section::Names, Instruction::new(Op::Name, [ids(&[target]), Word::string(name)].concat()));
    }

    /// Adds OpDecorate or OpMemberDecorate.
    pub fn annotate(&mut self, op: Op, target: u32, literals: &[u32]) {
        let operands = std::iter::once(Word::Id(target)).chain(literals.iter().copied().map(Word::Literal));
        self.additions.push(Section::Annotations, Instruction::new(op, operands.collect::<Vec<_>>()));
    }

    /// Writes an instruction whose operands are all ids, and gives its result.
    pub fn value(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        self.value_of_words(op, ty, ids(operands))
    }

    pub fn value_of_words(&mut self, op: Op, ty: u32, operands: impl Into<Vec<Word>>) -> u32 {
        let result = self.fresh();
        self.code.push(Instruction::value(op, ty, result, operands));
        result
    }

    /// Writes an operation on two values that gives a Boolean.
    pub fn test(&mut self, op: Op, left: u32, right: u32) -> u32 {
        self.value(op, self.boolean, &[left, right])
    }

    /// Writes an instruction without a result, whose operands are all ids.
    pub fn effect(&mut self, op: Op, operands: &[u32]) {
        self.code.push(Instruction::new(op, ids(operands)));
    }

    pub fn extract(&mut self, ty: u32, composite: u32, index: u32) -> u32 {
        self.value_of_words(Op::CompositeExtract, ty, [Word::Id(composite), Word::Literal(index)])
    }

    /// Converts an integer to `ulong`, with OpSConvert or OpUConvert if it is narrower.
    pub fn widen(&mut self, conversion: Op, integer: binary::Instruction) -> u32 {
        match integer.result_type().map(binary::Instruction::operand_words) {
            Some([64, 0]) => id_of(integer),
            Some([64, _]) => self.value(Op::Bitcast, self.ulong, &[id_of(integer)]),
            _ => self.value(conversion, self.ulong, &[id_of(integer)]),
        }
    }

    /// `base + count * stride`, in `ulong`.
    pub fn advance(&mut self, base: u32, count: u32, stride: u64) -> u32 {
        let stride = self.ulong_constant(stride);
        let bytes = self.value(Op::IMul, self.ulong, &[count, stride]);
        self.value(Op::IAdd, self.ulong, &[base, bytes])
    }

    /// `count - 1`, in `ulong`.
    pub fn all_but_one(&mut self, count: u32) -> u32 {
        let one = self.ulong_constant(1);
        self.value(Op::ISub, self.ulong, &[count, one])
    }

    pub fn label(&mut self, label: u32) {
        self.code.push(Instruction::defining(Op::Label, label, []));
        self.block = label;
    }

    /// Ends the block with a branch to a new one, which has this label.
    pub fn continue_in(&mut self, label: u32) {
        self.effect(Op::Branch, &[label]);
        self.label(label);
    }

    pub fn selection_merge(&mut self, merge: u32) {
        self.code.push(Instruction::new(Op::SelectionMerge, [Word::Id(merge), Word::Literal(0)]));
    }

    /// Starts a block that runs only if the condition holds. Pass the result to [`Emitter::continue_in`] to end it.
    pub fn begin_if(&mut self, condition: u32) -> u32 {
        let (then, merge) = (self.fresh(), self.fresh());
        self.selection_merge(merge);
        self.effect(Op::BranchConditional, &[condition, then, merge]);
        self.label(then);
        merge
    }

    /// Writes a function's header and gives its parameters.
    pub fn begin_function(&mut self, function: u32, returns: u32, parameters: &[u32]) -> Vec<u32> {
        let ty = self.additions.type_id(Op::TypeFunction, ids(&[&[returns], parameters].concat()));
        self.code.push(Instruction::value(Op::Function, returns, function, [Word::Literal(0), Word::Id(ty)]));
        parameters.iter().map(|&ty| self.value(Op::FunctionParameter, ty, &[])).collect()
    }

    pub fn begin_body(&mut self) {
        let label = self.fresh();
        self.label(label);
    }

    pub fn end_function(&mut self, returned: Option<u32>) {
        self.effect(if returned.is_some() { Op::ReturnValue } else { Op::Return }, returned.as_slice());
        self.effect(Op::FunctionEnd, &[]);
    }
}
