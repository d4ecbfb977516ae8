//! The code and the buffers that every guard shares.

use super::buffers::{HEADER_BYTES, MISALIGNED, OUT_OF_BOUNDS, RECORD_VECTORS};
use super::emitter::{Emitter, ids};
use super::{Input, Options, TEST_FUNCTION};
use crate::edit::{Instruction, Section, Word};
use crate::grammar::Op;
use crate::grammar::values::{Capability, Decoration, LinkageType, MemoryModel, Scope, StorageClass};

/// The record count stays about here, so that it never wraps to zero and hides an overflow.
const COUNT_LIMIT: u32 = 1 << 31;

pub(super) struct Runtime {
    /// `bool check(ulong address, ulong length, uint alignment, uint instruction, uint kind)`, which records a failure.
    pub check: u32,
    /// A Private vector that each entry point fills with its stage and invocation ids.
    pub invocation: u32,
    /// `bool test(ulong address, ulong length)`.
    test: u32,
    /// None if the test is imported.
    table: Option<u32>,
    records: u32,
    buffer_class: u32,
    atomic_scope: u32,
    shader_id: u32,
}

impl Runtime {
    /// Declares the variables, and reserves ids for the functions.
    pub fn declare(emit: &mut Emitter, input: &Input, options: &Options) -> Self {
        // Before SPIR-V 1.3 the StorageBuffer class would ask the host for one more extension.
        let (buffer_class, block) = match input.module.header().version {
            ..0x1_0300 => (StorageClass::Uniform, Decoration::BufferBlock),
            _ => (StorageClass::StorageBuffer, Decoration::Block),
        };
        let buffer = |emit: &mut Emitter, element: u32, binding: u32, name: &str| {
            let (array, contents) = (emit.fresh(), emit.fresh());
            let members = ids(&[emit.uint, array]);
            emit.additions.push(Section::Globals, Instruction::defining(Op::TypeRuntimeArray, array, ids(&[element])));
            emit.additions.push(Section::Globals, Instruction::defining(Op::TypeStruct, contents, members));
            emit.annotate(Op::Decorate, array, &[Decoration::ArrayStride, 16]);
            emit.annotate(Op::Decorate, contents, &[block]);
            emit.annotate(Op::MemberDecorate, contents, &[0, Decoration::Offset, 0]);
            emit.annotate(Op::MemberDecorate, contents, &[1, Decoration::Offset, HEADER_BYTES]);
            let variable = emit.variable(buffer_class, contents, name);
            emit.annotate(Op::Decorate, variable, &[Decoration::DescriptorSet, options.descriptor_set]);
            emit.annotate(Op::Decorate, variable, &[Decoration::Binding, binding]);
            variable
        };
        let table = (!options.import).then(|| {
            let range = emit.vector(emit.ulong, 2);
            let table = buffer(emit, range, options.table_binding, "spirule_ranges");
            emit.annotate(Op::Decorate, table, &[Decoration::NonWritable]);
            table
        });
        let uint4 = emit.vector(emit.uint, 4);
        let records = buffer(emit, uint4, options.record_binding, "spirule_records");
        let invocation = emit.variable(StorageClass::Private, uint4, "spirule_invocation");
        // Under the Vulkan memory model, Device scope needs a capability and a feature of its own.
        let models = input.module.every(Op::MemoryModel);
        let vulkan_model = models.iter().any(|model| model.operand_words().get(1) == Some(&MemoryModel::Vulkan));
        let atomic_scope = if vulkan_model { Scope::QueueFamily } else { Scope::Device };
        let (check, test, shader_id) = (emit.fresh(), emit.fresh(), options.shader_id);
        emit.name(check, "spirule_check");
        emit.name(test, TEST_FUNCTION);
        Self { check, invocation, test, table, records, buffer_class, atomic_scope, shader_id }
    }

    /// The global variables that guards use.
    pub fn variables(&self) -> impl Iterator<Item = u32> {
        [self.invocation, self.records].into_iter().chain(self.table)
    }

    /// Declares the test function if it is imported. Declarations come before every function with a body.
    pub fn import(&self, emit: &mut Emitter) {
        if self.table.is_none() {
            emit.additions.capability(Capability::Linkage);
            let mut linkage = vec![Word::Id(self.test), Word::Literal(Decoration::LinkageAttributes)];
            linkage.extend(Word::string(TEST_FUNCTION));
            linkage.push(Word::Literal(LinkageType::Import));
            emit.additions.push(Section::Annotations, Instruction::new(Op::Decorate, linkage));
            emit.begin_function(self.test, emit.boolean, &[emit.ulong; 2]);
            emit.effect(Op::FunctionEnd, &[]);
        }
    }

    /// Writes the functions that have a body.
    pub fn define(&self, emit: &mut Emitter) {
        if let Some(table) = self.table {
            self.define_search(emit, table);
        }
        self.define_check(emit);
    }

    fn part(&self, emit: &mut Emitter, ty: u32, path: &[u32]) -> u32 {
        let pointer = emit.pointer(self.buffer_class, ty);
        emit.value(Op::AccessChain, pointer, path)
    }

    fn load(&self, emit: &mut Emitter, ty: u32, path: &[u32]) -> u32 {
        let pointer = self.part(emit, ty, path);
        emit.value(Op::Load, ty, &[pointer])
    }

    fn array_length(emit: &mut Emitter, buffer: u32) -> u32 {
        emit.value_of_words(Op::ArrayLength, emit.uint, [Word::Id(buffer), Word::Literal(1)])
    }

    /// Finds the last range that starts at or before the address. The number of steps depends on the table alone, so
    /// invocations do not diverge.
    fn define_search(&self, emit: &mut Emitter, table: u32) {
        let (boolean, uint, ulong) = (emit.boolean, emit.uint, emit.ulong);
        let parameters = emit.begin_function(self.test, boolean, &[ulong; 2]);
        let (address, length) = (parameters[0], parameters[1]);
        let [zero, one] = [0, 1].map(|value| emit.uint_constant(value));
        emit.begin_body();
        let claimed = self.load(emit, uint, &[table, zero]);
        let bound = Self::array_length(emit, table);
        let fits = emit.test(Op::ULessThan, claimed, bound);
        let count = emit.value(Op::Select, uint, &[fits, claimed, bound]);
        let has_ranges = emit.test(Op::INotEqual, count, zero);
        let entry = emit.block;
        let end_if = emit.begin_if(has_ranges);

        let before = emit.block;
        let [header, body, latch, found, next_first, next_left] = [(); 6].map(|()| emit.fresh());
        emit.continue_in(header);
        let first = emit.value(Op::Phi, uint, &[zero, before, next_first, latch]);
        let left = emit.value(Op::Phi, uint, &[count, before, next_left, latch]);
        let undecided = emit.test(Op::UGreaterThan, left, one);
        emit.code.push(Instruction::new(Op::LoopMerge, [Word::Id(found), Word::Id(latch), Word::Literal(0)]));
        emit.effect(Op::BranchConditional, &[undecided, body, found]);
        emit.label(body);
        let half = emit.value(Op::ShiftRightLogical, uint, &[left, one]);
        let middle = emit.value(Op::IAdd, uint, &[first, half]);
        let start = self.load(emit, ulong, &[table, one, middle, zero]);
        let go_up = emit.test(Op::ULessThanEqual, start, address);
        emit.code.push(Instruction::value(Op::Select, uint, next_first, ids(&[go_up, middle, first])));
        emit.code.push(Instruction::value(Op::ISub, uint, next_left, ids(&[left, half])));
        emit.continue_in(latch);
        emit.effect(Op::Branch, &[header]);

        emit.label(found);
        let [start, end] = [zero, one].map(|field| self.load(emit, ulong, &[table, one, first, field]));
        // Comparing the length with the room that is left avoids `address + length`, which can wrap.
        let room = emit.value(Op::ISub, ulong, &[end, address]);
        let [started, not_past, has_room] =
            [(start, address), (address, end), (length, room)].map(|(a, b)| emit.test(Op::ULessThanEqual, a, b));
        let inside = emit.test(Op::LogicalAnd, started, not_past);
        let inside = emit.test(Op::LogicalAnd, inside, has_room);
        emit.continue_in(end_if);
        let no = emit.additions.constant(Op::ConstantFalse, boolean, []);
        let result = emit.value(Op::Phi, boolean, &[inside, found, no, entry]);
        emit.end_function(Some(result));
    }

    fn define_check(&self, emit: &mut Emitter) {
        let (boolean, uint, ulong) = (emit.boolean, emit.uint, emit.ulong);
        let parameters = emit.begin_function(self.check, boolean, &[ulong, ulong, uint, uint, uint]);
        let [address, length, alignment, instruction, kind] = std::array::from_fn(|index| parameters[index]);
        let [zero, one] = [0, 1].map(|value| emit.uint_constant(value));
        emit.begin_body();
        let inside = emit.value(Op::FunctionCall, boolean, &[self.test, address, length]);
        let low_word = emit.value(Op::UConvert, uint, &[address]);
        let mask = emit.value(Op::ISub, uint, &[alignment, one]);
        let excess = emit.value(Op::BitwiseAnd, uint, &[low_word, mask]);
        let aligned = emit.test(Op::IEqual, excess, zero);
        let passed = emit.test(Op::LogicalAnd, inside, aligned);
        let failed = emit.value(Op::LogicalNot, boolean, &[passed]);
        let end_if = emit.begin_if(failed);

        let flags = [(inside, OUT_OF_BOUNDS), (aligned, MISALIGNED)].into_iter().fold(kind, |flags, (fine, bit)| {
            let bit = emit.uint_constant(bit);
            let fault = emit.value(Op::Select, uint, &[fine, zero, bit]);
            emit.value(Op::BitwiseOr, uint, &[flags, fault])
        });
        let (uint2, uint4, shader_id) =
            (emit.vector(uint, 2), emit.vector(uint, 4), emit.uint_constant(self.shader_id));
        let range = [address, length].map(|wide| emit.value(Op::Bitcast, uint2, &[wide]));
        let record = [
            emit.value(Op::Load, uint4, &[self.invocation]),
            emit.value(Op::CompositeConstruct, uint4, &[shader_id, instruction, alignment, flags]),
            emit.value(Op::CompositeConstruct, uint4, &range),
        ];
        self.append(emit, record);
        emit.continue_in(end_if);
        emit.end_function(Some(passed));
    }

    /// Counts a record, and stores it if there is room.
    fn append(&self, emit: &mut Emitter, record: [u32; RECORD_VECTORS as usize]) {
        let (uint, uint4) = (emit.uint, emit.vector(emit.uint, 4));
        let [zero, one, scope, limit, vectors] =
            [0, 1, self.atomic_scope, COUNT_LIMIT, RECORD_VECTORS].map(|value| emit.uint_constant(value));
        let relaxed = zero;
        let count = self.part(emit, uint, &[self.records, zero]);
        let slot = emit.value(Op::AtomicIAdd, uint, &[count, scope, relaxed, one]);
        emit.value(Op::AtomicUMin, uint, &[count, scope, relaxed, limit]);
        let bound = Self::array_length(emit, self.records);
        let capacity = emit.value(Op::UDiv, uint, &[bound, vectors]);
        let has_room = emit.test(Op::ULessThan, slot, capacity);
        let end_if = emit.begin_if(has_room);
        let first = emit.value(Op::IMul, uint, &[slot, vectors]);
        for (offset, vector) in (0..).zip(record) {
            let offset = emit.uint_constant(offset);
            let index = emit.value(Op::IAdd, uint, &[first, offset]);
            let pointer = self.part(emit, uint4, &[self.records, one, index]);
            emit.effect(Op::Store, &[pointer, vector]);
        }
        emit.continue_in(end_if);
    }
}
