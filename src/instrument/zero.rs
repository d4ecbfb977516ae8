//! Builds the value that a skipped access yields.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::access;
use super::emitter::{Emitter, id_of};
use crate::analysis::element_count;
use crate::binary::{Id, Instruction};
use crate::grammar::Op;
use crate::grammar::values::Capability;

/// The most operands that one OpCompositeConstruct has room for.
const MAX_CONSTITUENTS: u64 = 0xffff - 3;

#[derive(Default)]
pub(super) struct Zeros {
    /// The types that are known to have an OpConstantNull.
    nullable: HashSet<Id>,
}

impl Zeros {
    /// A zero of this type. An address has no null constant, so code builds it and whatever holds it.
    pub fn zero(&mut self, emit: &mut Emitter, ty: Instruction) -> Option<u32> {
        let mut built = HashMap::new();
        let mut unsettled = BTreeMap::new();
        let mut pending = vec![ty];
        while let Some(part) = pending.pop() {
            if access::is_address_type(part) {
                let null = emit.ulong_constant(0);
                built.entry(part.id()).or_insert_with(|| emit.value(Op::ConvertUToPtr, id_of(part), &[null]));
            } else if !self.nullable.contains(&part.id()) && unsettled.insert(part.id(), part).is_none() {
                pending.extend(constituents(part)?);
            }
        }
        let zero_of = |emit: &mut Emitter, built: &HashMap<Id, u32>, ty: Instruction| {
            built.get(&ty.id()).copied().unwrap_or_else(|| emit.additions.constant(Op::ConstantNull, id_of(ty), []))
        };
        // In order of declaration, each composite comes after its parts.
        for part in unsettled.into_values() {
            let inner = constituents(part)?;
            if !inner.iter().any(|each| built.contains_key(&each.id())) {
                allow_arithmetic(emit, part);
                self.nullable.insert(part.id());
                continue;
            }
            let mut values: Vec<u32> = inner.into_iter().map(|each| zero_of(emit, &built, each)).collect();
            if part.op() != Op::TypeStruct {
                values = values.repeat(element_count(part).filter(|&count| count <= MAX_CONSTITUENTS)? as usize);
            }
            built.insert(part.id(), emit.value(Op::CompositeConstruct, id_of(part), &values));
        }
        Some(zero_of(emit, &built, ty))
    }
}

/// The types that a type is made of, or none if it has no zero.
fn constituents(ty: Instruction<'_>) -> Option<Vec<Instruction<'_>>> {
    match ty.op() {
        Op::TypeBool | Op::TypeInt | Op::TypeFloat => Some(Vec::new()),
        Op::TypeStruct => Some(access::operands(ty).collect()),
        Op::TypeVector
        | Op::TypeVectorIdEXT
        | Op::TypeMatrix
        | Op::TypeArray
        | Op::TypeCooperativeMatrixKHR
        | Op::TypeCooperativeMatrixNV => Some(vec![ty.operand_definition(0)?]),
        _ => None,
    }
}

/// The capabilities for storing 8-bit and 16-bit values allow neither a constant nor a phi of them.
fn allow_arithmetic(emit: &mut Emitter, ty: Instruction) {
    match (ty.op(), ty.operand_words()) {
        (Op::TypeInt, [8, _]) => emit.additions.capability(Capability::Int8),
        (Op::TypeInt, [16, _]) => emit.additions.capability(Capability::Int16),
        (Op::TypeFloat, [16]) => emit.additions.capability(Capability::Float16),
        _ => {}
    }
}
