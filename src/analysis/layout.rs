//! The explicit layout of types: where members lie, and how many bytes a value spans.

use std::ops::Range;

use super::Decorations;
use crate::binary::{Id, Instruction, Module};
use crate::grammar::Op;
use crate::grammar::values::{Decoration, StorageClass};

/// How the matrices in a struct member are stored. It reaches them through any depth of arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MatrixLayout {
    /// The member's MatrixStride.
    pub stride: Option<u32>,
    /// Whether the member is RowMajor.
    pub row_major: bool,
}

/// One member of a struct.
#[derive(Clone, Copy, Debug)]
pub struct MemberLayout {
    /// Its position in the declaration.
    pub index: u32,
    /// Its type.
    pub ty: Id,
    /// Its Offset.
    pub offset: Option<u32>,
    /// How its matrices are stored.
    pub matrix: MatrixLayout,
}

#[derive(Clone, Default)]
struct TypeLayout {
    /// The extent. For a matrix or arrays of them, whose extent depends on the member, it is where the last one starts.
    bytes: Option<u64>,
    matrix: Id,
    array_stride: Option<u32>,
    members: Range<usize>,
}

/// The layout of every type of a module. Sums and products saturate.
pub struct Layouts {
    /// By each type's ordinal. The first entry stands for all that is no type.
    types: Vec<TypeLayout>,
    members: Vec<MemberLayout>,
    /// Beside `members`: each struct's own, sorted.
    by_offset: Vec<MemberLayout>,
}

impl Layouts {
    /// Lays out each type from those before it, in one pass.
    pub fn new(module: &Module, decorations: &Decorations) -> Self {
        let mut layouts = Self {
            types: vec![TypeLayout::default(); module.type_count + 1],
            members: Vec::new(),
            by_offset: Vec::new(),
        };
        for ty in module.instructions().filter(|each| each.op().declares_type()).take(module.type_count) {
            layouts.types[module.record(ty.id()).type_ordinal()] = layouts.lay_out(module, decorations, ty);
        }
        layouts
    }

    fn lay_out(&mut self, module: &Module, decorations: &Decorations, ty: Instruction) -> TypeLayout {
        let number = |member, kind| decorations.find(ty.id(), member, kind)?.parameters(module).first().copied();
        let operand = |index| ty.operand_definition(index).map_or(Id::ABSENT, Instruction::id);
        let mut layout = TypeLayout { array_stride: number(None, Decoration::ArrayStride), ..TypeLayout::default() };
        let first_word = ty.operand_words().first().copied();
        match ty.op() {
            Op::TypeInt | Op::TypeFloat => layout.bytes = first_word.map(|width| width.div_ceil(8).into()),
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                layout.bytes = (first_word == Some(StorageClass::PhysicalStorageBuffer)).then_some(8);
            }
            Op::TypeVector | Op::TypeVectorIdEXT => {
                let component = self.extent(module, operand(0), MatrixLayout::default());
                layout.bytes = component.zip(element_count(ty)).map(|(size, count)| size.saturating_mul(count));
            }
            Op::TypeMatrix => (layout.bytes, layout.matrix) = (Some(0), ty.id()),
            Op::TypeArray | Op::TypeRuntimeArray => {
                let element = self.of(module, operand(0));
                layout.matrix = element.matrix;
                layout.bytes = strided(element_count(ty), layout.array_stride, element.bytes);
            }
            Op::TypeStruct => {
                let first = self.members.len();
                self.members.extend((0..ty.operand_words().len() as u32).map(|index| MemberLayout {
                    index,
                    ty: operand(index as usize),
                    offset: number(Some(index), Decoration::Offset),
                    matrix: MatrixLayout {
                        stride: number(Some(index), Decoration::MatrixStride),
                        row_major: decorations.find(ty.id(), Some(index), Decoration::RowMajor).is_some(),
                    },
                }));
                layout.members = first..self.members.len();
                self.by_offset.extend_from_slice(&self.members[first..]);
                self.by_offset[first..].sort_by_key(|member| member.offset);
                layout.bytes = self.members[first..].iter().try_fold(0, |end: u64, member| {
                    Some(end.max(self.extent(module, member.ty, member.matrix)?.saturating_add(member.offset?.into())))
                });
            }
            _ => {}
        }
        layout
    }

    fn of(&self, module: &Module, ty: Id) -> &TypeLayout {
        self.types.get(module.record(ty).type_ordinal()).unwrap_or(&self.types[0])
    }

    /// The bytes from the start of a value to the end of its last scalar, so without trailing padding. There is none
    /// if a decoration is missing, a length is not an OpConstant, or a part has no size.
    pub fn extent(&self, module: &Module, ty: Id, matrix: MatrixLayout) -> Option<u64> {
        let layout = self.of(module, ty);
        let Some(last_matrix) = module.instruction(layout.matrix) else { return layout.bytes };
        let column = last_matrix.operand_definition(0)?;
        let scalar = self.of(module, column.operand_definition(0)?.id()).bytes?;
        let (columns, rows) = (element_count(last_matrix)?, element_count(column)?);
        let (lines, across) = if matrix.row_major { (rows, columns) } else { (columns, rows) };
        Some(strided(Some(lines), matrix.stride, Some(scalar.saturating_mul(across)))?.saturating_add(layout.bytes?))
    }

    /// The ArrayStride of an array or pointer type.
    pub fn array_stride(&self, module: &Module, ty: Id) -> Option<u32> {
        self.of(module, ty).array_stride
    }

    /// The matrix type that this is, or that it holds under any depth of arrays.
    pub fn innermost_matrix(&self, module: &Module, ty: Id) -> Option<Id> {
        Some(self.of(module, ty).matrix).filter(|matrix| matrix.is_present())
    }

    /// A struct's members, as declared.
    pub fn members(&self, module: &Module, ty: Id) -> &[MemberLayout] {
        &self.members[self.of(module, ty).members.clone()]
    }

    /// A struct's members by offset, and then as declared. Those without an offset come first.
    pub fn members_by_offset(&self, module: &Module, ty: Id) -> &[MemberLayout] {
        &self.by_offset[self.of(module, ty).members.clone()]
    }
}

/// The extent of `count` items that start `stride` bytes apart and each span `last` bytes.
fn strided(count: Option<u64>, stride: Option<u32>, last: Option<u64>) -> Option<u64> {
    Some(count?.checked_sub(1)?.saturating_mul(stride?.into()).saturating_add(last?))
}

/// The components of a vector type, the columns of a matrix type or the length of an array type, unless it is only
/// known after specialization.
pub fn element_count(ty: Instruction) -> Option<u64> {
    match ty.op() {
        Op::TypeVector | Op::TypeMatrix => ty.operand_words().get(1).map(|&count| count.into()),
        Op::TypeArray | Op::TypeVectorIdEXT => integer_constant(ty.operand_definition(1)?),
        _ => None,
    }
}

/// The bits of an integer OpConstant or OpConstantNull.
pub fn integer_constant(value: Instruction) -> Option<u64> {
    value.result_type().filter(|ty| ty.op() == Op::TypeInt)?;
    match (value.op(), value.operand_words()) {
        (Op::ConstantNull, _) => Some(0),
        (Op::Constant, &[low]) => Some(low.into()),
        (Op::Constant, &[low, high]) => Some(u64::from(high) << 32 | u64::from(low)),
        _ => None,
    }
}
