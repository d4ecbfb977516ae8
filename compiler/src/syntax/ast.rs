//! Expressions as written.

use std::rc::Rc;

/// Shared, because a pattern's arguments are kept to be expanded where it uses them.
pub type Ast<'a> = Rc<Tree<'a>>;

pub struct Tree<'a> {
    /// The source, which also gives the position.
    pub text: &'a str,
    pub shape: Shape<'a>,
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
