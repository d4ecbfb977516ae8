//! Opcodes, operand kinds and enumerants, from tables that build.rs generates out of Khronos's grammar.

use std::fmt;
use std::ops::Range;

use crate::binary::Traits;

include!(concat!(env!("OUT_DIR"), "/grammar.rs"));

/// A range of one of the tables.
#[derive(Clone, Copy, Debug)]
struct Span(u32, u32);

impl Span {
    fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }

    fn text(self) -> &'static str {
        &TEXT[self.range()]
    }

    /// The first of a list of names.
    fn name(self) -> &'static str {
        let text = self.text();
        &text[..text.bytes().position(|byte| byte == b' ').unwrap_or(text.len())]
    }
}

struct OpRow {
    names: Span,
    class: Span,
    number: u32,
    form: Form,
    operands: Span,
    needs: Needs,
}

struct KindRow {
    name: Span,
    category: Category,
    enumerants: Span,
}

struct EnumerantRow {
    names: Span,
    kind: Kind,
    value: u32,
    parameters: Span,
    needs: Needs,
}

struct SetRow {
    name: Span,
    import: Span,
    guessed: bool,
}

/// All that the decoder needs for most instructions.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub has_type: bool,
    pub has_result: bool,
    pub role: Role,
    /// Words before the first operand.
    pub head: u8,
    /// With `least..=most` operand words, each is a plain id or number.
    pub least: u16,
    pub most: u16,
    /// What follows those.
    pub tail: Tail,
    /// How many of the plain words are ids. They come first.
    pub leading_ids: u16,
    /// The traits of its result that follow from the operation.
    pub traits: u8,
}

impl Shape {
    /// How many numbers of operand words lie in `least..=most`.
    #[inline(always)]
    pub const fn plain_lengths(&self) -> usize {
        (self.most as usize + 1).saturating_sub(self.least as usize)
    }

    #[inline(always)]
    pub fn is_plain(&self, length: usize) -> bool {
        length.wrapping_sub(self.least.into()) < self.plain_lengths()
    }

    /// Whether there is nothing to decode but its length.
    #[inline(always)]
    pub const fn holds_only_numbers(&self) -> bool {
        matches!(self.tail, Tail::None) & (self.leading_ids == 0)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tail {
    None,
    /// A string and nothing else.
    String,
    /// Pairs of ids, with nothing before them.
    IdPairs,
    Other,
}

/// What an operation means for the structure of a module.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Ordinary,
    Label,
    Type,
    /// OpExtInst and OpSpecConstantOp hold another operation.
    Embedding,
    /// Of a function or graph.
    Opening,
    Closing,
    Import,
    Unknown,
}

/// An operation: a core opcode, or one that OpExtInst or OpSpecConstantOp embeds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Op(pub(crate) u16);

/// How an operation is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Not at all: it stands for an absent or undefined id.
    Placeholder,
    /// By its own opcode.
    Core,
    /// Inside OpSpecConstantOp.
    SpecConstant,
    /// Inside OpExtInst or OpExtInstWithForwardRefsKHR.
    Extended(ExtendedSet),
}

impl Op {
    pub(crate) const COUNT: usize = OPS.len();

    /// Every operation of the grammar.
    pub fn all() -> impl Iterator<Item = Self> {
        (Self::Undefined.0 + 1..Self::COUNT as u16).map(Self)
    }

    /// The core operation with this opcode.
    #[inline]
    pub const fn from_number(number: u32) -> Option<Self> {
        let is_known = (number as usize) < OPS_BY_NUMBER.len() && OPS_BY_NUMBER[number as usize] != 0;
        if is_known { Some(Self(OPS_BY_NUMBER[number as usize])) } else { None }
    }

    /// The core operation with this name or alias, such as `OpIAdd`.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.strip_prefix("Op")?;
        let found = OPS_BY_NAME.binary_search_by(|(each, _)| each.text().cmp(name)).ok()?;
        Some(OPS_BY_NAME[found].1).filter(|op| op.form() == Form::Core)
    }

    /// The operation that OpSpecConstantOp performs for this opcode.
    pub fn spec_constant(number: u32) -> Option<Self> {
        Self::embedded(EMBEDDED[0], number)
    }

    fn embedded(family: Span, number: u32) -> Option<Self> {
        let rows = &OPS[family.range()];
        // Most sets are numbered without gaps.
        let guess = number.wrapping_sub(rows.first()?.number) as usize;
        let found = match rows.get(guess) {
            Some(row) if row.number == number => guess,
            _ => rows.binary_search_by_key(&number, |row| row.number).ok()?,
        };
        Some(Self(family.0 as u16 + found as u16))
    }

    fn row(self) -> &'static OpRow {
        &OPS[usize::from(self.0)]
    }

    #[inline]
    pub(crate) const fn shape(self) -> &'static Shape {
        &SHAPES[self.0 as usize]
    }

    /// The name in assembly: `OpIAdd`, or `Sqrt` for an extended instruction.
    pub fn name(self) -> &'static str {
        self.row().names.name()
    }

    /// The name, then each alias.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.row().names.text().split(' ')
    }

    /// The opcode, or the number within an extended set.
    pub fn number(self) -> u32 {
        self.row().number
    }

    /// How the operation is encoded.
    pub fn form(self) -> Form {
        self.row().form
    }

    /// The grammar's class, such as `Arithmetic`.
    pub fn class(self) -> &'static str {
        self.row().class.text()
    }

    /// Whether it has a result type.
    pub fn has_type(self) -> bool {
        self.shape().has_type
    }

    /// Whether it has a result id.
    pub fn has_result(self) -> bool {
        self.shape().has_result
    }

    /// Whether its result is a type.
    #[inline]
    pub fn declares_type(self) -> bool {
        self.shape().role == Role::Type
    }

    /// What follows the result type, the result, and the words that select an embedded operation.
    pub fn operands(self) -> &'static [OperandSpec] {
        &OPERANDS[self.row().operands.range()]
    }

    /// What a module must have to use it.
    pub fn needs(self) -> &'static Needs {
        &self.row().needs
    }
}

/// Prints the name that rules use: `OpIAdd`, `Spec.OpIAdd` or `GLSL.Sqrt`.
impl fmt::Debug for Op {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.form() {
            Form::Placeholder | Form::Core => out.write_str(self.name()),
            Form::SpecConstant => write!(out, "Spec.{}", self.name()),
            Form::Extended(set) => write!(out, "{}.{}", set.name(), self.name()),
        }
    }
}

/// One operand of an operation, or one parameter of an enumerant.
#[derive(Clone, Copy, Debug)]
pub struct OperandSpec {
    name: Span,
    /// What it holds.
    pub kind: Kind,
    /// How often it occurs.
    pub quantifier: Quantifier,
}

impl OperandSpec {
    /// What rules call it.
    pub fn name(&self) -> &'static str {
        self.name.text()
    }
}

/// How often an operand occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// Exactly once.
    One,
    /// At most once.
    Optional,
    /// Any number of times, up to the end of the instruction.
    Many,
}

/// What a module must have to use an operation or enumerant.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    capabilities: Span,
    extensions: Span,
    /// The first version with it in the core, if any.
    pub version: Option<u32>,
    /// The last version with it, if it has been removed.
    pub last_version: Option<u32>,
}

impl Needs {
    /// Whether every module may use it.
    #[inline]
    pub fn is_nothing(&self) -> bool {
        self.capabilities.range().is_empty() && self.version == Some(0x1_0000) && self.last_version.is_none()
    }

    /// Any one of these capabilities enables it. A capability lists those that it implies.
    pub fn capabilities(&self) -> &'static [u32] {
        &WORDS[self.capabilities.range()]
    }

    /// Any one of these values of [`Kind::Extension`] enables it.
    pub fn extensions(&self) -> &'static [u32] {
        &WORDS[self.extensions.range()]
    }
}

/// By kind and value: the enumerant's place within its kind, from 1.
static SMALL_VALUES: [[u8; 64]; KINDS.len()] = {
    let (mut places, mut index) = ([[0; _]; _], 0);
    while index < ENUMERANTS.len() {
        let (kind, value) = (ENUMERANTS[index].kind.0 as usize, ENUMERANTS[index].value as usize);
        if value < places[kind].len() {
            places[kind][value] = (index + 1 - KINDS[kind].enumerants.0 as usize) as u8;
        }
        index += 1;
    }
    places
};

/// An operand kind, such as `StorageClass` or `IdRef`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind(pub(crate) u16);

/// How an operand kind is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// An id.
    Id,
    /// A number of one word.
    Word,
    /// A number as wide as its type.
    Number,
    /// A string that ends with a zero byte.
    Text,
    /// One enumerant, then its parameters.
    Value,
    /// A set of bits, then the parameters of each, lowest bit first.
    Mask,
    /// Two operands.
    Pair(Kind, Kind),
}

impl Kind {
    fn row(self) -> &'static KindRow {
        &KINDS[usize::from(self.0)]
    }

    /// Every operand kind of the grammar.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..KINDS.len() as u16).map(Self)
    }

    /// The grammar's name, prefixed with the set's for a kind of an extended set.
    pub fn name(self) -> &'static str {
        self.row().name.text()
    }

    /// How it is encoded.
    #[inline]
    pub fn category(self) -> Category {
        self.row().category
    }

    /// How many enumerants it has.
    pub(crate) const fn count(self) -> usize {
        let Span(start, end) = KINDS[self.0 as usize].enumerants;
        (end - start) as usize
    }

    /// Its enumerants, by value.
    pub fn enumerants(self) -> impl Iterator<Item = Enumerant> {
        self.row().enumerants.range().map(|index| Enumerant(index as u16))
    }

    /// The enumerant with this value, which for a mask is one bit or zero.
    #[inline]
    pub fn enumerant(self, value: u32) -> Option<Enumerant> {
        let span = self.row().enumerants;
        let rows = &ENUMERANTS[span.range()];
        let found = match SMALL_VALUES[usize::from(self.0)].get(value as usize) {
            Some(place) => usize::from(place.checked_sub(1)?),
            None => rows.binary_search_by_key(&value, |row| row.value).ok()?,
        };
        Some(Enumerant(span.0 as u16 + found as u16))
    }

    /// The value of [`Kind::Extension`] that has this name. They are numbered in the order of their names.
    pub(crate) fn extension_named(name: &[u8]) -> Option<u32> {
        let rows = &ENUMERANTS[Self::Extension.row().enumerants.range()];
        rows.binary_search_by(|row| TEXT.as_bytes()[row.names.range()].cmp(name)).ok().map(|value| value as u32)
    }

    /// The enumerant with this name or alias.
    pub fn enumerant_named(self, name: &str) -> Option<Enumerant> {
        self.enumerants()
            .find(|each| each.row().names.text().len() >= name.len() && each.names().any(|own| own == name))
    }
}

/// One named value of an operand kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Enumerant(pub(crate) u16);

impl Enumerant {
    pub(crate) const COUNT: usize = ENUMERANTS.len();

    fn row(self) -> &'static EnumerantRow {
        &ENUMERANTS[usize::from(self.0)]
    }

    /// The name in assembly.
    pub fn name(self) -> &'static str {
        self.row().names.name()
    }

    /// The name, then each alias.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.row().names.text().split(' ')
    }

    /// The kind that it belongs to.
    pub fn kind(self) -> Kind {
        self.row().kind
    }

    /// The word that encodes it.
    pub fn value(self) -> u32 {
        self.row().value
    }

    /// The operands that follow it.
    #[inline]
    pub fn parameters(self) -> &'static [OperandSpec] {
        &OPERANDS[self.row().parameters.range()]
    }

    /// What a module must have to use it.
    pub fn needs(self) -> &'static Needs {
        &self.row().needs
    }
}

/// An extended instruction set that the grammar describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExtendedSet(pub(crate) u8);

impl ExtendedSet {
    /// Imports that start so may be unknown, and their instructions take any ids after the known operands.
    pub const NON_SEMANTIC: &str = "NonSemantic.";

    /// Every set of the grammar.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..SETS.len() as u8).map(Self)
    }

    /// The name that imports it, or the start of that name where a revision follows.
    pub fn import(self) -> &'static str {
        SETS[usize::from(self.0)].import.text().trim_end_matches('*')
    }

    /// The set that OpExtInstImport imports under this name.
    pub fn from_import(name: &[u8]) -> Option<Self> {
        let plain = |text: &[u8]| -> Vec<u8> {
            text.iter().filter(|c| c.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase).collect()
        };
        let matches = |row: &SetRow| match row.import.text().strip_suffix('*') {
            Some(start) if row.guessed => plain(name).starts_with(&plain(start.as_bytes())),
            Some(start) => name.starts_with(start.as_bytes()),
            None => name == row.import.text().as_bytes(),
        };
        SETS.iter().position(matches).map(|index| Self(index as u8))
    }

    /// What rules call it, such as `GLSL`.
    pub fn name(self) -> &'static str {
        SETS[usize::from(self.0)].name.text()
    }

    /// Its instructions, by number.
    pub fn ops(self) -> impl Iterator<Item = Op> {
        EMBEDDED[usize::from(self.0) + 1].range().map(|index| Op(index as u16))
    }

    /// Its instruction with this number.
    pub fn op(self, number: u32) -> Option<Op> {
        Op::embedded(EMBEDDED[usize::from(self.0) + 1], number)
    }
}
