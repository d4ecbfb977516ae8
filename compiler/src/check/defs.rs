//! The bodies of definitions, and the cases that they and `match` share.

use super::calls::Function;
use super::limits::too_deep;
use super::scope::Narrowing;
use super::{Checked, Checker};
use crate::ir::{Def, Expr, Node, Repr, Slot, Ty};
use crate::syntax::items::Item;
use crate::syntax::{Ast, Head, MAX_DEPTH, Shape, Tree};

/// What remains to be checked once every name is known.
pub enum Body<'a> {
    Def { def: u32, head: Head<'a>, function: Function, item: &'a Item<'a> },
    Column { table: usize, column: usize },
    Keys { table: usize },
}

impl<'a> Checker<'a> {
    /// Numbers a definition before it has a body, so that bodies can call each other.
    pub(super) fn reserve_def(&mut self, name: &str, at: &str) -> u32 {
        self.defs.push(Def {
            name: name.to_owned(),
            span: self.sources.span(at),
            parameters: Vec::new(),
            body: Expr::boolean(false),
            slots: 0,
            cache: None,
            recursive: false,
            on_cycle: 0,
        });
        (self.earlier.defs.len() + self.defs.len()) as u32 - 1
    }

    fn def_mut(&mut self, def: u32) -> &mut Def {
        &mut self.defs[def as usize - self.earlier.defs.len()]
    }

    pub(super) fn fill_def(&mut self, def: u32, parameters: Vec<Ty>, (body, slots): (Expr, Slot)) {
        let def = self.def_mut(def);
        def.on_cycle = body.ty.repr().absent();
        (def.parameters, def.body, def.slots) = (parameters, body, slots);
    }

    pub(super) fn define(&mut self, body: Body<'a>) -> Checked<()> {
        let (def, head, function, is, cases, on_cycle, cached) = match body {
            Body::Def { def, head, function, item: Item::Def { is, cases, on_cycle, cached, .. } } => {
                (def, head, function, *is, &cases.0, *on_cycle, *cached)
            }
            Body::Def { .. } => return Ok(()),
            Body::Column { table, column } => return self.define_column(table, column),
            Body::Keys { table } => return self.define_keys(table),
        };
        let body = self.in_frame(|checker| {
            for (&(name, written), ty) in head.parameters.iter().zip(&function.parameters) {
                let slot = checker.local(name, ty);
                let hint = checker.ops_of_type(written).map(|ops| Narrowing { ops, certain: false });
                checker.scope.narrow_slot(slot, hint);
            }
            let body = match (is, head.parameters.first()) {
                ("", Some(&(first, _))) if !cases.is_empty() => {
                    let parse = |&(pattern, value): &(&'a str, &'a str)| {
                        Ok((checker.parser.expression(pattern)?, checker.parser.expression(value)?))
                    };
                    let arms: Vec<_> = cases.iter().map(parse).collect::<Checked<_>>()?;
                    checker.cases(&Tree::new(first, Shape::Name(first)).into(), &arms, Some(&function.result))?
                }
                (_, _) if !is.is_empty() && cases.is_empty() => {
                    checker.typed(&checker.parser.expression(is)?, &function.result)?
                }
                _ => return Err(checker.mistake(head.name, "a definition has either `is`, or a parameter and `cases`")),
            };
            Ok(Expr { ty: function.result.clone(), ..body })
        })?;
        self.fill_def(def, function.parameters, body);
        self.def_mut(def).cache = cached.then_some(0);
        if !on_cycle.is_empty() {
            let value = self.typed(&self.parser.expression(on_cycle)?, &function.result)?.constant();
            self.def_mut(def).on_cycle =
                value.ok_or_else(|| self.mistake(on_cycle, "`on_cycle` must be a constant"))?;
        }
        Ok(())
    }

    /// The value of the first arm whose pattern matches, and absent or false if none does.
    pub(super) fn cases(
        &mut self,
        subject: &Ast<'a>,
        arms: &[(Ast<'a>, Ast<'a>)],
        expected: Option<&Ty>,
    ) -> Checked<Expr> {
        if arms.len() > MAX_DEPTH {
            return Err(too_deep(self.sources.span(subject.text)));
        }
        let value = self.expression(subject, None)?;
        self.reject_unreachable(&value.ty, arms)?;
        self.sharing(value, |checker, value| {
            let mut ty = expected.cloned();
            let mut checked = Vec::new();
            for (pattern, result) in arms {
                checked.push(checker.scoped(|checker| {
                    let test = checker.pattern(pattern, value)?;
                    test.ops.into_iter().for_each(|ops| checker.scope.narrow(subject, ops));
                    let result = checker.maybe_typed(result, ty.as_ref())?;
                    ty.get_or_insert(result.ty.clone());
                    Ok((test.expr, result))
                })?);
            }
            let ty = ty.unwrap_or(Ty::Bool);
            Ok(checked.into_iter().rfold(Expr::absent(ty.clone()), |otherwise, (test, result)| match test.constant() {
                Some(1) => result,
                _ => Expr::new(Node::If([test, result, otherwise].into()), ty.clone()),
            }))
        })
    }

    fn reject_unreachable(&mut self, ty: &Ty, arms: &[(Ast<'a>, Ast<'a>)]) -> Checked<()> {
        let ty = if ty.repr() == Repr::Id { &Ty::Opcode } else { ty };
        let mut covered: Vec<(Option<Vec<i64>>, &Ast)> = Vec::new();
        for (pattern, _) in arms {
            let same_text = covered.iter().find(|(_, earlier)| earlier.text == "_" || earlier.text == pattern.text);
            let mut conflict = same_text.map(|(_, earlier)| (pattern.text, earlier.text));
            for alternative in pattern.chain("|") {
                let Some(values) = self.value_set(&alternative, ty) else { continue };
                let coverer =
                    |value: &i64| covered.iter().find(|(own, _)| own.as_ref().is_some_and(|own| own.contains(value)));
                let earlier: Option<Vec<_>> = values.iter().map(coverer).collect();
                conflict = conflict.or(earlier.and_then(|earlier| Some((alternative.text, earlier.first()?.1.text))));
            }
            if let Some((unreachable, earlier)) = conflict {
                let mistake = self.mistake(unreachable, "this case is unreachable");
                return Err(mistake.related(self.sources.span(earlier), "this one matches first"));
            }
            covered.push((self.value_set(pattern, ty), pattern));
        }
        Ok(())
    }
}
