//! Expressions: what type each form has, and what it lowers to.

use super::scope::{Binding, Narrowing};
use super::{Checked, Checker};
use crate::ir::{Arithmetic, Expr, Node, Repr, Ty};
use crate::syntax::{Ast, Shape};

impl<'a> Checker<'a> {
    /// Whether a value of one type can stand where the other is wanted.
    pub(super) fn fits(found: &Ty, wanted: &Ty) -> bool {
        match (found, wanted) {
            (Ty::List(found), Ty::List(wanted)) | (Ty::Index(found), Ty::Index(wanted)) => Self::fits(found, wanted),
            (Ty::Id | Ty::Type, Ty::Id | Ty::Type) => true,
            (found, Ty::Generic) => found.repr() != Repr::List,
            _ => found == wanted,
        }
    }

    pub(super) fn typed(&mut self, ast: &Ast<'a>, wanted: &Ty) -> Checked<Expr> {
        let expr = self.expression(ast, Some(wanted))?;
        self.expect(expr, ast, wanted)
    }

    pub(super) fn maybe_typed(&mut self, ast: &Ast<'a>, wanted: Option<&Ty>) -> Checked<Expr> {
        match wanted {
            Some(wanted) => self.typed(ast, wanted),
            None => self.expression(ast, None),
        }
    }

    pub(super) fn expect(&self, expr: Expr, ast: &Ast, wanted: &Ty) -> Checked<Expr> {
        if Self::fits(&expr.ty, wanted) {
            return Ok(expr);
        }
        Err(self.mistake(ast.text, format!("expected {}, found {}", self.type_name(wanted), self.type_name(&expr.ty))))
    }

    /// Checks `ast`. The `hint` settles names and empty lists that could have several types.
    pub(super) fn expression(&mut self, ast: &Ast<'a>, hint: Option<&Ty>) -> Checked<Expr> {
        self.scoped(|checker| checker.unscoped(ast, hint))
    }

    /// Checks a condition, and leaves in scope what holds when it is true.
    pub(super) fn condition(&mut self, ast: &Ast<'a>) -> Checked<Expr> {
        let expr = self.unscoped(ast, Some(&Ty::Bool))?;
        self.expect(expr, ast, &Ty::Bool)
    }

    fn unscoped(&mut self, ast: &Ast<'a>, hint: Option<&Ty>) -> Checked<Expr> {
        self.count_expression(ast.text)?;
        let listed = hint.and_then(Ty::element).and_then(|element| Some((self.value_set(ast, element)?, element)));
        let expr = match (&ast.shape, listed) {
            (_, Some((values, element))) if values.iter().all(|value| u32::try_from(*value).is_ok()) => {
                constant_list(&values, element)
            }
            (Shape::Int(value), _) => Expr::int(*value),
            (Shape::Version(value), _) => Expr::new(Node::Constant(*value), Ty::Version),
            (Shape::Vuid(number), _) => match self.catalog.vuid(*number) {
                Some(_) => Expr::new(Node::Constant((*number).into()), Ty::Vuid),
                None => return Err(self.mistake(ast.text, format!("no `Vuids` list has the number {number}"))),
            },
            (Shape::Text(parts), _) => self.text(parts)?,
            (Shape::Name(name), _) => self.name(ast, name, hint)?,
            (Shape::Field(of, name), _) => self.field(ast, of, name)?,
            (Shape::Call(name, arguments), _) => self.call(name, arguments)?,
            (Shape::List(elements), _) => self.list(ast, elements, hint.and_then(Ty::element))?,
            (Shape::Subscript(of, key), _) => self.subscript(of, key)?,
            (Shape::Not(inner), _) => not(self.typed(inner, &Ty::Bool)?),
            (Shape::Negate(inner), _) => match self.typed(inner, &Ty::Int)? {
                Expr { node: Node::Constant(value), .. } => Expr::int(Arithmetic::Subtract.apply(0, value)),
                inner => Expr::new(Node::Arithmetic(Arithmetic::Subtract, [Expr::int(0), inner].into()), Ty::Int),
            },
            (Shape::Binary(operator, left, right), _) => self.binary(ast, operator, left, right, hint)?,
            (Shape::If(test, then, otherwise), _) => self.conditional(ast, test, then, otherwise.as_ref(), hint)?,
            (Shape::Let(name, value, body), _) => self.scoped(|checker| {
                let (slot, value) = checker.bind_value(name, value)?;
                let body = checker.expression(body, hint)?;
                let ty = body.ty.clone();
                Ok(Expr::new(Node::Let(slot, [value, body].into()), ty))
            })?,
            (Shape::Match(subject, arms), _) => self.cases(subject, arms, hint)?,
            (Shape::Aggregate(name, clauses, body), _) => {
                self.scoped(|checker| checker.aggregate(name, clauses, body.as_ref(), hint))?
            }
        };
        // A pattern's parameter keeps the place of its argument, which means more to a reader.
        let is_argument = matches!(ast.name().and_then(|name| self.scope.get(name)), Some(Binding::Argument(..)));
        Ok(if is_argument { expr } else { Expr { span: self.sources.span(ast.text), ..expr } })
    }

    /// Whether `ast` can only be typed from the other side of its operator.
    pub(super) fn needs_hint(&self, ast: &Ast) -> bool {
        match &ast.shape {
            Shape::Name(name) => {
                *name == "none" || !name.starts_with(char::is_lowercase) && self.scope.get(name).is_none()
            }
            Shape::List(elements) => elements.iter().all(|element| self.needs_hint(element)),
            Shape::Binary("|", left, _) => self.needs_hint(left),
            _ => false,
        }
    }

    /// The operations that the instruction `ast`, or each element of the list `ast`, can have.
    pub(super) fn narrowing(&mut self, ast: &Ast<'a>) -> Option<Narrowing> {
        match &ast.shape {
            Shape::Binary("as", _, ops) => self.op_set(ops),
            Shape::Call("every", arguments) => self.op_set(arguments.first()?),
            _ => return self.scope.narrowing(ast),
        }
        .map(|ops| Narrowing { ops, certain: false })
    }

    fn conditional(
        &mut self,
        whole: &Ast<'a>,
        test: &Ast<'a>,
        then: &Ast<'a>,
        otherwise: Option<&Ast<'a>>,
        hint: Option<&Ty>,
    ) -> Checked<Expr> {
        let hint = match otherwise.filter(|_| hint.is_none() && self.needs_hint(then)) {
            Some(otherwise) => self.expression(otherwise, None).ok().map(|otherwise| otherwise.ty),
            None => hint.cloned(),
        };
        let (test, then) =
            self.scoped(|checker| Ok((checker.condition(test)?, checker.expression(then, hint.as_ref())?)))?;
        let ty = then.ty.clone();
        let otherwise = match otherwise {
            Some(otherwise) => self.typed(otherwise, &ty)?,
            None if ty == Ty::Bool => {
                return Err(self.mistake(whole.text, "this needs an `else`").help("or write `a implies b`"));
            }
            None => Expr::absent(ty.clone()),
        };
        Ok(Expr::new(Node::If([test, then, otherwise].into()), ty))
    }

    fn list(&mut self, whole: &Ast<'a>, elements: &[Ast<'a>], hint: Option<&Ty>) -> Checked<Expr> {
        let mut ty = hint.filter(|hint| **hint != Ty::Generic).cloned();
        let mut checked = Vec::new();
        for element in elements {
            let element = self.maybe_typed(element, ty.as_ref())?;
            ty.get_or_insert(element.ty.clone());
            checked.push(element);
        }
        let ty = ty.ok_or_else(|| self.mistake(whole.text, "nothing says what this list is of"))?;
        if ty.repr() == Repr::List {
            return Err(self.mistake(whole.text, "a list cannot hold lists or text"));
        }
        let words = checked.iter().map(|element| element.constant().filter(|value| u32::try_from(*value).is_ok()));
        Ok(match words.collect::<Option<Vec<i64>>>() {
            Some(values) if ty != Ty::Vuid => constant_list(&values, &ty),
            _ => Expr::new(Node::List(checked), ty.list()),
        })
    }

    fn subscript(&mut self, of: &Ast<'a>, key: &Ast<'a>) -> Checked<Expr> {
        if let Some(table) = of.name().and_then(|name| self.table_named(name)) {
            return self.row_for(table, key);
        }
        let collection = self.expression(of, None)?;
        match collection.ty.clone() {
            Ty::List(element) => Ok(Expr::new(Node::At([collection, self.typed(key, &Ty::Int)?].into()), *element)),
            Ty::Index(element) => {
                let key = self.typed(key, &Ty::Generic)?;
                Ok(self.fact("_group", vec![collection, key], Ty::List(element)))
            }
            other => {
                Err(self.mistake(of.text, format!("expected a list, index or table, found {}", self.type_name(&other))))
            }
        }
    }
}

pub fn constant_list(values: &[i64], element: &Ty) -> Expr {
    Expr::new(Node::Words(values.iter().map(|&value| value as u32).collect()), element.clone().list())
}

pub fn not(expr: Expr) -> Expr {
    Expr::new(Node::Not(expr.into()), Ty::Bool)
}

pub fn has(expr: &Expr) -> Expr {
    Expr::new(Node::Has(expr.clone().into()), Ty::Bool)
}

pub fn all_of(mut tests: Vec<Expr>) -> Expr {
    if tests.len() == 1 { tests.remove(0) } else { Expr::new(Node::And(tests), Ty::Bool) }
}

pub fn any_of(mut tests: Vec<Expr>) -> Expr {
    if tests.len() == 1 { tests.remove(0) } else { Expr::new(Node::Or(tests), Ty::Bool) }
}
