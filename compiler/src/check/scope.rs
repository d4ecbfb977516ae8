//! The variables in reach, and what conditions have established about them.

use std::rc::Rc;

use super::{Checked, Checker};
use crate::ir::{Expr, Node, OpSet, Slot, Ty};
use crate::syntax::{Ast, Shape};

/// The subject of a rule.
pub const THIS: &str = "this";

#[derive(Clone, Default)]
pub struct Scope<'a> {
    bindings: Vec<(&'a str, Binding<'a>)>,
    narrowings: Vec<(String, Narrowing)>,
}

#[derive(Clone)]
pub enum Binding<'a> {
    Local(Slot, Ty),
    /// An argument of a pattern, checked where the pattern uses it. It is a pattern itself if it has no type.
    Argument(Ast<'a>, Rc<Scope<'a>>, Option<Ty>),
}

/// The operations that an instruction can have.
#[derive(Clone)]
pub struct Narrowing {
    pub ops: OpSet,
    /// Whether a test guarantees it. Otherwise it only chooses among operands of one name.
    pub certain: bool,
}

impl<'a> Scope<'a> {
    pub fn get(&self, name: &str) -> Option<&Binding<'a>> {
        self.bindings.iter().rfind(|(own, _)| *own == name).map(|(_, binding)| binding)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.bindings.iter().map(|(name, _)| *name)
    }

    pub fn bind(&mut self, name: &'a str, binding: Binding<'a>) {
        self.bindings.push((name, binding));
    }

    /// Identifies an expression that is the same instruction wherever it is written.
    fn path(&self, ast: &Ast) -> Option<String> {
        match &ast.shape {
            Shape::Name("opcode") if self.get("opcode").is_none() => self.path_of_name(THIS),
            Shape::Name(name) => self.path_of_name(name),
            Shape::Field(of, "opcode") => self.path(of),
            Shape::Field(of, name) => Some(format!("{}.{name}", self.path(of)?)),
            _ => None,
        }
    }

    fn path_of_name(&self, name: &str) -> Option<String> {
        match self.get(name) {
            Some(Binding::Local(slot, _)) => Some(slot.to_string()),
            Some(Binding::Argument(..)) => None,
            None => Some(format!("0.{name}")),
        }
    }

    pub fn narrow(&mut self, ast: &Ast, ops: OpSet) {
        if let Some(path) = self.path(ast) {
            let earlier = self.narrowing_at(&path).filter(|earlier| earlier.certain);
            let ops = earlier.map_or(ops.clone(), |earlier| earlier.ops.intersection(&ops));
            self.narrowings.push((path, Narrowing { ops, certain: true }));
        }
    }

    pub fn narrow_slot(&mut self, slot: Slot, narrowing: Option<Narrowing>) {
        self.narrowings.extend(narrowing.map(|narrowing| (slot.to_string(), narrowing)));
    }

    pub fn narrowing(&self, ast: &Ast) -> Option<Narrowing> {
        self.narrowing_at(&self.path(ast)?)
    }

    pub fn slot_narrowing(&self, slot: Slot) -> Option<Narrowing> {
        self.narrowing_at(&slot.to_string())
    }

    fn narrowing_at(&self, path: &str) -> Option<Narrowing> {
        self.narrowings.iter().rfind(|(own, _)| own == path).map(|(_, narrowing)| narrowing.clone())
    }

    pub fn mark(&self) -> (usize, usize) {
        (self.bindings.len(), self.narrowings.len())
    }

    /// Keeps what was learnt since `mark` as a hint alone.
    pub fn doubt_since(&mut self, mark: (usize, usize)) {
        self.narrowings[mark.1..].iter_mut().for_each(|(_, narrowing)| narrowing.certain = false);
    }
}

impl<'a> Checker<'a> {
    /// Forgets afterwards whatever `work` bound or learnt.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (bindings, narrowings) = self.scope.mark();
        let result = work(self);
        self.scope.bindings.truncate(bindings);
        self.scope.narrowings.truncate(narrowings);
        result
    }

    pub(super) fn within<T>(&mut self, scope: Scope<'a>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = work(self);
        self.scope = outer;
        result
    }

    /// Checks the body of a new rule or definition, and also gives the number of slots that it needs.
    pub(super) fn in_frame<T>(&mut self, work: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<(T, Slot)> {
        let outer = std::mem::take(&mut self.slots);
        let result = self.within(Scope::default(), work);
        let slots = std::mem::replace(&mut self.slots, outer);
        Ok((result?, slots))
    }

    pub(super) fn fresh(&mut self, ty: &Ty) -> (Slot, Expr) {
        self.slots += 1;
        (self.slots - 1, Expr::new(Node::Local(self.slots - 1), ty.clone()))
    }

    pub(super) fn local(&mut self, name: &'a str, ty: &Ty) -> Slot {
        let (slot, _) = self.fresh(ty);
        self.scope.bind(name, Binding::Local(slot, ty.clone()));
        slot
    }

    /// Lets `body` use `value` more than once while it is computed only once.
    pub(super) fn sharing(
        &mut self,
        value: Expr,
        body: impl FnOnce(&mut Self, &Expr) -> Checked<Expr>,
    ) -> Checked<Expr> {
        if matches!(value.node, Node::Local(_) | Node::Constant(_)) {
            return body(self, &value);
        }
        let (slot, local) = self.fresh(&value.ty);
        let body = body(self, &local)?;
        let ty = body.ty.clone();
        Ok(match &body.node {
            // The commonest test needs no variable.
            Node::InOps(of, set) if matches!(of.node, Node::Local(own) if own == slot) => {
                Expr::new(Node::InOps(value.into(), *set), ty)
            }
            _ => Expr::new(Node::Let(slot, [value, body].into()), ty),
        })
    }
}
