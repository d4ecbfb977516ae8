//! Expressions as written.

use std::rc::Rc;

/// Shared, because a pattern's arguments are kept to be expanded where it uses them.
pub type Ast<'a> = Rc<Tree<'a>>;

pub struct Tree<'a> {
    /// The source, which also gives the position.
    pub text: &'a str,
    pub shape: Shape<'a>,
    /// The number of levels, with its own.
    pub depth: usize,
}

pub enum Shape<'a> {
    Name(&'a str),
    Int(i64),
    Version(i64),
    Vuid(u32),
    Text(Vec<Part<'a>>),
    List(Vec<Ast<'a>>),
    Field(Ast<'a>, &'a str),
    /// `x.f(y)` is read as `f(x, y)`.
    Call(&'a str, Vec<Ast<'a>>),
    Subscript(Ast<'a>, Ast<'a>),
    Not(Ast<'a>),
    Negate(Ast<'a>),
    Binary(&'static str, Ast<'a>, Ast<'a>),
    If(Ast<'a>, Ast<'a>, Option<Ast<'a>>),
    Let(&'a str, Ast<'a>, Ast<'a>),
    Match(Ast<'a>, Vec<(Ast<'a>, Ast<'a>)>),
    Aggregate(&'a str, Vec<AstClause<'a>>, Option<Ast<'a>>),
}

pub enum AstClause<'a> {
    For { position: Option<&'a str>, item: &'a str, list: Ast<'a> },
    Let(&'a str, Ast<'a>),
    If(Ast<'a>),
}

pub enum Part<'a> {
    Text(&'a str),
    /// A value, and the style after its colon.
    Hole(Ast<'a>, Option<&'a str>),
}

/// A cell of a table or signature: `vec(f32, 4) @4212 strict`.
pub struct Cell<'a> {
    pub value: Option<Ast<'a>>,
    pub vuid: Option<Ast<'a>>,
    pub strict: bool,
}

/// The `name` of a declaration: `name(parameter: Type, ...) -> Type`, or `name: Type`.
#[derive(Clone)]
pub struct Head<'a> {
    pub name: &'a str,
    pub parameters: Vec<(&'a str, &'a str)>,
    pub result: Option<&'a str>,
}

impl<'a> Tree<'a> {
    pub fn new(text: &'a str, shape: Shape<'a>) -> Self {
        let of_part = |part: &Part| if let Part::Hole(value, _) = part { value.depth } else { 0 };
        let of_clause = |clause: &AstClause| match clause {
            AstClause::For { list: only, .. } | AstClause::Let(_, only) | AstClause::If(only) => only.depth,
        };
        let below = match &shape {
            Shape::Name(_) | Shape::Int(_) | Shape::Version(_) | Shape::Vuid(_) => None,
            Shape::Text(parts) => parts.iter().map(of_part).max(),
            Shape::List(all) | Shape::Call(_, all) => all.iter().map(|each| each.depth).max(),
            Shape::Field(one, _) | Shape::Not(one) | Shape::Negate(one) => Some(one.depth),
            Shape::Subscript(a, b) | Shape::Binary(_, a, b) | Shape::Let(_, a, b) => Some(a.depth.max(b.depth)),
            Shape::If(a, b, c) => [a, b].into_iter().chain(c).map(|each| each.depth).max(),
            Shape::Match(of, arms) => arms.iter().flat_map(|(a, b)| [a, b]).chain([of]).map(|each| each.depth).max(),
            Shape::Aggregate(_, clauses, body) => {
                clauses.iter().map(of_clause).chain(body.iter().map(|each| each.depth)).max()
            }
        };
        Self { text, shape, depth: below.unwrap_or(0) + 1 }
    }

    /// The operands of a chain such as `a | b | c`, or the expression alone.
    pub fn chain(self: &Rc<Self>, operator: &str) -> Vec<Ast<'a>> {
        match &self.shape {
            Shape::Binary(own, left, right) if *own == operator => {
                [left.chain(operator), right.chain(operator)].concat()
            }
            _ => vec![self.clone()],
        }
    }

    pub fn name(&self) -> Option<&'a str> {
        match self.shape {
            Shape::Name(name) => Some(name),
            _ => None,
        }
    }
}
