//! What passes look up in a module. It may be invalid, so nothing here assumes a shape.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use crate::binary::string_bytes;
use crate::edit::{Instruction, Module, Section};
use crate::grammar::{ExtendedSet, Op};
use crate::reduce::Site;

pub struct View<'m> {
    pub module: &'m Module,
    pub all: &'m [Instruction],
    pub functions: Vec<Function>,
    pub allow_undef: bool,
    positions: HashMap<u32, usize>,
    /// The types that OpConstantNull can make a value of.
    nullable: HashSet<u32>,
    first_constants: HashMap<u32, u32>,
    debug_sets: HashSet<u32>,
}

pub struct Function {
    /// From OpFunction to OpFunctionEnd.
    pub span: Range<usize>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub id: u32,
    /// The position of its OpLabel.
    pub start: usize,
    /// The position of its OpSelectionMerge or OpLoopMerge.
    pub merge: Option<usize>,
    /// The position of its terminator.
    pub last: usize,
}

/// The id that an instruction only describes, and so does not outlive.
pub fn described(instruction: &Instruction) -> Option<u32> {
    let describes = match instruction.op {
        Op::GroupDecorate | Op::GroupMemberDecorate => false,
        Op::TypeForwardPointer => true,
        op => matches!(Section::of(op), Section::Names | Section::Annotations | Section::ExecutionModes),
    };
    instruction.operands.first().filter(|_| describes)?.id()
}

/// Where a list of ids starts that only mentions them: an interface, or the targets of a decoration group.
pub fn mentions_start(instruction: &Instruction) -> usize {
    match instruction.op {
        Op::EntryPoint => 2,
        Op::GroupDecorate | Op::GroupMemberDecorate => 1,
        _ => usize::MAX,
    }
    .min(instruction.operands.len())
}

/// The ids that an instruction cannot do without.
pub fn needs(instruction: &Instruction) -> impl Iterator<Item = u32> {
    let operands = &instruction.operands[..mentions_start(instruction)];
    instruction.result_type.into_iter().chain(operands.iter().filter_map(|word| word.id()))
}

impl<'m> View<'m> {
    pub fn new(module: &'m Module, allow_undef: bool) -> Self {
        let all = &module.instructions;
        let mut view = Self {
            module,
            all,
            functions: functions(all),
            allow_undef,
            positions: HashMap::with_capacity(all.len()),
            nullable: HashSet::new(),
            first_constants: HashMap::new(),
            debug_sets: HashSet::new(),
        };
        for (position, instruction) in all.iter().enumerate() {
            if let Some(id) = instruction.result {
                view.positions.entry(id).or_insert(position);
                view.note_declaration(id, instruction);
            }
        }
        view
    }

    fn note_declaration(&mut self, id: u32, instruction: &Instruction) {
        let is_nullable = |id| self.nullable.contains(&id);
        let nullable = match instruction.op {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => true,
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeCooperativeMatrixKHR | Op::TypeVectorIdEXT => {
                instruction.word(0).is_some_and(is_nullable)
            }
            Op::TypeStruct => instruction.uses().all(is_nullable),
            _ => false,
        };
        if nullable {
            self.nullable.insert(id);
        }
        match (instruction.op, instruction.result_type) {
            (Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantNull, Some(ty)) => {
                self.first_constants.entry(ty).or_insert(id);
            }
            (Op::ExtInstImport, _) => {
                let words: Vec<u32> = instruction.operands.iter().map(|word| word.value()).collect();
                let name = string_bytes(&words);
                let set = ExtendedSet::from_import(name);
                if name.starts_with(ExtendedSet::NON_SEMANTIC.as_bytes())
                    || matches!(set, Some(ExtendedSet::DebugInfo | ExtendedSet::OpenCLDebug))
                {
                    self.debug_sets.insert(id);
                }
            }
            _ => {}
        }
    }

    pub fn position(&self, id: u32) -> Option<usize> {
        self.positions.get(&id).copied()
    }

    pub fn definition(&self, id: u32) -> Option<&'m Instruction> {
        Some(&self.all[self.position(id)?])
    }

    /// The type of a value. A function is not one.
    pub fn type_of(&self, id: u32) -> Option<u32> {
        self.definition(id).filter(|definition| definition.op != Op::Function)?.result_type
    }

    /// The function that holds a position.
    pub fn function_at(&self, position: usize) -> Option<&Function> {
        let index = self.functions.partition_point(|function| function.span.end <= position);
        self.functions.get(index).filter(|function| function.span.contains(&position))
    }

    /// The block that holds a position.
    pub fn block_at(&self, position: usize) -> Option<Block> {
        let blocks = &self.function_at(position)?.blocks;
        blocks.get(blocks.partition_point(|block| block.last < position)).filter(|it| it.start <= position).copied()
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.functions.iter().flat_map(|function| function.blocks.iter().copied())
    }

    /// The positions of what blocks hold besides their labels, merges and terminators.
    pub fn body(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.blocks().flat_map(|block| (block.start + 1..block.last).filter(move |&at| Some(at) != block.merge))
    }

    /// The positions of the calls to each function.
    pub fn calls(&self) -> HashMap<u32, Vec<usize>> {
        let mut calls: HashMap<u32, Vec<usize>> = HashMap::new();
        for at in self.body().filter(|&at| self.all[at].op == Op::FunctionCall) {
            calls.entry(self.all[at].word(0).unwrap_or(0)).or_default().push(at);
        }
        calls
    }

    /// One site for each instruction that `wanted` picks.
    pub fn sites(&self, wanted: impl Fn(&Instruction) -> bool) -> Vec<Site> {
        (0..self.all.len()).filter(|&at| wanted(&self.all[at])).map(Site::at).collect()
    }

    /// The operands that are labels, with their positions among the operands.
    pub fn labels(&self, instruction: &Instruction) -> impl Iterator<Item = (usize, u32)> {
        let ids = instruction.operands.iter().enumerate().filter_map(|(index, word)| Some((index, word.id()?)));
        ids.filter(|&(_, id)| self.definition(id).is_some_and(|definition| definition.op == Op::Label))
    }

    /// How many instructions need each id, not counting those that describe it.
    pub fn use_counts(&self) -> HashMap<u32, usize> {
        let mut counts = HashMap::new();
        for id in self.all.iter().filter(|each| described(each).is_none()).flat_map(needs) {
            *counts.entry(id).or_default() += 1;
        }
        counts
    }

    pub fn is_debug(&self, instruction: &Instruction) -> bool {
        match instruction.op {
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                instruction.word(0).is_some_and(|set| self.debug_sets.contains(&set))
            }
            op => op.class() == "Debug",
        }
    }

    pub fn is_nullable(&self, ty: u32) -> bool {
        self.nullable.contains(&ty)
    }

    /// Whether a constant, or OpUndef if it is allowed, can stand in for a value of this type.
    pub fn has_stand_in(&self, ty: u32) -> bool {
        let undefinable =
            |ty: &Instruction| !matches!(ty.op, Op::TypeVoid | Op::TypePointer | Op::TypeUntypedPointerKHR);
        self.is_nullable(ty) || self.allow_undef && self.definition(ty).is_some_and(undefinable)
    }

    pub fn first_constant(&self, ty: u32) -> Option<u32> {
        self.first_constants.get(&ty).copied()
    }
}

fn functions(all: &[Instruction]) -> Vec<Function> {
    let mut functions = Vec::new();
    let mut open: Option<Function> = None;
    for (at, instruction) in all.iter().enumerate() {
        match (instruction.op, &mut open) {
            (Op::Function, _) => functions.extend(open.replace(Function { span: at..at + 1, blocks: Vec::new() })),
            (_, None) => {}
            (op, Some(function)) => {
                function.span.end = at + 1;
                match (op, function.blocks.last_mut()) {
                    (Op::FunctionEnd, _) => functions.extend(open.take()),
                    (Op::Label, _) => {
                        let id = instruction.result.unwrap_or(0);
                        function.blocks.push(Block { id, start: at, merge: None, last: at });
                    }
                    (Op::Line | Op::NoLine, _) | (_, None) => {}
                    (Op::SelectionMerge | Op::LoopMerge, Some(block)) => (block.merge, block.last) = (Some(at), at),
                    (_, Some(block)) => block.last = at,
                }
            }
        }
    }
    functions.extend(open);
    functions
}
