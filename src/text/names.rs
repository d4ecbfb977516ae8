//! What ids are called in text.

use std::borrow::Cow;

use super::float::Float;
use super::ids::{IdMap, is_name, is_name_byte, plain_number};
use super::number::{NumberType, write_decimal};
use super::pool::{Pool, PoolIndex, Vacancy};
use crate::binary::{Instruction, Module, string_bytes};
use crate::grammar::values::Decoration;
use crate::grammar::{Enumerant, Kind, Op};

/// An id goes by its number rather than by a longer name, so that nested types cannot grow without end.
const LONGEST_NAME: usize = 256;

/// Besides types, the operations that give an id a name.
const NAMING: [Op; 5] = [Op::Name, Op::Decorate, Op::Constant, Op::ConstantTrue, Op::ConstantFalse];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Name {
    #[default]
    Undecided,
    Number,
    /// An index into [`Names::spelled`].
    Spelled(u32),
}

/// A name for each id. By default each goes by its number; collect `(id, name)` pairs to choose others.
#[derive(Clone, Debug, Default)]
pub struct Names {
    by_id: IdMap<Name>,
    spelled: Pool,
}

impl Names {
    /// Distinct names such as `main` and `v4float`, from OpName, built-ins, types and constants.
    pub fn friendly(module: &Module) -> Self {
        let expected = module.alike(Op::Name).len() + 64;
        let names = Self {
            by_id: IdMap::new((module.words().len() * 2).min(module.header().bound as usize)),
            spelled: Pool::with_capacity(expected),
        };
        let mut namer = Namer {
            names,
            taken: PoolIndex::with_capacity(expected),
            suffixes: Vec::with_capacity(expected),
            scratch: String::with_capacity(LONGEST_NAME),
            description: String::with_capacity(LONGEST_NAME),
            numbers_taken: false,
        };
        let is_naming = |op: &Op| op.declares_type() || NAMING.contains(op);
        let ops = module.index.ops.iter().copied().filter(is_naming);
        let naming = ops.filter_map(|op| module.alike(op).last()).max().map_or(0, |&last| last as usize);
        module.instructions().take(naming).for_each(|instruction| namer.visit(instruction));
        // All later ids go by their numbers, unless a name has taken one.
        if namer.numbers_taken {
            module.instructions().skip(naming).for_each(|instruction| namer.visit(instruction));
            // An id that nothing defines must not share its number with another's name.
            module.index.undefined.iter().for_each(|undefined| namer.number(undefined.result));
        }
        namer.names
    }

    /// The name of this id, without the `%`.
    pub fn get(&self, id: u32) -> Cow<'_, str> {
        self.spelling(id).map_or_else(|| id.to_string().into(), Cow::Borrowed)
    }

    /// The name, unless it is the id's own number.
    #[inline]
    pub(super) fn spelling(&self, id: u32) -> Option<&str> {
        match self.by_id.get(id) {
            Name::Spelled(index) => Some(self.spelled.get(index)),
            Name::Undecided | Name::Number => None,
        }
    }

    /// Appends `%` and the name.
    #[inline(always)]
    pub(super) fn write(&self, id: u32, out: &mut String) {
        out.push('%');
        self.write_bare(id, out);
    }

    #[inline(always)]
    fn write_bare(&self, id: u32, out: &mut String) {
        match self.spelling(id) {
            Some(name) => out.push_str(name),
            None => write_decimal(id.into(), out),
        }
    }
}

impl<'n> FromIterator<(u32, &'n str)> for Names {
    fn from_iter<Pairs: IntoIterator<Item = (u32, &'n str)>>(pairs: Pairs) -> Self {
        let pairs = pairs.into_iter();
        let mut names = Self { by_id: IdMap::new(pairs.size_hint().0 + 1), spelled: Pool::default() };
        pairs.for_each(|(id, name)| *names.by_id.slot(id) = Name::Spelled(names.spelled.push(name)));
        names
    }
}

struct Namer {
    names: Names,
    taken: PoolIndex,
    /// Beside each name: the first suffix that may still be free for it.
    suffixes: Vec<u32>,
    scratch: String,
    description: String,
    /// Whether any name in `taken` is a number.
    numbers_taken: bool,
}

impl Namer {
    fn is_undecided(&self, id: u32) -> bool {
        self.names.by_id.get(id) == Name::Undecided
    }

    #[inline]
    fn visit(&mut self, instruction: Instruction) {
        match (instruction.op(), instruction.operand_words()) {
            (Op::Name, [target, name @ ..]) => self.name(*target, string_bytes(name)),
            (Op::Decorate, &[target, Decoration::BuiltIn, built_in]) => {
                if let Some(name) = Kind::BuiltIn.enumerant(built_in).and_then(built_in_name) {
                    self.name(target, name.as_bytes());
                }
            }
            _ => {
                let Some(result) = instruction.result().filter(|&result| self.is_undecided(result)) else { return };
                let mut text = std::mem::take(&mut self.description);
                text.clear();
                match self.describe(instruction, result, &mut text) {
                    Some(name) => self.name(result, name),
                    None => self.number(result),
                }
                self.description = text;
            }
        }
    }

    /// A name that says what a type or a constant is, written into `out`.
    #[inline]
    fn describe<'o>(&self, instruction: Instruction, result: u32, out: &'o mut String) -> Option<&'o [u8]> {
        use Part::{Named, Number, Text};
        let word = |kind: Kind, value: u32| kind.enumerant(value).map(|enumerant| Text(enumerant.name()));
        let op = instruction.op();
        let parts: &[Part] = match (op, instruction.operand_words()) {
            (Op::TypeVoid, _) => &[Text("void")],
            (Op::TypeBool, _) => &[Text("bool")],
            (Op::ConstantTrue, _) => &[Text("true")],
            (Op::ConstantFalse, _) => &[Text("false")],
            (Op::TypeInt, &[width, signedness]) => &integer_name(width, signedness != 0),
            (Op::TypeFloat, &[width, ref encoding @ ..]) => &float_name(width, encoding.first().copied()),
            (Op::TypeVector, &[component, count]) => &[Text("v"), Number(count), Named(component)],
            (Op::TypeMatrix, &[column, count]) => &[Text("mat"), Number(count), Named(column)],
            (Op::TypeArray, &[element, length]) => &[Text("_arr_"), Named(element), Text("_"), Named(length)],
            (Op::TypeRuntimeArray, &[element]) => &[Text("_runtimearr_"), Named(element)],
            (Op::TypeNodePayloadArrayAMDX, &[element]) => &[Text("_payloadarr_"), Named(element)],
            (Op::TypePointer, &[class, pointee]) => {
                &[Text("_ptr_"), word(Kind::StorageClass, class)?, Text("_"), Named(pointee)]
            }
            (Op::TypeUntypedPointerKHR, &[class]) => &[Text("_ptr_"), word(Kind::StorageClass, class)?],
            (Op::TypePipe, &[access]) => &[Text("Pipe"), word(Kind::AccessQualifier, access)?],
            (Op::TypeStruct, _) => &[Text("_struct_"), Number(result)],
            (Op::TypeOpaque, _) => &[Text("Opaque_")],
            (Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue, _)
            | (Op::TypePipeStorage | Op::TypeNamedBarrier, _) => &[Text(op.name().strip_prefix("OpType")?)],
            (Op::Constant, _) => &[Named(instruction.result_type()?.result()?), Text("_")],
            _ => return None,
        };
        for part in parts {
            match *part {
                Text(text) => out.push_str(text),
                Number(number) => write_decimal(number.into(), out),
                Named(id) => self.names.write_bare(id, out),
            }
        }
        if op == Op::TypeOpaque {
            out.extend(string_bytes(instruction.operand_words()).iter().copied().map(name_character));
        } else if op == Op::Constant {
            let ty = instruction.result_type()?;
            NumberType::declared_by(ty.op(), ty.operand_words())?
                .write(instruction.operand_words(), out)
                .then_some(())?;
            if out.contains('-') {
                *out = out.replace('-', "n");
            }
        }
        Some(out.as_bytes())
    }

    #[inline]
    fn number(&mut self, id: u32) {
        if self.numbers_taken && self.find(&id.to_string()).is_ok() {
            self.name(id, id.to_string().as_bytes());
        } else if self.is_undecided(id) {
            *self.names.by_id.slot(id) = Name::Number;
        }
    }

    /// Names `id` after `wanted`, unless it has a name.
    fn name(&mut self, id: u32, wanted: &[u8]) {
        if !self.is_undecided(id) {
            return;
        }
        let mut name = std::mem::take(&mut self.scratch);
        name.clear();
        match wanted.len() {
            0 => name.push('_'),
            1..=LONGEST_NAME => match str::from_utf8(wanted) {
                Ok(text) if is_name(wanted) => name.push_str(text),
                _ => name.extend(wanted.iter().copied().map(name_character)),
            },
            _ => write_decimal(id.into(), &mut name),
        }
        let number = plain_number(&name);
        self.numbers_taken |= number.is_some();
        let in_use_as_number = number.is_some_and(|number| self.names.by_id.get(number) == Name::Number);
        let vacancy = match self.find(&name) {
            Ok(base) => self.add_suffix(base, &mut name),
            Err(vacancy) if in_use_as_number => {
                let base = self.take(&name, vacancy);
                self.add_suffix(base, &mut name)
            }
            Err(vacancy) => vacancy,
        };
        *self.names.by_id.slot(id) = Name::Spelled(self.take(&name, vacancy));
        self.scratch = name;
    }

    /// Makes `name`, which is taken as `base`, into one that is free.
    fn add_suffix(&mut self, base: u32, name: &mut String) -> Vacancy {
        name.push('_');
        let stem = name.len();
        loop {
            write_decimal(self.suffixes[base as usize].into(), name);
            self.suffixes[base as usize] += 1;
            match self.find(name) {
                Ok(_) => name.truncate(stem),
                Err(vacancy) => return vacancy,
            }
        }
    }

    fn find(&self, name: &str) -> Result<u32, Vacancy> {
        self.taken.find(&self.names.spelled, name)
    }

    fn take(&mut self, name: &str, vacancy: Vacancy) -> u32 {
        self.suffixes.push(0);
        self.taken.add(&mut self.names.spelled, name, vacancy)
    }
}

/// A piece of a description.
enum Part {
    Text(&'static str),
    Number(u32),
    /// The name of an id.
    Named(u32),
}

fn name_character(byte: u8) -> char {
    if is_name_byte(byte) { byte.into() } else { '_' }
}

fn integer_name(width: u32, signed: bool) -> [Part; 2] {
    let root = match width {
        8 => "char",
        16 => "short",
        32 => "int",
        64 => "long",
        _ => return [Part::Text(if signed { "i" } else { "u" }), Part::Number(width)],
    };
    [Part::Text(if signed { "" } else { "u" }), Part::Text(root)]
}

fn float_name(width: u32, encoding: Option<u32>) -> [Part; 2] {
    let name = match (encoding.and_then(Float::encoded), width) {
        (Some((name, _)), _) => name,
        (None, 16) => "half",
        (None, 32) => "float",
        (None, 64) => "double",
        (None, _) => return [Part::Text("fp"), Part::Number(width)],
    };
    [Part::Text(name), Part::Text("")]
}

/// What GLSL or OpenCL calls a built-in, for those that spirv-dis names too.
fn built_in_name(built_in: Enumerant) -> Option<String> {
    use crate::grammar::values::BuiltIn::*;
    let name = built_in.name();
    #[allow(non_upper_case_globals, reason = "the grammar's names")]
    match built_in.value() {
        Position..=HelperInvocation
        | NumWorkgroups..=LocalInvocationIndex
        | VertexIndex
        | InstanceIndex
        | BaseInstance => Some(format!("gl_{}", name.replace("Id", "ID").replace("Workgroup", "WorkGroup"))),
        WorkDim..=SubgroupLocalInvocationId => Some(name.to_owned()),
        SubgroupEqMask..=SubgroupLtMask => Some(format!("{name}KHR")),
        _ => None,
    }
}
