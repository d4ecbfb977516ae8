//! What follows `is`.

use std::rc::Rc;

use super::expression::{all_of, any_of, has, not};
use super::operators::compare;
use super::scope::{Binding, Scope};
use super::{Checked, Checker};
use crate::ir::{Comparison, Expr, Node, OpSet, Repr, Ty};
use crate::syntax::{Ast, Shape};

/// What a pattern's body calls its subject.
const IT: &str = "it";

/// Patterns are expanded in place, so one that uses itself would never end.
const MAX_EXPANSION_DEPTH: usize = 24;

pub struct Pattern<'a> {
    /// A parameter with no type is a pattern.
    pub parameters: Vec<(&'a str, Option<Ty>)>,
    pub test: Ast<'a>,
    pub say: Ast<'a>,
    pub plural: Option<Ast<'a>>,
}

#[derive(Clone)]
pub struct Test {
    pub expr: Expr,
    /// The operations that a matching instruction can have, where that is known.
    pub ops: Option<OpSet>,
}

impl From<Expr> for Test {
    fn from(expr: Expr) -> Self {
        Self { expr, ops: None }
    }
}

impl<'a> Checker<'a> {
    /// Tests `subject`, which must be a variable or a constant.
    pub(super) fn pattern(&mut self, ast: &Ast<'a>, subject: &Expr) -> Checked<Test> {
        self.count_expression(ast.text)?;
        let has_opcode = subject.ty.repr() == Repr::Id || subject.ty == Ty::Opcode;
        if let Some(ops) = has_opcode.then(|| self.op_set(ast)).flatten() {
            return Ok(Test { expr: self.in_ops(subject, &ops), ops: Some(ops) });
        }
        if let Some(values) = self.value_set(ast, &subject.ty) {
            return Ok(Expr::new(Node::Among(subject.clone().into(), vec![values]), Ty::Bool).into());
        }
        if let Some((pattern, scope)) = self.pattern_use(ast) {
            return match self.mentions_no_variable(ast) {
                true => self.shared_pattern(ast, &pattern, scope, subject),
                false => self.expand(ast, &pattern, scope, subject),
            };
        }
        if let Some((row, column)) = self.pattern_cell(ast) {
            return Ok(Expr::new(
                Node::Call(column.value, vec![row, self.expect(subject.clone(), ast, &Ty::Id)?]),
                Ty::Bool,
            )
            .into());
        }
        match &ast.shape {
            Shape::Name("_") => Ok(Expr::boolean(true).into()),
            Shape::Name(name) if self.scope.get(name).is_none() && self.is_predicate(name, &subject.ty) => {
                Ok(self.apply(name, vec![subject.clone()]).unwrap_or(Expr::boolean(false)).into())
            }
            Shape::Binary("|", ..) => self.alternatives(&ast.chain("|"), subject),
            Shape::List(elements) => self.alternatives(elements, subject),
            Shape::Binary("&", left, right) => {
                let (left, right) = (self.pattern(left, subject)?, self.pattern(right, subject)?);
                let ops = left.ops.into_iter().chain(right.ops).reduce(|a, b| a.intersection(&b));
                Ok(Test { expr: all_of(vec![left.expr, right.expr]), ops })
            }
            Shape::Not(inner) => Ok(all_of(vec![has(subject), not(self.pattern(inner, subject)?.expr)]).into()),
            Shape::Binary("..", start, end) => {
                let from = compare(Comparison::AtLeast, subject.clone(), self.typed(start, &subject.ty)?);
                Ok(all_of(vec![from, compare(Comparison::Less, subject.clone(), self.typed(end, &subject.ty)?)]).into())
            }
            _ => match ast.name().and_then(|name| self.scope.get(name)).cloned() {
                Some(Binding::Argument(argument, scope, None)) => {
                    self.within((*scope).clone(), |checker| checker.pattern(&argument, subject))
                }
                _ => self.value_pattern(ast, subject).map(Test::from),
            },
        }
    }

    pub(super) fn is_predicate(&self, name: &str, subject: &Ty) -> bool {
        self.overloads(name)
            .any(|each| each.result == Ty::Bool && matches!(&each.parameters[..], [only] if Self::fits(subject, only)))
    }

    fn alternatives(&mut self, alternatives: &[Ast<'a>], subject: &Expr) -> Checked<Test> {
        let tests: Vec<Test> = alternatives.iter().map(|each| self.pattern(each, subject)).collect::<Checked<_>>()?;
        let sets: Option<Vec<OpSet>> = tests.iter().map(|test| test.ops.clone()).collect();
        let union = |sets: Vec<OpSet>| sets.into_iter().reduce(|a, b| a.union(&b));
        // Plain opcode tests merge into one.
        let (plain, others): (Vec<Test>, Vec<Test>) =
            tests.into_iter().partition(|test| matches!(test.expr.node, Node::InOps(..)) && test.ops.is_some());
        let merged =
            union(plain.into_iter().filter_map(|test| test.ops).collect()).map(|ops| self.in_ops(subject, &ops));
        let tests = merged.into_iter().chain(others.into_iter().map(|test| test.expr)).collect();
        Ok(Test { expr: any_of(tests), ops: sets.and_then(union) })
    }

    /// Any other expression matches its own value, or each of its elements.
    fn value_pattern(&mut self, ast: &Ast<'a>, subject: &Expr) -> Checked<Expr> {
        let value = self.expression(ast, Some(&subject.ty)).map_err(|mistake| match ast.shape {
            Shape::Name(name) | Shape::Call(name, _)
                if subject.ty.repr() == Repr::Id && mistake.span == self.sources.span(name) =>
            {
                let patterns = self.patterns.names().chain(self.sets.names());
                let known = patterns.chain(self.ops.keys().map(String::as_str)).chain(self.scope.names());
                self.mistake(name, format!("`{name}` is no opcode, set or pattern with these arguments"))
                    .nearest(name, known)
            }
            _ => mistake,
        })?;
        if value.ty.element().is_some_and(|element| Self::fits(element, &subject.ty)) {
            return Ok(all_of(vec![has(subject), self.fact("_contains", vec![value, subject.clone()], Ty::Bool)]));
        }
        let value = self.expect(value, ast, &subject.ty)?;
        Ok(self.equal(subject.clone(), value))
    }

    pub(super) fn pattern_named(&self, name: &str, arguments: usize) -> Option<&Rc<Pattern<'a>>> {
        self.patterns.all(name).find(|pattern| pattern.parameters.len() == arguments)
    }

    /// The declared pattern that `ast` uses, and the scope that binds its parameters.
    pub(super) fn pattern_use(&mut self, ast: &Ast<'a>) -> Option<(Rc<Pattern<'a>>, Scope<'a>)> {
        let (name, arguments) = match &ast.shape {
            Shape::Name(name) if self.scope.get(name).is_none() => (*name, &[][..]),
            Shape::Call(name, arguments) => (*name, &arguments[..]),
            _ => return None,
        };
        let pattern = self.pattern_named(name, arguments.len())?.clone();
        self.used.insert(name);
        let mut scope = Scope::default();
        if !arguments.is_empty() {
            let outer = Rc::new(self.scope.clone());
            for ((name, ty), argument) in pattern.parameters.iter().zip(arguments) {
                scope.bind(name, Binding::Argument(argument.clone(), outer.clone(), ty.clone()));
            }
        }
        Some((pattern, scope))
    }

    pub(super) fn expanding<T>(
        &mut self,
        at: &str,
        scope: Scope<'a>,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        if self.expansion_depth == MAX_EXPANSION_DEPTH {
            return Err(self.mistake(at, "this pattern uses itself").help("only a `Def` can be recursive"));
        }
        self.expansion_depth += 1;
        let result = self.within(scope, work);
        self.expansion_depth -= 1;
        result.map_err(|mistake| {
            if mistake.span == self.sources.span(at) {
                mistake
            } else {
                mistake.related(self.sources.span(at), "in this pattern")
            }
        })
    }

    fn expand(&mut self, ast: &Ast<'a>, pattern: &Pattern<'a>, mut scope: Scope<'a>, subject: &Expr) -> Checked<Test> {
        let Node::Local(slot) = subject.node else {
            return Err(self.mistake(ast.text, "this pattern tests a constant"));
        };
        scope.bind(IT, Binding::Local(slot, subject.ty.clone()));
        self.expanding(ast.text, scope, |checker| {
            let expr = checker.condition(&pattern.test)?;
            Ok(Test { expr, ops: checker.scope.slot_narrowing(slot).map(|known| known.ops) })
        })
    }

    fn shared_pattern(
        &mut self,
        ast: &Ast<'a>,
        pattern: &Pattern<'a>,
        scope: Scope<'a>,
        subject: &Expr,
    ) -> Checked<Test> {
        let ty = if subject.ty == Ty::Id { Ty::Type } else { subject.ty.clone() };
        let key = (self.sources.layer(ast.text), ast.text, ty.clone());
        if !self.shared.contains_key(&key) {
            let (Test { expr: body, ops }, slots) = self.in_frame(|checker| {
                let (_, parameter) = checker.fresh(&ty);
                checker.expand(ast, pattern, scope, &parameter)
            })?;
            let is_opcode_test = matches!(&body.node, Node::InOps(of, _) if matches!(of.node, Node::Local(0)));
            let expr = if is_opcode_test {
                body
            } else {
                let def = self.reserve_def(ast.text, ast.text);
                self.fill_def(def, vec![ty], (body, slots));
                Expr::new(Node::Call(def, Vec::new()), Ty::Bool)
            };
            self.shared.insert(key.clone(), Test { expr, ops });
        }
        let Test { expr, ops } = self.shared[&key].clone();
        let node = match expr.node {
            Node::InOps(_, set) => Node::InOps(subject.clone().into(), set),
            Node::Call(def, _) => Node::Call(def, vec![subject.clone()]),
            other => other,
        };
        Ok(Test { expr: Expr::new(node, Ty::Bool), ops })
    }

    fn mentions_no_variable(&self, ast: &Ast) -> bool {
        let all = |asts: &[Ast]| asts.iter().all(|each| self.mentions_no_variable(each));
        match &ast.shape {
            Shape::Int(_) | Shape::Version(_) => true,
            Shape::Name(name) => {
                self.scope.get(name).is_none()
                    && (!name.starts_with(char::is_lowercase) || self.pattern_named(name, 0).is_some())
            }
            Shape::Call(name, arguments) => self.pattern_named(name, arguments.len()).is_some() && all(arguments),
            Shape::List(elements) => all(elements),
            Shape::Field(inner, _) => inner.name().is_some_and(|family| family.starts_with(char::is_uppercase)),
            Shape::Not(inner) => self.mentions_no_variable(inner),
            Shape::Binary(_, left, right) => self.mentions_no_variable(left) && self.mentions_no_variable(right),
            _ => false,
        }
    }
}
