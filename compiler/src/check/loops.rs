//! Clauses, and the aggregates that run over them.

use super::scope::Narrowing;
use super::{Checked, Checker};
use crate::ir::{Aggregate, Clause, Expr, Node, Repr, Slot, Ty};
use crate::syntax::{Ast, AstClause, Shape};

impl<'a> Checker<'a> {
    pub(super) fn bind_value(&mut self, name: &'a str, ast: &Ast<'a>) -> Checked<(Slot, Expr)> {
        let (value, known) = (self.expression(ast, None)?, self.narrowing(ast));
        let slot = self.local(name, &value.ty);
        self.scope.narrow_slot(slot, known);
        Ok((slot, value))
    }

    /// One clause for each side of `&&`, so that back ends can move them apart.
    pub(super) fn conditions(&mut self, ast: &Ast<'a>) -> Checked<Vec<Clause>> {
        ast.chain("&&").iter().map(|each| self.condition(each).map(Clause::If)).collect()
    }

    /// Leaves the variables in scope, and also gives the last that a loop binds.
    pub(super) fn clauses(&mut self, written: &[AstClause<'a>]) -> Checked<(Vec<Clause>, Option<Expr>)> {
        let (mut clauses, mut last) = (Vec::new(), None);
        for clause in written {
            match clause {
                AstClause::If(test) => clauses.extend(self.conditions(test)?),
                AstClause::Let(name, value) => {
                    let (slot, value) = self.bind_value(name, value)?;
                    clauses.push(Clause::Let(slot, value));
                }
                AstClause::For { position, item, list } => {
                    let (clause, variable) = self.for_clause(*position, item, list)?;
                    clauses.push(clause);
                    last = Some(variable);
                }
            }
        }
        Ok((clauses, last))
    }

    fn for_clause(&mut self, position: Option<&'a str>, name: &'a str, ast: &Ast<'a>) -> Checked<(Clause, Expr)> {
        if let (Shape::Binary("..", start, end), None) = (&ast.shape, position) {
            let (start, end) = (self.typed(start, &Ty::Int)?, self.typed(end, &Ty::Int)?);
            let item = self.local(name, &Ty::Int);
            return Ok((Clause::Range { item, start, end }, Expr::new(Node::Local(item), Ty::Int)));
        }
        let (list, known) = (self.expression(ast, None)?, self.narrowing(ast));
        let Some(element) = list.ty.element().cloned() else {
            return Err(self.mistake(ast.text, format!("expected a list, found {}", self.type_name(&list.ty))));
        };
        let position = position.map(|name| self.local(name, &Ty::Int));
        let item = self.local(name, &element);
        // Loops skip absent elements, so what `every` lists is sure to be there.
        let certain = matches!(ast.shape, Shape::Call("every", _));
        self.scope.narrow_slot(item, known.map(|known| Narrowing { certain, ..known }));
        Ok((Clause::For { position, item, list }, Expr::new(Node::Local(item), element)))
    }

    pub(super) fn aggregate(
        &mut self,
        name: &'a str,
        written: &[AstClause<'a>],
        body: Option<&Ast<'a>>,
        hint: Option<&Ty>,
    ) -> Checked<Expr> {
        let (mut clauses, Some(item)) = self.clauses(written)? else {
            return Err(self.mistake(name, format!("`{name}` needs something to go through, as in `x in list`")));
        };
        let Node::Local(slot) = item.node else { unreachable!("loops bind variables") };
        let required =
            || body.ok_or_else(|| self.mistake(name, format!("`{name}` needs a colon and a value after its clauses")));
        let (aggregate, body, ty) = match (name, required()) {
            ("any", Err(_)) => (Aggregate::Any, Expr::boolean(true), Ty::Bool),
            ("count", test) => {
                clauses.extend(test.map_or(Ok(Vec::new()), |test| self.conditions(test))?);
                (Aggregate::Sum, Expr::int(1), Ty::Int)
            }
            ("all", test) => (Aggregate::All, self.typed(test?, &Ty::Bool)?, Ty::Bool),
            ("any", test) => (Aggregate::Any, self.typed(test?, &Ty::Bool)?, Ty::Bool),
            ("fold", step) => match clauses.first() {
                Some(Clause::Let(_, start)) => (Aggregate::Fold, self.typed(step?, &start.ty)?, start.ty.clone()),
                _ => return Err(self.mistake(name, "`fold` starts with its accumulator, as in `total = 0, x in list`")),
            },
            ("closure", next) if matches!(clauses[..], [Clause::For { position: None, .. }]) => {
                let ty = item.ty.list();
                (Aggregate::Closure, self.typed(next?, &ty)?, ty)
            }
            ("closure", _) => {
                return Err(self.mistake(name, "`closure` takes one clause, as in `x in starts: neighbours(x)`"));
            }
            (_, written) => {
                let hint = match name {
                    "list" => hint.and_then(Ty::element).filter(|ty| **ty != Ty::Generic),
                    "first" => hint,
                    _ => None,
                };
                let value = written.map_or(Ok(item.clone()), |ast| self.expression(ast, hint))?;
                let ty = value.ty.clone();
                match (name, ty.repr()) {
                    ("first", _) => (Aggregate::First, value, ty),
                    (_, Repr::List) => {
                        let mistake = self.mistake(name, format!("`{name}` cannot take {}", self.type_name(&ty)));
                        return Err(
                            mistake.help("add a clause that goes through it, or make it a number with `key(...)`")
                        );
                    }
                    ("list", _) => (Aggregate::List, value, ty.list()),
                    ("sorted", _) => (Aggregate::Sorted(slot), value, item.ty.list()),
                    ("repeats", _) => (Aggregate::Repeats(slot), value, item.ty.list()),
                    ("index", _) => (Aggregate::Index(slot), value, Ty::Index(item.ty.into())),
                    ("sum", Repr::Int) => (Aggregate::Sum, value, ty),
                    ("max", Repr::Int) => (Aggregate::Max, value, ty),
                    ("min", Repr::Int) => (Aggregate::Min, value, ty),
                    _ => return Err(self.mistake(name, format!("`{name}` needs numbers, not {}", self.type_name(&ty)))),
                }
            }
        };
        Ok(Expr::new(Node::Loop(aggregate, clauses, body.into()), ty))
    }
}
