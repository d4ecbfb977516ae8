//! Computes the address and the length of an access.

use hashbrown::HashMap;

use super::Input;
use super::access::{self, Access, Footprint, Obstacle};
use super::emitter::{Emitter, id_of};
use crate::analysis::{MatrixLayout, element_count, integer_constant};
use crate::binary::{Id, Instruction};
use crate::grammar::Op;
use crate::grammar::values::{Capability, CooperativeMatrixLayout};

/// The bytes that one access touches.
pub(super) struct Span {
    /// The id of a `ulong`.
    pub address: u32,
    /// The id of a `ulong`.
    pub length: u32,
    pub alignment: u32,
}

/// A pointer to a struct member that holds matrices, or to a part of one. Its type does not tell its layout, and SPIR-V
/// lets only loads and stores use it, so its address is computed from that of the struct.
#[derive(Clone, Copy)]
struct InMatrix {
    layout: MatrixLayout,
    /// None if a decoration on the way is missing.
    address: Option<u32>,
}

pub(super) struct Pointers<'m> {
    input: &'m Input<'m>,
    in_matrix: HashMap<Id, InMatrix>,
    has_blocked_layouts: bool,
}

impl<'m> Pointers<'m> {
    pub fn new(input: &'m Input<'m>) -> Self {
        let is_blocked = |each: &Instruction| each.operand_words() == [Capability::CooperativeMatrixLayoutsARM];
        let has_blocked_layouts = input.module.every(Op::Capability).iter().any(is_blocked);
        Self { input, in_matrix: HashMap::new(), has_blocked_layouts }
    }

    /// Follows pointers into matrices. Call it with each instruction in turn, right after writing that.
    pub fn follow(&mut self, emit: &mut Emitter, instruction: Instruction<'m>) {
        let found = match instruction.op() {
            _ if !access::is_address(instruction) => None,
            Op::CopyObject => {
                instruction.operand_definition(0).and_then(|base| self.in_matrix.get(&base.id()).copied())
            }
            Op::RawAccessChainNV => None,
            op if access::is_access_chain(op) => self.follow_chain(emit, instruction),
            _ => None,
        };
        self.in_matrix.extend(found.map(|found| (instruction.id(), found)));
    }

    fn follow_chain(&self, emit: &mut Emitter, chain: Instruction<'m>) -> Option<InMatrix> {
        let Input { module, layouts, .. } = self.input;
        let mut operands = access::operands(chain);
        let base_type = chain.op().name().contains("Untyped").then(|| operands.next()).flatten();
        let base = operands.next()?;
        let mut ty = base_type.or(access::pointee(base))?;
        let mut matrix = self.in_matrix.get(&base.id()).map(|base| base.layout);
        // Each step adds bytes, times an index if it has one.
        let mut steps: Vec<(Option<Instruction>, Option<u64>)> = Vec::new();
        if chain.op().name().contains("PtrAccessChain") {
            steps.push((operands.next(), layouts.array_stride(module, base.result_type()?.id()).map(u64::from)));
        }
        for index in operands {
            if ty.op() == Op::TypeStruct {
                let member = layouts.members(module, ty.id()).get(usize::try_from(integer_constant(index)?).ok()?)?;
                steps.push((None, member.offset.map(u64::from)));
                matrix = layouts.innermost_matrix(module, member.ty).map(|_| member.matrix);
                ty = module.instruction(member.ty)?;
                continue;
            }
            let part = ty.operand_definition(0)?;
            let MatrixLayout { stride, row_major } = matrix.unwrap_or_default();
            let bytes = match (ty.op(), row_major) {
                (Op::TypeArray | Op::TypeRuntimeArray, _) => layouts.array_stride(module, ty.id()).map(u64::from),
                (Op::TypeMatrix, false) | (Op::TypeVector, true) => stride.map(u64::from),
                (Op::TypeMatrix, true) => self.size(part.operand_definition(0)?),
                _ => self.size(part),
            };
            steps.push((Some(index), bytes));
            ty = part;
        }
        let layout = matrix?;
        let address = self.address(emit, base).ok().and_then(|base| {
            steps.into_iter().try_fold(base, |address, (index, bytes)| {
                let count = match index {
                    Some(index) => emit.widen(Op::SConvert, index),
                    None => emit.ulong_constant(1),
                };
                Some(emit.advance(address, count, bytes?))
            })
        });
        Some(InMatrix { layout, address })
    }

    /// Whether an instruction passes on a pointer whose type alone would give later accesses a wrong length.
    pub fn loses_layout(&self, instruction: Instruction) -> bool {
        let Input { module, layouts, .. } = self.input;
        let is_store = instruction.op() == Op::Store;
        let needs_layout = |pointer: Instruction| {
            self.in_matrix.get(&pointer.id()).is_some_and(|found| {
                access::pointee(pointer).is_none_or(|ty| {
                    layouts.innermost_matrix(module, ty.id()).is_some()
                        || found.layout.row_major && ty.op() == Op::TypeVector
                })
            })
        };
        (is_store || access::hands_on(instruction.op()))
            && access::operands(instruction).skip(is_store.into()).any(needs_layout)
    }

    /// Writes the code that finds the bytes of an access.
    pub fn span(&self, emit: &mut Emitter, access: &Access<'m>) -> Result<Span, Obstacle> {
        let matrix = self.in_matrix.get(&access.pointer.id()).map(|found| found.layout);
        let (mut address, mut alignment) = (self.address(emit, access.pointer)?, access.alignment);
        let length = match access.footprint {
            Footprint::Value(ty) => self.length(emit, ty, matrix).ok_or(Obstacle::NoLayout)?,
            Footprint::Atomic(ty) => {
                let size = self.size(ty).ok_or(Obstacle::NoLayout)?;
                alignment = 1 << size.trailing_zeros().min(31);
                emit.ulong_constant(size)
            }
            Footprint::Bytes(count) => emit.widen(Op::UConvert, count),
            Footprint::Vector { ty, offset } => {
                let offset = emit.widen(Op::UConvert, offset);
                address = emit.advance(address, offset, 1);
                self.length(emit, ty, None).ok_or(Obstacle::NoLayout)?
            }
            Footprint::Matrix { ty, stride, layout } => {
                self.cooperative_length(emit, access.pointer, ty, stride, layout).ok_or(Obstacle::UnknownFootprint)?
            }
        };
        Ok(Span { address, length, alignment })
    }

    fn address(&self, emit: &mut Emitter, pointer: Instruction) -> Result<u32, Obstacle> {
        match self.in_matrix.get(&pointer.id()) {
            Some(found) => found.address.ok_or(Obstacle::NoLayout),
            None => Ok(emit.value(Op::ConvertPtrToU, emit.ulong, &[id_of(pointer)])),
        }
    }

    /// The extent of a type that holds no matrix outside a struct.
    fn size(&self, ty: Instruction) -> Option<u64> {
        self.input.layouts.extent(self.input.module, ty.id(), MatrixLayout::default())
    }

    /// The extent of a value. Lengths that specialization sets are left to the shader.
    fn length(&self, emit: &mut Emitter, mut ty: Instruction<'m>, matrix: Option<MatrixLayout>) -> Option<u32> {
        let Input { module, layouts, .. } = self.input;
        if let Some(MatrixLayout { stride, row_major: true }) = matrix
            && ty.op() == Op::TypeVector
        {
            // A column of a row-major matrix has one component in each row.
            let last_row = element_count(ty)?.saturating_sub(1) * u64::from(stride?);
            return Some(emit.ulong_constant(last_row + self.size(ty.operand_definition(0)?)?));
        }
        // A matrix at an address made from an integer has no member to carry a stride, so its columns are adjacent.
        let packed = || {
            let column = module.instruction(layouts.innermost_matrix(module, ty.id())?)?.operand_definition(0)?;
            Some(MatrixLayout { stride: self.size(column)?.try_into().ok(), row_major: false })
        };
        let mut matrix = matrix.or_else(packed).unwrap_or_default();
        let (mut fixed, mut counted) = (0u64, Vec::new());
        // Parts do not overlap, so the last part of each composite decides where it ends.
        let last_part = loop {
            if let Some(extent) = layouts.extent(module, ty.id(), matrix) {
                break extent;
            }
            if ty.op() == Op::TypeStruct {
                let members = layouts.members_by_offset(module, ty.id());
                let last = members.first()?.offset.and(members.last())?;
                fixed += u64::from(last.offset?);
                (ty, matrix) = (module.instruction(last.ty).filter(|_| last.ty < ty.id())?, last.matrix);
                continue;
            }
            let element = ty.operand_definition(0).filter(|element| element.id() < ty.id())?;
            let stride = match ty.op() {
                Op::TypeArray => layouts.array_stride(module, ty.id())?.into(),
                Op::TypeVectorIdEXT => self.size(element)?,
                _ => return None,
            };
            counted.push((ty.operand_definition(1)?, stride));
            ty = element;
        };
        let fixed = emit.ulong_constant(fixed.saturating_add(last_part));
        Some(counted.into_iter().fold(fixed, |length, (count, stride)| {
            let count = emit.widen(Op::UConvert, count);
            let before_last = emit.all_but_one(count);
            emit.advance(length, before_last, stride)
        }))
    }

    /// From the pointer to the end of a cooperative matrix's last row, or last column.
    fn cooperative_length(
        &self,
        emit: &mut Emitter,
        pointer: Instruction,
        ty: Instruction,
        stride: Instruction,
        layout: Instruction,
    ) -> Option<u32> {
        let ulong = emit.ulong;
        let column_major = if layout.result_type()?.op() == Op::TypeBool {
            id_of(layout)
        } else {
            let column_major = CooperativeMatrixLayout::ColumnMajorKHR.into();
            if integer_constant(layout).map_or(self.has_blocked_layouts, |known| known > column_major) {
                return None;
            }
            let (layout, column_major) = (emit.widen(Op::UConvert, layout), emit.ulong_constant(column_major));
            emit.test(Op::IEqual, layout, column_major)
        };
        let component = self.size(ty.operand_definition(0)?)?;
        // The stride counts what the pointer points to, or bytes if it is untyped.
        let stride_unit = access::pointee(pointer).map_or(Some(1), |element| self.size(element))?;
        let rows = emit.widen(Op::UConvert, ty.operand_definition(2)?);
        let columns = emit.widen(Op::UConvert, ty.operand_definition(3)?);
        let lines = emit.value(Op::Select, ulong, &[column_major, columns, rows]);
        let across = emit.value(Op::Select, ulong, &[column_major, rows, columns]);
        // No buffer spans the limit, and a larger stride could wrap the length.
        let (stride, limit) = (emit.widen(Op::UConvert, stride), emit.ulong_constant(1 << 42));
        let is_small = emit.test(Op::ULessThan, stride, limit);
        let stride = emit.value(Op::Select, ulong, &[is_small, stride, limit]);
        let before_last = emit.all_but_one(lines);
        let skipped = emit.value(Op::IMul, ulong, &[before_last, stride]);
        let component = emit.ulong_constant(component);
        let last_line = emit.value(Op::IMul, ulong, &[across, component]);
        Some(emit.advance(last_line, skipped, stride_unit))
    }
}
