//! Which instructions use memory through an address, and which bytes they touch.

use std::fmt;

use super::AccessKind::{self, Read, Update, Write};
use crate::binary::{Instruction, Operand};
use crate::grammar::values::{MemoryAccess, StorageClass};
use crate::grammar::{ExtendedSet, Form, Kind, Op};

/// Why an access cannot be guarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The bytes that it touches follow from no layout that is known here.
    UnknownFootprint,
    /// Its type lacks an Offset, ArrayStride or MatrixStride, or has no size.
    NoLayout,
    /// No zero of its type can be built.
    NoZero,
    /// It hands on a pointer into a matrix, which parts the pointer from the matrix's layout.
    MatrixPointerEscapes,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::UnknownFootprint => "the range of bytes that it touches is not known",
            Self::NoLayout => "its type has no size, or lacks an Offset, ArrayStride or MatrixStride",
            Self::NoZero => "no zero of its type can be built to stand in for the value",
            Self::MatrixPointerEscapes => {
                "it hands on a pointer into a matrix, whose layout later accesses cannot know"
            }
        })
    }
}

/// The bytes that an access touches, from its pointer on.
#[derive(Clone, Copy)]
pub(super) enum Footprint<'m> {
    /// A value of this type.
    Value(Instruction<'m>),
    /// A value of this type, which an atomic operation needs aligned to its size.
    Atomic(Instruction<'m>),
    /// As many bytes as this integer says.
    Bytes(Instruction<'m>),
    /// A cooperative vector, at a byte offset from the pointer.
    Vector { ty: Instruction<'m>, offset: Instruction<'m> },
    /// A cooperative matrix. `layout` is a Boolean for column-major order, or a CooperativeMatrixLayout.
    Matrix { ty: Instruction<'m>, stride: Instruction<'m>, layout: Instruction<'m> },
}

/// One use of memory by an instruction. A copy makes two: its target, then its source.
#[derive(Clone, Copy)]
pub(super) struct Access<'m> {
    pub pointer: Instruction<'m>,
    pub kind: AccessKind,
    pub footprint: Footprint<'m>,
    /// The Aligned operand, or 1.
    pub alignment: u32,
}

/// The definitions of an instruction's id operands.
pub(super) fn operands(instruction: Instruction<'_>) -> impl Iterator<Item = Instruction<'_>> {
    (0..instruction.operand_words().len()).filter_map(move |offset| instruction.operand_definition(offset))
}

pub(super) fn is_address_type(ty: Instruction) -> bool {
    matches!(ty.op(), Op::TypePointer | Op::TypeUntypedPointerKHR)
        && ty.operand_words().first() == Some(&StorageClass::PhysicalStorageBuffer)
}

/// Whether a value is a PhysicalStorageBuffer pointer, or a vector of them.
pub(super) fn is_address(value: Instruction) -> bool {
    let ty = value.result_type().filter(|_| value.op() != Op::Function);
    ty.and_then(|ty| if ty.op() == Op::TypeVector { ty.operand_definition(0) } else { Some(ty) })
        .is_some_and(is_address_type)
}

/// The type that a typed pointer points to.
pub(super) fn pointee(pointer: Instruction<'_>) -> Option<Instruction<'_>> {
    pointer.result_type().filter(|ty| ty.op() == Op::TypePointer)?.operand_definition(1)
}

pub(super) fn is_access_chain(op: Op) -> bool {
    op.name().contains("AccessChain")
}

/// Whether it passes a pointer operand on as a value.
pub(super) fn hands_on(op: Op) -> bool {
    matches!(
        op,
        Op::Phi
            | Op::Select
            | Op::FunctionCall
            | Op::ReturnValue
            | Op::Variable
            | Op::UntypedVariableKHR
            | Op::CompositeConstruct
            | Op::CompositeConstructReplicateEXT
            | Op::CompositeInsert
            | Op::ExpectKHR
    )
}

/// Whether an instruction touches memory through an address. Any use of one that is not known to be harmless counts, so
/// that an instruction from a newer grammar is reported rather than missed.
pub(super) fn is_access(instruction: Instruction) -> bool {
    let op = instruction.op();
    if op == Op::Store {
        return instruction.operand_definition(0).is_some_and(is_address);
    }
    let harmless = || {
        hands_on(op)
            || is_access_chain(op)
            || is_debug_information(instruction)
            || matches!(
                op,
                Op::CopyObject
                    | Op::CompositeExtract
                    | Op::Bitcast
                    | Op::ConvertPtrToU
                    | Op::PtrEqual
                    | Op::PtrNotEqual
                    | Op::PtrDiff
                    | Op::SizeOf
                    | Op::ArrayLength
                    | Op::UntypedArrayLengthKHR
                    | Op::UntypedPrefetchKHR
            )
    };
    operands(instruction).any(is_address) && !harmless()
}

fn is_debug_information(instruction: Instruction) -> bool {
    let is_non_semantic = |set: u32| {
        let import = instruction.module().definition(set).map(Instruction::operand_words).unwrap_or_default();
        crate::binary::string_bytes(import).starts_with(ExtendedSet::NON_SEMANTIC.as_bytes())
    };
    matches!(instruction.op().form(), Form::Extended(ExtendedSet::DebugInfo | ExtendedSet::OpenCLDebug))
        || matches!(instruction.core_op(), Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
            && instruction.words().get(3).copied().is_some_and(is_non_semantic)
}

/// Each set of memory operands: the mask, then its parameters.
pub(super) fn memory_operands(instruction: Instruction<'_>) -> Vec<Vec<Operand<'_>>> {
    let all = instruction.operands();
    let sets = all.chunk_by(|a, b| a.index == b.index).filter(|set| set[0].kind == Kind::MemoryAccess);
    sets.map(<[_]>::to_vec).collect()
}

pub(super) fn is_parameter_of(operand: &Operand, bit: u32) -> bool {
    operand.parameter_of.is_some_and(|parent| parent.value() == bit)
}

/// What an instruction for which [`is_access`] holds does to memory, if that is known.
pub(super) fn describe(instruction: Instruction<'_>) -> Option<Vec<Access<'_>>> {
    let operand = |offset| instruction.operand_definition(offset);
    let type_of = |offset| operand(offset)?.result_type();
    let result = instruction.result_type();
    let masks = memory_operands(instruction);
    let access = |offset: usize, kind, footprint| {
        // A copy's one mask covers both of its pointers.
        let mask = masks.get(offset).or(masks.first()).into_iter().flatten();
        let aligned = mask.filter(|each| is_parameter_of(each, MemoryAccess::Aligned)).map(|each| each.words[0]);
        Some(Access { pointer: operand(offset)?, kind, footprint, alignment: aligned.fold(1, u32::max) })
    };
    let matrix = |ty: Option<_>, stride, layout| {
        Some(Footprint::Matrix { ty: ty?, stride: operand(stride)?, layout: operand(layout)? })
    };
    let vector = |ty: Option<_>| Some(Footprint::Vector { ty: ty?, offset: operand(1)? });
    let op = instruction.op();
    let only = match op {
        Op::CopyMemory | Op::CopyMemorySized => {
            let footprint = match op {
                Op::CopyMemory => Footprint::Value(pointee(operand(0)?).or(pointee(operand(1)?))?),
                _ => Footprint::Bytes(operand(2)?),
            };
            return Some(vec![access(0, Write, footprint)?, access(1, Read, footprint)?]);
        }
        Op::Load => access(0, Read, Footprint::Value(result?)),
        Op::Store => access(0, Write, Footprint::Value(type_of(1)?)),
        Op::AtomicLoad => access(0, Read, Footprint::Atomic(result?)),
        Op::AtomicStore => access(0, Write, Footprint::Atomic(type_of(3)?)),
        Op::AtomicFlagClear => access(0, Write, Footprint::Atomic(pointee(operand(0)?)?)),
        Op::AtomicFlagTestAndSet => access(0, Update, Footprint::Atomic(pointee(operand(0)?)?)),
        _ if op.class() == "Atomic" => access(0, Update, Footprint::Atomic(result?)),
        Op::CooperativeMatrixLoadKHR => access(0, Read, matrix(result, 2, 1)?),
        Op::CooperativeMatrixStoreKHR => access(0, Write, matrix(type_of(1), 3, 2)?),
        Op::CooperativeMatrixLoadNV => access(0, Read, matrix(result, 1, 2)?),
        Op::CooperativeMatrixStoreNV => access(0, Write, matrix(type_of(1), 2, 3)?),
        Op::CooperativeVectorLoadNV => access(0, Read, vector(result)?),
        Op::CooperativeVectorStoreNV => access(0, Write, vector(type_of(2))?),
        Op::CooperativeVectorReduceSumAccumulateNV => access(0, Update, vector(type_of(2))?),
        _ if op.form() == Form::Extended(ExtendedSet::GLSL) && matches!(op.name(), "Modf" | "Frexp") => {
            access(1, Write, Footprint::Value(pointee(operand(1)?)?))
        }
        _ => None,
    };
    Some(vec![only?])
}
