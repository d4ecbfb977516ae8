//! Types and expressions.

use serde::{Deserialize, Serialize};

use super::Span;

/// The absent number. An absent id or handle is 0, and an absent list or text is empty.
pub const ABSENT: i64 = i64::MIN;

/// The least number. The one between it and [`ABSENT`] marks an empty place in a cache.
pub const LEAST: i64 = ABSENT + 2;

/// The position of a variable in its rule or definition.
pub type Slot = u16;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ty {
    Bool,
    Int,
    Version,
    Vuid,
    Opcode,
    /// An operand kind of the grammar, or an enum of the catalog.
    Enum(u16),
    /// An instruction.
    Id,
    /// An instruction that ought to declare a type. It mixes freely with `Id`.
    Type,
    /// Something that only facts can look into.
    Opaque(u16),
    Record(u16),
    Row(u16),
    Text,
    List(Box<Ty>),
    /// Elements grouped by a key.
    Index(Box<Ty>),
    /// `T` in the signature of a fact.
    Generic,
}

/// How values of a type are held at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repr {
    Bool,
    Int,
    Id,
    Handle,
    List,
}

impl Repr {
    pub fn absent(self) -> i64 {
        if self == Self::Int { ABSENT } else { 0 }
    }
}

impl Ty {
    pub fn repr(&self) -> Repr {
        match self {
            Self::Bool => Repr::Bool,
            Self::Int | Self::Version | Self::Vuid | Self::Opcode | Self::Enum(_) | Self::Generic => Repr::Int,
            Self::Id | Self::Type => Repr::Id,
            Self::Opaque(_) | Self::Record(_) | Self::Row(_) => Repr::Handle,
            Self::Text | Self::List(_) | Self::Index(_) => Repr::List,
        }
    }

    pub fn list(self) -> Self {
        Self::List(Box::new(self))
    }

    pub fn element(&self) -> Option<&Self> {
        match self {
            Self::List(element) => Some(element),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expr {
    pub node: Node,
    pub ty: Ty,
    /// Empty where the compiler made the expression up.
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
// A plain tag is quicker for the interpreter to read than one packed into a field.
#[repr(u8)]
pub enum Node {
    Constant(i64),
    /// A constant text, or a constant list of one word for each element.
    Words(Vec<u32>),
    Local(Slot),
    Fact(u16, Vec<Expr>),
    Call(u32, Vec<Expr>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// Condition, then, else.
    If(Box<[Expr; 3]>),
    /// Value, body.
    Let(Slot, Box<[Expr; 2]>),
    Has(Box<Expr>),
    Compare(Comparison, Box<[Expr; 2]>),
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    /// Whether an instruction or opcode is in this member of `Program::op_sets`.
    InOps(Box<Expr>, u32),
    /// The 1-based position of the first group of values that holds the number, or 0: a row, or a Bool.
    Among(Box<Expr>, Vec<Vec<i64>>),
    /// The cell for a row, after the row itself and the result for an absent one.
    Cell(Vec<Expr>),
    List(Vec<Expr>),
    /// List, position.
    At(Box<[Expr; 2]>),
    /// One number for each distinct tuple: a key or a record.
    Intern(Vec<Expr>),
    /// One field of a record.
    Part(Box<Expr>, u16),
    Loop(Aggregate, Vec<Clause>, Box<Expr>),
    /// Text from values. Only messages can reach it, so only the interpreter has it.
    Format(Vec<(Expr, Style)>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[repr(u8)]
pub enum Clause {
    /// Skips absent elements.
    For {
        position: Option<Slot>,
        item: Slot,
        list: Expr,
    },
    Range {
        item: Slot,
        start: Expr,
        end: Expr,
    },
    Let(Slot, Expr),
    If(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Aggregate {
    All,
    Any,
    Sum,
    Max,
    Min,
    First,
    List,
    /// The first clause binds the accumulator.
    Fold,
    /// The one clause gives the starting points, and the body each one's neighbours.
    Closure,
    /// For these three, the body is the key of the variable in the slot.
    Sorted(Slot),
    Index(Slot),
    Repeats(Slot),
}

/// Each is false when either side is absent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// Each saturates, and is absent when either side is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    ShiftLeft,
    ShiftRight,
}

/// How a message prints a value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Style {
    Plain,
    /// Text of the rule's own, which is not quoted.
    Prose,
    Hex,
    Or,
    And,
    Path,
    /// A type by its name alone.
    Name,
}

impl Comparison {
    #[inline(always)]
    pub fn holds(self, a: i64, b: i64, absent: i64) -> bool {
        match self {
            Self::Equal => a == b && a != absent,
            Self::Unequal => a != b && a != absent && b != absent,
            // The absent value is the least of its type, so only the lesser side needs a test.
            Self::Less => a < b && a != absent,
            Self::AtMost => a <= b && a != absent,
            Self::Greater => a > b && b != absent,
            Self::AtLeast => a >= b && b != absent,
        }
    }
}

impl Arithmetic {
    #[inline(always)]
    pub fn apply(self, a: i64, b: i64) -> i64 {
        if a == ABSENT || b == ABSENT {
            return ABSENT;
        }
        let result = match self {
            Self::Add => a.saturating_add(b),
            Self::Subtract => a.saturating_sub(b),
            Self::Multiply => a.saturating_mul(b),
            Self::Divide => return a.checked_div(b).unwrap_or(ABSENT),
            Self::Remainder => return a.checked_rem(b).unwrap_or(ABSENT),
            Self::BitAnd => a & b,
            Self::BitOr => a | b,
            Self::ShiftLeft => a.saturating_mul(2i64.saturating_pow(b.clamp(0, 64) as u32)),
            Self::ShiftRight => a >> b.clamp(0, 63),
        };
        result.max(LEAST)
    }
}

impl Clause {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let (first, second) = match self {
            Self::For { list: only, .. } | Self::Let(_, only) | Self::If(only) => (only, None),
            Self::Range { start, end, .. } => (start, Some(end)),
        };
        std::iter::once(first).chain(second)
    }

    pub fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let (first, second) = match self {
            Self::For { list: only, .. } | Self::Let(_, only) | Self::If(only) => (only, None),
            Self::Range { start, end, .. } => (start, Some(end)),
        };
        std::iter::once(first).chain(second)
    }
}

impl Expr {
    pub fn new(node: Node, ty: Ty) -> Self {
        Self { node, ty, span: Span::default() }
    }

    pub fn boolean(value: bool) -> Self {
        Self::new(Node::Constant(value.into()), Ty::Bool)
    }

    pub fn int(value: i64) -> Self {
        Self::new(Node::Constant(value), Ty::Int)
    }

    pub fn text(text: &str) -> Self {
        let mut bytes = text.as_bytes().to_vec();
        bytes.resize(text.len() / 4 * 4 + 4, 0);
        Self::new(Node::Words(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()), Ty::Text)
    }

    pub fn absent(ty: Ty) -> Self {
        let node = if ty.repr() == Repr::List { Node::Words(Vec::new()) } else { Node::Constant(ty.repr().absent()) };
        Self::new(node, ty)
    }

    pub fn constant(&self) -> Option<i64> {
        match self.node {
            Node::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// Visits this expression and all that are inside it, but not the definitions that it calls.
    pub fn walk<'e>(&'e self, visit: &mut impl FnMut(&'e Self)) {
        visit(self);
        self.for_each_child(&mut |child| child.walk(visit));
    }

    /// Visits the expressions directly inside this one.
    pub fn for_each_child<'e>(&'e self, visit: &mut impl FnMut(&'e Self)) {
        let children: &[Self] = match &self.node {
            Node::Constant(_) | Node::Words(_) | Node::Local(_) => &[],
            Node::Fact(_, all) | Node::Call(_, all) | Node::And(all) | Node::Or(all) => all,
            Node::Cell(all) | Node::List(all) | Node::Intern(all) => all,
            Node::Not(one) | Node::Has(one) | Node::InOps(one, _) | Node::Among(one, _) | Node::Part(one, _) => {
                std::slice::from_ref(one)
            }
            Node::If(three) => &three[..],
            Node::Let(_, two) | Node::Compare(_, two) | Node::Arithmetic(_, two) | Node::At(two) => &two[..],
            Node::Loop(_, clauses, body) => {
                clauses.iter().flat_map(Clause::expressions).for_each(&mut *visit);
                std::slice::from_ref(body)
            }
            Node::Format(parts) => return parts.iter().for_each(|(part, _)| visit(part)),
        };
        children.iter().for_each(visit);
    }

    /// The expressions directly inside this one.
    pub fn children_mut(&mut self) -> Vec<&mut Self> {
        match &mut self.node {
            Node::Constant(_) | Node::Words(_) | Node::Local(_) => Vec::new(),
            Node::Fact(_, all) | Node::Call(_, all) | Node::And(all) | Node::Or(all) => all.iter_mut().collect(),
            Node::Cell(all) | Node::List(all) | Node::Intern(all) => all.iter_mut().collect(),
            Node::Not(one) | Node::Has(one) | Node::InOps(one, _) | Node::Among(one, _) | Node::Part(one, _) => {
                vec![one]
            }
            Node::If(three) => three.iter_mut().collect(),
            Node::Let(_, two) | Node::Compare(_, two) | Node::Arithmetic(_, two) | Node::At(two) => {
                two.iter_mut().collect()
            }
            Node::Loop(_, clauses, body) => {
                clauses.iter_mut().flat_map(Clause::expressions_mut).chain([&mut **body]).collect()
            }
            Node::Format(parts) => parts.iter_mut().map(|(part, _)| part).collect(),
        }
    }

    pub fn uses(&self, slot: Slot) -> bool {
        self.any(|each| matches!(each.node, Node::Local(own) if own == slot))
    }

    /// Whether `test` holds for any expression that [`Expr::walk`] visits.
    pub fn any(&self, test: impl Fn(&Self) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |each| found = found || test(each));
        found
    }
}
