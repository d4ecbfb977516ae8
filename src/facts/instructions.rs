//! Instructions, their operands and their uses. Declared in facts/instructions.ron.

use super::reads::offset;
use super::{ABSENT, Facts, Handle, List, Reads, int};
use crate::analysis::Uses;
use crate::binary::{Id, string_words};
use crate::grammar::{Form, Kind, Op};

impl<'m> Facts<'m> {
    #[inline(always)]
    pub fn result_number(&self, x: Id) -> i64 {
        int(Some(self.module.result(x)).filter(|&result| result != 0 || self.record(x).op == Op::Undefined))
    }

    #[inline]
    pub fn position(&self, x: Id) -> i64 {
        int(self.is_instruction(x).then_some(x.number() as u32))
    }

    pub fn previous_alike(&self, x: Id) -> Id {
        let alike = self.module.alike(self.record(x).op);
        Id(alike[..alike.partition_point(|&each| each < x.0)].last().copied().unwrap_or(0))
    }

    pub fn text_at(&self, x: Id, at: i64) -> List<'m> {
        let rest = self.rest(self.arrays.words, x, offset(at));
        List::of(&rest[..string_words(rest).unwrap_or(rest.len())])
    }

    fn case_literal_words(&self, switch: Id) -> usize {
        self.module.view(switch).switch_literal_words().unwrap_or(1).min(usize::from(u16::MAX) - 1)
    }

    pub fn case_literals(&self, x: Id, at: i64, _stride: i64) -> List<'m> {
        let width = self.case_literal_words(x);
        List::strided(self.rest(self.arrays.words, x, offset(at)), width + 1, width > 1)
    }

    pub fn case_labels(&self, x: Id, at: i64, _stride: i64) -> List<'m> {
        let width = self.case_literal_words(x) as i64;
        self.ids_from(x, at + width - 1, width + 1)
    }

    #[inline(always)]
    pub fn operand_offset(&self, x: Id, index: i64, bit: i64, nth: i64) -> i64 {
        let words = self.rest(self.arrays.words, x, 0);
        // With one word for each operand, there are no parameters.
        if bit != 0 && words.len() <= index as usize + 1 {
            return ABSENT;
        }
        // The first mask is at a fixed place, and the parameters of its lowest bit follow at once.
        let is_first_mask = bit != 0 && index == i64::from(self.record(x).op.shape().most);
        match words.get(index as usize).filter(|_| is_first_mask).map(|&mask| i64::from(mask)) {
            Some(mask) if mask & bit == 0 => ABSENT,
            Some(mask) if mask & (bit - 1) == 0 => index + 1 + nth,
            _ => self.walk_to_operand(x, index, bit, nth),
        }
    }

    fn walk_to_operand(&self, x: Id, index: i64, bit: i64, nth: i64) -> i64 {
        let instruction = self.module.view(x);
        // Nor does it take a walk to find what follows an entry point's name.
        if let (Op::EntryPoint, 3, [_, _, name @ ..]) = (instruction.op(), index, instruction.operand_words()) {
            return int(string_words(name).map(|length| 2 + length as u32));
        }
        let (mut found, mut skip) = (ABSENT, nth);
        instruction.for_each_operand(|operand| {
            if operand.index as i64 == index && operand.parameter_of.map_or(0, |parent| parent.value().into()) == bit {
                found = if skip == 0 { operand.offset as i64 } else { found };
                skip -= 1;
            }
        });
        found
    }

    #[inline(always)]
    fn operands_of_kind(&self, x: Id, kind: Kind) -> List<'_> {
        // Loads and stores are asked most, and seldom have an id after their pointer and object.
        let plain_ids = match self.record(x).op {
            Op::Load => 1,
            Op::Store => 2,
            _ => 0,
        };
        let has_more = self.rest(self.arrays.resolved, x, plain_ids).iter().any(|&id| id != 0);
        if has_more { self.walk_for_kind(x, kind) } else { List::EMPTY }
    }

    fn walk_for_kind(&self, x: Id, kind: Kind) -> List<'_> {
        let (mut found, op) = (self.builder(), self.record(x).op);
        let mut note =
            |own: Kind, offset: usize| found.push(if own == kind { self.id_at(x, offset as i64) } else { Id::ABSENT });
        // Barriers and atomics have one word for each operand, and so need no walk.
        if usize::from(op.shape().most) == op.operands().len() {
            op.operands().iter().enumerate().for_each(|(offset, operand)| note(operand.kind, offset));
        } else {
            self.module.view(x).for_each_operand(|operand| note(operand.kind, operand.offset));
        }
        found.finish()
    }

    #[inline]
    pub fn scope_operands(&self, x: Id) -> List<'_> {
        self.operands_of_kind(x, Kind::IdScope)
    }

    pub fn semantics_operands(&self, x: Id) -> List<'_> {
        self.operands_of_kind(x, Kind::IdMemorySemantics)
    }

    #[inline]
    pub fn imported_from(&self, x: Id) -> Id {
        let record = self.record(x);
        match (record.op, record.op.form()) {
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _) => self.id_at(x, 0),
            (_, Form::Extended(_)) => Id(self.arrays.resolved[record.operands as usize - 2]),
            _ => Id::ABSENT,
        }
    }

    pub fn allows_forward_references(&self, x: Id) -> bool {
        self.module.instruction(x).is_some_and(|instruction| instruction.core_op() == Op::ExtInstWithForwardRefsKHR)
    }

    pub fn first_definition(&self, x: Id) -> Id {
        self.module.index.lookup(self.module.result(x)).id
    }

    pub fn users(&self, x: Id) -> List<'_> {
        let implicit = Uses::has_implicit_users(self.record(x).op);
        List::of(self.uses[usize::from(implicit)].get_or_init(|| Uses::new(self.module, implicit)).users(x))
    }

    pub fn first_value(&self, t: Id) -> Id {
        let index = || {
            let mut firsts = vec![Id::ABSENT; self.module.type_count + 1];
            for (id, record) in self.arrays.records.iter().enumerate().rev() {
                if let Some(first) = firsts.get_mut(self.record(record.result_type).type_ordinal()) {
                    *first = Id(id as u32);
                }
            }
            firsts
        };
        self.first_values.get_or_init(index).get(self.record(t).type_ordinal()).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn every(&self, opcodes: List) -> List<'_> {
        match opcodes.len() {
            1 => List::of(self.module.alike(Op(opcodes.at::<Handle>(0).0 as u16))),
            _ => self.every_of_several(opcodes),
        }
    }

    fn every_of_several(&self, opcodes: List) -> List<'_> {
        let (mut found, mut merged) = (&[][..], bumpalo::collections::Vec::new_in(self.arena));
        for (_, op) in opcodes.entries::<Handle>() {
            match self.module.alike(Op(op.0 as u16)) {
                [] => {}
                alike if found.is_empty() => found = alike,
                alike => {
                    merged.reserve(found.len() + alike.len() + 16);
                    merged.extend_from_slice_copy(alike);
                }
            }
        }
        if merged.is_empty() {
            return List::of(found);
        }
        merged.extend_from_slice_copy(found);
        merged.sort_unstable();
        List::of(merged.into_bump_slice())
    }
}
