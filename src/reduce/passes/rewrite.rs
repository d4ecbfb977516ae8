//! Changes to a module by position, and the repairs that all passes need afterwards.

use hashbrown::{HashMap, HashSet};

use super::view::{Function, View, described, mentions_start};
use crate::edit::{Additions, Instruction, Module, TooLarge, Word};
use crate::grammar::Op;

pub struct Rewrite<'v> {
    /// The module as it was.
    pub view: &'v View<'v>,
    pub additions: Additions,
    changed: HashMap<usize, Instruction>,
    removed: Vec<bool>,
    inserted: HashMap<usize, Vec<Instruction>>,
    replacements: HashMap<u32, u32>,
}

impl<'v> Rewrite<'v> {
    pub fn new(view: &'v View) -> Self {
        Self {
            view,
            additions: Additions::new(view.module),
            changed: HashMap::new(),
            removed: vec![false; view.all.len()],
            inserted: HashMap::new(),
            replacements: HashMap::new(),
        }
    }

    /// The instruction as it is now, unless it was removed.
    pub fn get(&self, at: usize) -> Option<&Instruction> {
        (!self.removed[at]).then(|| self.changed.get(&at).unwrap_or(&self.view.all[at]))
    }

    pub fn edit(&mut self, at: usize) -> &mut Instruction {
        self.changed.entry(at).or_insert_with(|| self.view.all[at].clone())
    }

    pub fn is_touched(&self, at: usize) -> bool {
        self.removed[at] || self.changed.contains_key(&at)
    }

    /// Removes an instruction. What describes its result goes too, and its users get a stand-in where there is one.
    pub fn remove(&mut self, at: usize) {
        self.removed[at] = true;
    }

    pub fn insert_after(&mut self, at: usize, instruction: Instruction) {
        self.inserted.entry(at).or_default().push(instruction);
    }

    /// Removes a value, and gives its users another.
    pub fn replace(&mut self, at: usize, with: u32) {
        self.remove(at);
        let with = self.resolve(with);
        self.replacements.extend(self.view.all[at].result.filter(|&id| id != with).map(|id| (id, with)));
    }

    /// Follows replacements, which [`Rewrite::replace`] keeps free of cycles, and shortens the way for next time.
    fn resolve(&mut self, id: u32) -> u32 {
        let way: Vec<u32> = std::iter::successors(Some(id), |id| self.replacements.get(id).copied()).collect();
        let end = way[way.len() - 1];
        self.replacements.extend(way[..way.len() - 1].iter().map(|&id| (id, end)));
        end
    }

    /// A value of this type that depends on nothing.
    pub fn stand_in(&mut self, ty: u32) -> Option<u32> {
        self.view.has_stand_in(ty).then(|| match self.view.first_constant(ty) {
            _ if self.view.allow_undef => self.additions.constant(Op::Undef, ty, []),
            Some(constant) => constant,
            None => self.additions.constant(Op::ConstantNull, ty, []),
        })
    }

    /// A terminator that returns from the function.
    pub fn returning(&mut self, function: &Function) -> Option<Instruction> {
        let ty = self.view.all[function.span.start].result_type?;
        match self.view.definition(ty)?.op {
            Op::TypeVoid => Some(Instruction::new(Op::Return, [])),
            _ => Some(Instruction::new(Op::ReturnValue, [Word::Id(self.stand_in(ty)?)])),
        }
    }

    pub fn finish(mut self) -> Result<Module, TooLarge> {
        let view = self.view;
        let mut gone = HashSet::new();
        let mut instructions = Vec::new();
        for (at, original) in view.all.iter().enumerate() {
            match self.removed[at] {
                true => gone.extend(original.result),
                false => instructions.push(self.changed.remove(&at).unwrap_or_else(|| original.clone())),
            }
            instructions.extend(self.inserted.remove(&at).unwrap_or_default());
        }
        // An instruction that was moved is still there.
        for id in instructions.iter().filter_map(|each| each.result) {
            gone.remove(&id);
        }
        instructions.retain(|each| !described(each).is_some_and(|target| gone.contains(&target)));
        for instruction in &mut instructions {
            drop_mentions(instruction, &gone);
            for id in instruction.uses_mut().filter(|id| gone.contains(&**id)) {
                *id = self.resolve(*id);
                if gone.contains(id) {
                    *id = view.type_of(*id).and_then(|ty| self.stand_in(ty)).unwrap_or(*id);
                }
            }
        }
        let mut module = Module { header: view.module.header, instructions };
        self.additions.apply(&mut module)?;
        Ok(module)
    }
}

fn drop_mentions(instruction: &mut Instruction, gone: &HashSet<u32>) {
    let mentions = instruction.operands.split_off(mentions_start(instruction));
    let width = if instruction.op == Op::GroupMemberDecorate { 2 } else { 1 };
    let kept = mentions.chunks(width).filter(|mention| !mention[0].id().is_some_and(|id| gone.contains(&id)));
    instruction.operands.extend(kept.flatten());
}
