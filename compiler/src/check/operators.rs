//! The binary operators.

use super::expression::{all_of, any_of, has, not};
use super::scope::Narrowing;
use super::{Checked, Checker};
use crate::grammar::Category;
use crate::ir::{Arithmetic, Comparison, Expr, Node, Repr, Ty};
use crate::syntax::Ast;

pub fn compare(comparison: Comparison, left: Expr, right: Expr) -> Expr {
    Expr::new(Node::Compare(comparison, [left, right].into()), Ty::Bool)
}

impl<'a> Checker<'a> {
    pub(super) fn binary(
        &mut self,
        whole: &Ast<'a>,
        operator: &str,
        left: &Ast<'a>,
        right: &Ast<'a>,
        hint: Option<&Ty>,
    ) -> Checked<Expr> {
        match operator {
            "&&" => Ok(all_of(whole.chain("&&").iter().map(|each| self.condition(each)).collect::<Checked<_>>()?)),
            "||" => {
                Ok(any_of(whole.chain("||").iter().map(|each| self.typed(each, &Ty::Bool)).collect::<Checked<_>>()?))
            }
            "implies" => {
                self.scoped(|checker| Ok(any_of(vec![not(checker.condition(left)?), checker.condition(right)?])))
            }
            "is" | "is not" | "in" | "not in" => self.membership(operator, left, right),
            "as" => self.conversion(left, right),
            "??" => {
                let value = self.expression(left, hint)?;
                let otherwise = self.typed(right, &value.ty)?;
                self.sharing(value, |_, value| {
                    Ok(Expr::new(Node::If([has(value), value.clone(), otherwise].into()), value.ty.clone()))
                })
            }
            ".." => Err(self.mistake(whole.text, "a range can only follow `in` or `is`")),
            "==" | "!=" | "<" | "<=" | ">" | ">=" => self.comparison(whole, operator, left, right),
            _ => self.arithmetic(whole, operator, left, right, hint),
        }
    }

    /// Checks two sides of one type, starting with the one that can tell which.
    fn both(&mut self, left: &Ast<'a>, right: &Ast<'a>, hint: Option<&Ty>) -> Checked<(Expr, Expr)> {
        if self.needs_hint(left) && !self.needs_hint(right) {
            return self.both(right, left, hint).map(|(right, left)| (left, right));
        }
        let left = self.expression(left, hint)?;
        let right = self.typed(right, &left.ty)?;
        Ok((left, right))
    }

    fn comparison(&mut self, whole: &Ast<'a>, operator: &str, left: &Ast<'a>, right: &Ast<'a>) -> Checked<Expr> {
        if [left, right].iter().any(|side| side.name() == Some("none")) {
            return Err(self.mistake(whole.text, "a comparison with `none` is always false").help("use `has(x)`"));
        }
        let (left, right) = self.both(left, right, None)?;
        let comparison = match operator {
            "==" => return Ok(self.equal(left, right)),
            "!=" if left.ty.repr() == Repr::List => return Ok(not(self.equal(left, right))),
            "!=" => Comparison::Unequal,
            _ if !matches!(left.ty.repr(), Repr::Int | Repr::Id) => {
                return Err(self.mistake(whole.text, format!("{} has no order", self.type_name(&left.ty))));
            }
            "<" => Comparison::Less,
            "<=" => Comparison::AtMost,
            ">" => Comparison::Greater,
            _ => Comparison::AtLeast,
        };
        Ok(compare(comparison, left, right))
    }

    pub(super) fn equal(&self, left: Expr, right: Expr) -> Expr {
        match left.ty {
            Ty::Text => self.fact("_same_text", vec![left, right], Ty::Bool),
            Ty::List(_) | Ty::Index(_) => self.fact("_same_list", vec![left, right], Ty::Bool),
            _ => compare(Comparison::Equal, left, right),
        }
    }

    pub(super) fn is_mask(&self, ty: &Ty) -> bool {
        let kind = |index: &u16| self.grammar.kinds.get(usize::from(*index));
        matches!(ty, Ty::Enum(index) if kind(index).is_some_and(|kind| kind.category == Category::Mask))
    }

    fn arithmetic(
        &mut self,
        whole: &Ast<'a>,
        operator: &str,
        left: &Ast<'a>,
        right: &Ast<'a>,
        hint: Option<&Ty>,
    ) -> Checked<Expr> {
        if let ("|", Some(element)) = (operator, hint.and_then(Ty::element)) {
            self.required_value_set(whole, element)?;
        }
        let (left, right) = self.both(left, right, hint)?;
        let ty = left.ty.clone();
        let arithmetic = match operator {
            "+" if ty.element().is_some() => return Ok(self.fact("_concat", vec![left, right], ty)),
            "&" if ty == Ty::Int || self.is_mask(&ty) => Arithmetic::BitAnd,
            "|" if ty == Ty::Int || self.is_mask(&ty) => Arithmetic::BitOr,
            _ if ty != Ty::Int => {
                return Err(self.mistake(whole.text, format!("`{operator}` does not apply to {}", self.type_name(&ty))));
            }
            "+" => Arithmetic::Add,
            "-" => Arithmetic::Subtract,
            "*" => Arithmetic::Multiply,
            "/" => Arithmetic::Divide,
            "%" => Arithmetic::Remainder,
            "<<" => Arithmetic::ShiftLeft,
            _ => Arithmetic::ShiftRight,
        };
        Ok(match left.constant().zip(right.constant()) {
            Some((left, right)) => Expr::new(Node::Constant(arithmetic.apply(left, right)), ty),
            None => Expr::new(Node::Arithmetic(arithmetic, [left, right].into()), ty),
        })
    }

    fn membership(&mut self, operator: &str, left: &Ast<'a>, right: &Ast<'a>) -> Checked<Expr> {
        let negated = operator.contains("not");
        let hint = match self.needs_hint(left) {
            true => Some(self.expression(right, None)?.ty).map(|ty| ty.element().cloned().unwrap_or(ty)),
            false => None,
        };
        let subject = self.maybe_typed(left, hint.as_ref())?;
        if operator.ends_with("in") && self.is_mask(&subject.ty) {
            let mask = self.expression(right, Some(&subject.ty)).ok().filter(|mask| mask.ty == subject.ty);
            if let Some(mask) = mask {
                let shared = Expr::new(Node::Arithmetic(Arithmetic::BitAnd, [mask, subject].into()), Ty::Int);
                return Ok(compare(
                    if negated { Comparison::Equal } else { Comparison::Greater },
                    shared,
                    Expr::int(0),
                ));
            }
        }
        let known = self.narrowing(left);
        self.sharing(subject, |checker, subject| {
            let test = checker.scoped(|checker| checker.pattern(right, subject))?;
            if let (Some(Narrowing { ops: known, certain: true }), Some(ops)) = (&known, &test.ops)
                && known.intersection(ops).is_empty()
            {
                return Err(checker.mistake(right.text, format!("`{}` can never be this here", left.text)));
            }
            if negated {
                let excluded = checker.op_set(right).filter(|_| matches!(test.expr.node, Node::InOps(..)));
                if let Some((known, excluded)) = known.filter(|known| known.certain).zip(excluded) {
                    checker.scope.narrow(left, known.ops.without(&excluded));
                }
                return Ok(all_of(vec![has(subject), not(test.expr)]));
            }
            test.ops.into_iter().for_each(|ops| checker.scope.narrow(left, ops));
            Ok(test.expr)
        })
    }

    /// `n as Scope` reinterprets a number, and `x as OpLoad` is absent unless `x` is one.
    fn conversion(&mut self, left: &Ast<'a>, right: &Ast<'a>) -> Checked<Expr> {
        let value = self.expression(left, None)?;
        if let Some(ty) = right.name().and_then(|name| self.types.get(name)).cloned() {
            let is_enumerant = |ty: &Ty| self.types.get("Enumerant") == Some(ty);
            match (&value.ty, &ty) {
                (&Ty::Enum(kind), _) if is_enumerant(&ty) && kind < self.catalog.first_enum => {
                    return Ok(self.fact("_as_enumerant", vec![Expr::int(kind.into()), value], ty));
                }
                (from, &Ty::Enum(kind)) if is_enumerant(from) => {
                    return Ok(self.fact("_as_kind", vec![value, Expr::int(kind.into())], ty));
                }
                _ => {}
            }
            let ty = if value.ty.element().is_some() { ty.list() } else { ty };
            let repr = |ty: &Ty| ty.element().unwrap_or(ty).repr();
            if repr(&ty) != repr(&value.ty) || !matches!(repr(&ty), Repr::Int | Repr::Id) {
                return Err(self.mistake(right.text, format!("{} cannot become this", self.type_name(&value.ty))));
            }
            if matches!(ty, Ty::Enum(_)) && value.constant().is_none() {
                // The emitter trusts an operand of an enum's type to be one of its enumerants, so this must not pass
                // for one.
                return Ok(Expr::new(Node::Arithmetic(Arithmetic::BitOr, [value, Expr::int(0)].into()), ty));
            }
            return Ok(Expr { ty, ..value });
        }
        let (value, ops) = (self.expect(value, left, &Ty::Id)?, self.required_op_set(right)?);
        self.sharing(value, |checker, value| {
            let branches = [checker.in_ops(value, &ops), value.clone(), Expr::absent(value.ty.clone())];
            Ok(Expr::new(Node::If(branches.into()), value.ty.clone()))
        })
    }
}
