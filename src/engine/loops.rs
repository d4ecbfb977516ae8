//! The interpreter's clauses and aggregates.

use std::ops::{ControlFlow, Range};

use spirule_compiler::ir::{ABSENT, Aggregate, Arithmetic, Clause, Expr, Repr, Ty};

use super::Interpreter;
use super::evaluate::skipped;
use super::value::Value;
use crate::facts::{Handle, Keyed, List, Scalar};

/// The numbers of `start..end`, or none if either is absent.
#[inline(always)]
pub(super) fn range(start: i64, end: i64) -> Range<i64> {
    if start == ABSENT { 0..0 } else { start..end }
}

/// The lesser of those that are present.
#[inline(always)]
pub(super) fn least(a: i64, b: i64) -> i64 {
    if a == ABSENT || b == ABSENT { a.max(b) } else { a.min(b) }
}

fn element_repr(list: &Ty) -> Repr {
    list.element().map_or(Repr::Int, Ty::repr)
}

impl<'f> Interpreter<'f, '_> {
    /// Runs `inner` for each way through the clauses.
    #[inline(always)]
    pub(super) fn nest(
        &mut self,
        mut clauses: &'f [Clause],
        inner: &mut (impl FnMut(&mut Self) -> ControlFlow<()> + ?Sized),
    ) -> ControlFlow<()> {
        while let Some((clause, rest)) = clauses.split_first() {
            match clause {
                Clause::If(test) if self.value(test) => {}
                Clause::If(_) => return ControlFlow::Continue(()),
                Clause::Let(slot, value) => self.set(*slot, Value::Pending(value)),
                Clause::Range { .. } | Clause::For { .. } => return self.repeat(clause, rest, &mut |this| inner(this)),
            }
            clauses = rest;
        }
        inner(self)
    }

    #[inline(never)]
    fn repeat(
        &mut self,
        clause: &'f Clause,
        rest: &'f [Clause],
        inner: &mut dyn FnMut(&mut Self) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        match clause {
            Clause::If(_) | Clause::Let(..) => unreachable!("these are no loops"),
            Clause::Range { item, start, end } => range(self.value(start), self.value(end)).try_for_each(|number| {
                self.set(*item, Value::Scalar(number));
                if self.step() { self.nest(rest, inner) } else { ControlFlow::Break(()) }
            }),
            Clause::For { position, item, list } => {
                let absent = skipped(element_repr(&list.ty));
                self.value::<List>(list).entries::<i64>().filter(|(_, raw)| *raw != absent).try_for_each(|(at, raw)| {
                    position.iter().for_each(|slot| self.set(*slot, Value::Scalar(at)));
                    self.set(*item, Value::Scalar(raw));
                    self.nest(rest, inner)
                })
            }
        }
    }

    #[inline(never)]
    pub(super) fn aggregate(&mut self, aggregate: Aggregate, clauses: &'f [Clause], body: &'f Expr) -> Value<'f> {
        let (f, repr) = (self.facts, body.ty.repr());
        let mut each_value = |clauses: &'f [Clause], step: &mut dyn FnMut(&mut Self, Value<'f>) -> bool| {
            let flow = self.nest(clauses, &mut |this| {
                let value = this.evaluate(body);
                if step(this, value) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            flow.is_continue()
        };
        match (aggregate, clauses) {
            (Aggregate::All, _) => Value::of(each_value(clauses, &mut |_, value| value.get())),
            (Aggregate::Any, _) => Value::of(!each_value(clauses, &mut |_, value| !value.get::<bool>())),
            (Aggregate::First, _) => {
                let mut first =
                    if repr == Repr::List { Value::List(List::EMPTY) } else { Value::Scalar(repr.absent()) };
                each_value(clauses, &mut |_, value| {
                    first = value;
                    false
                });
                first
            }
            (Aggregate::Sum | Aggregate::Max | Aggregate::Min, _) => {
                let (mut total, step): (i64, fn(i64, i64) -> i64) = match aggregate {
                    Aggregate::Sum => (0, |a, b| Arithmetic::Add.apply(a, b)),
                    Aggregate::Max => (ABSENT, i64::max),
                    _ => (ABSENT, least),
                };
                each_value(clauses, &mut |_, value| {
                    total = step(total, value.get());
                    true
                });
                Value::Scalar(total)
            }
            (Aggregate::List, _) => {
                let mut list = f.builder();
                each_value(clauses, &mut |_, value| {
                    list.push(present(value.get(), repr));
                    true
                });
                Value::List(list.finish())
            }
            (Aggregate::Sorted(item) | Aggregate::Index(item) | Aggregate::Repeats(item), _) => {
                let mut keyed = Keyed::new(f);
                each_value(clauses, &mut |this, key| {
                    keyed.push(present(key.get(), repr), this.stack[this.frame + usize::from(item)].get::<i64>());
                    true
                });
                Value::List(match aggregate {
                    Aggregate::Sorted(_) => keyed.sorted(f),
                    Aggregate::Index(_) => keyed.index(f),
                    _ => keyed.repeats(f),
                })
            }
            (Aggregate::Fold, [Clause::Let(slot, start), rest @ ..]) => {
                let mut total = self.evaluate(start);
                self.set(*slot, total);
                let _ = self.nest(rest, &mut |this| {
                    total = this.evaluate(body);
                    this.set(*slot, total);
                    if this.step() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                });
                total
            }
            (Aggregate::Closure, [Clause::For { item, list, .. }]) => {
                let starts = self.value(list);
                let mut neighbours = |raw: i64| {
                    self.set(*item, Value::Scalar(raw));
                    if self.step() { self.value(body) } else { List::EMPTY }
                };
                Value::List(match element_repr(&list.ty) {
                    Repr::Id | Repr::Handle => f.closure(starts, |each: Handle| neighbours(each.raw())),
                    _ => f.closure(starts, neighbours),
                })
            }
            _ => unreachable!("the checker shapes these clauses"),
        }
    }
}

/// A value of any type as a number that is absent when the value is.
fn present(raw: i64, repr: Repr) -> i64 {
    if raw == skipped(repr) { ABSENT } else { raw }
}
