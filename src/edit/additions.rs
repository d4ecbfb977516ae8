//! Collects new ids and declarations, and inserts them all at once.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::{Instruction, Module, Section, TooLarge, Word};
use crate::grammar::Op;

/// What is to be added to a module. Positions in the module stay as they are until [`Additions::apply`].
pub struct Additions {
    /// Wider than an id, so that running out is reported once, at the end.
    next_id: u64,
    /// The declarations that can be shared, without their result ids.
    known: HashMap<Instruction, Option<u32>>,
    pending: BTreeMap<Section, Vec<Instruction>>,
}

impl Additions {
    /// Indexes the declarations that the module has.
    pub fn new(module: &Module) -> Self {
        let globals = &module.instructions[..module.section_end(Section::Globals)];
        let annotations = globals.iter().filter(|each| Section::of(each.op) == Section::Annotations);
        let decorated: HashSet<u32> = annotations.flat_map(Instruction::uses).collect();
        let mut known = HashMap::new();
        for instruction in globals {
            let Instruction { op, result, .. } = *instruction;
            // Decorations set a constant, aggregate or pointer type apart. Other types cannot be declared twice.
            let plain = !result.is_some_and(|id| decorated.contains(&id));
            let shared = match op {
                Op::Capability | Op::Extension | Op::ExtInstImport | Op::Undef => true,
                Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray => plain,
                Op::TypePointer | Op::TypeUntypedPointerKHR => plain,
                _ => op.declares_type() || plain && op.name().starts_with("OpConstant"),
            };
            if shared {
                known.entry(Instruction { result: None, ..instruction.clone() }).or_insert(result);
            }
        }
        let largest = module.instructions.iter().filter_map(|each| each.result).max().unwrap_or(0);
        let next_id = u64::from(module.header.bound).max(u64::from(largest) + 1);
        Self { next_id, known, pending: BTreeMap::new() }
    }

    /// An id that nothing uses.
    pub fn fresh_id(&mut self) -> u32 {
        self.next_id += 1;
        (self.next_id - 1) as u32
    }

    /// Adds an instruction at the end of a section.
    pub fn push(&mut self, section: Section, instruction: Instruction) {
        self.pending.entry(section).or_default().push(instruction);
    }

    /// Finds or adds a type. Use [`Additions::push`] for one that is to be decorated.
    pub fn type_id(&mut self, op: Op, operands: impl Into<Vec<Word>>) -> u32 {
        self.declare(Instruction::new(op, operands))
    }

    /// Finds or adds a constant, or an OpUndef.
    pub fn constant(&mut self, op: Op, result_type: u32, operands: impl Into<Vec<Word>>) -> u32 {
        self.declare(Instruction { result_type: Some(result_type), ..Instruction::new(op, operands) })
    }

    /// Finds or adds the import of an extended instruction set.
    pub fn import(&mut self, name: &str) -> u32 {
        self.declare(Instruction::new(Op::ExtInstImport, Word::string(name)))
    }

    /// Declares a capability, unless an OpCapability names it.
    pub fn capability(&mut self, capability: u32) {
        self.declare(Instruction::new(Op::Capability, [Word::Literal(capability)]));
    }

    /// Declares an extension, unless the module does.
    pub fn extension(&mut self, name: &str) {
        self.declare(Instruction::new(Op::Extension, Word::string(name)));
    }

    /// Gives the result id, or 0 for an operation that has none.
    fn declare(&mut self, key: Instruction) -> u32 {
        if let Some(known) = self.known.get(&key) {
            return known.unwrap_or(0);
        }
        let result = key.op.has_result().then(|| self.fresh_id());
        self.push(Section::of(key.op), Instruction { result, ..key.clone() });
        self.known.insert(key, result);
        result.unwrap_or(0)
    }

    /// Inserts all that was added, and raises the module's bound.
    pub fn apply(self, module: &mut Module) -> Result<(), TooLarge> {
        module.header.bound = self.next_id.try_into().map_err(|_| TooLarge::Bound)?;
        for (section, instructions) in self.pending {
            module.insert(section, instructions);
        }
        Ok(())
    }
}
