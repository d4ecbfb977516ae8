//! The interpreter's expressions.

use std::ops::{ControlFlow, Range};

use spirule_compiler::ir::{ABSENT, Aggregate, Arithmetic, CacheKey, Clause, Expr, Node, Repr, Slot, Ty};

use super::{Interpreter, Memo};
use crate::binary::Id;
use crate::facts::{Facts, Handle, Keyed, List, Scalar};

include!(concat!(env!("OUT_DIR"), "/fact_calls.rs"));

#[derive(Clone, Copy)]
pub(super) enum Value<'f> {
    Scalar(i64),
    List(List<'f>),
    /// A binding of a rule that nothing has read yet. One that only a message reads then costs nothing.
    Pending(&'f Expr),
}

/// What a fact takes or gives.
pub(super) trait Held<'f> {
    fn wrap(self) -> Value<'f>;
    fn unwrap(value: Value<'f>) -> Self;
}

impl<'f, T: Scalar> Held<'f> for T {
    #[inline(always)]
    fn wrap(self) -> Value<'f> {
        Value::Scalar(self.raw())
    }

    #[inline(always)]
    fn unwrap(value: Value) -> Self {
        Self::from_raw(if let Value::Scalar(raw) = value { raw } else { T::ABSENT })
    }
}

impl<'f> Held<'f> for List<'f> {
    #[inline(always)]
    fn wrap(self) -> Value<'f> {
        Value::List(self)
    }

    #[inline(always)]
    fn unwrap(value: Value<'f>) -> Self {
        if let Value::List(list) = value { list } else { List::EMPTY }
    }
}

impl<'f> Value<'f> {
    #[inline(always)]
    pub fn of<T: Held<'f>>(held: T) -> Self {
        held.wrap()
    }

    #[inline(always)]
    pub fn get<T: Held<'f>>(self) -> T {
        T::unwrap(self)
    }
}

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

/// The absent value as lists see it. No Bool is absent.
fn skipped(repr: Repr) -> i64 {
    if repr == Repr::Bool { ABSENT } else { repr.absent() }
}

impl<'f> Interpreter<'f, '_> {
    #[inline(always)]
    pub(super) fn value<T: Held<'f>>(&mut self, expr: &'f Expr) -> T {
        self.evaluate(expr).get()
    }

    #[inline(always)]
    pub(super) fn evaluate(&mut self, expr: &'f Expr) -> Value<'f> {
        // Most expressions are leaves, which are not worth a call.
        if !self.watching {
            if let Node::Local(slot) = expr.node {
                if let Value::Scalar(raw) = self.stack[self.frame + usize::from(slot)] {
                    return Value::Scalar(raw);
                }
            } else if let Node::Constant(value) = expr.node {
                return Value::Scalar(value);
            }
            return self.compute(expr);
        }
        self.compute_and_watch(expr)
    }

    #[cold]
    #[inline(never)]
    fn compute_and_watch(&mut self, expr: &'f Expr) -> Value<'f> {
        let value = self.compute(expr);
        self.watch(expr, value);
        value
    }

    #[inline(always)]
    fn set(&mut self, slot: Slot, value: Value<'f>) {
        self.stack[self.frame + usize::from(slot)] = value;
    }

    fn raw(&mut self, value: Value<'f>) -> i64 {
        if let Value::List(list) = value { self.memo.list_key(list) } else { value.get() }
    }

    /// Puts the values on the stack, and gives their start.
    #[inline]
    fn push_all(&mut self, arguments: &'f [Expr]) -> usize {
        let start = self.stack.len();
        for argument in arguments {
            let value = self.evaluate(argument);
            self.stack.push(value);
        }
        start
    }

    fn compute(&mut self, expr: &'f Expr) -> Value<'f> {
        let f = self.facts;
        match &expr.node {
            Node::Constant(value) => Value::Scalar(*value),
            Node::Words(words) => Value::List(List::of(words)),
            Node::Local(slot) => match self.stack[self.frame + usize::from(*slot)] {
                Value::Pending(binding) => {
                    let value = self.evaluate(binding);
                    self.set(*slot, value);
                    value
                }
                value => value,
            },
            Node::Fact(fact, arguments) => match &arguments[..] {
                [only] => call_fact(f, *fact, &[self.evaluate(only)]),
                [first, second] => call_fact(f, *fact, &[self.evaluate(first), self.evaluate(second)]),
                _ => {
                    let start = self.push_all(arguments);
                    let value = call_fact(f, *fact, &self.stack[start..]);
                    self.stack.truncate(start);
                    value
                }
            },
            Node::Call(def, arguments) => self.call(*def, arguments),
            Node::Not(inner) => Value::of(!self.value::<bool>(inner)),
            Node::And(all) => Value::of(all.iter().all(|each| self.value(each))),
            Node::Or(all) => Value::of(all.iter().any(|each| self.value(each))),
            Node::If(parts) => {
                let chosen = if self.value(&parts[0]) { &parts[1] } else { &parts[2] };
                self.evaluate(chosen)
            }
            Node::Let(slot, parts) => {
                let value = self.evaluate(&parts[0]);
                self.set(*slot, value);
                self.evaluate(&parts[1])
            }
            Node::Has(inner) => Value::of(match self.evaluate(inner) {
                Value::List(list) => !list.is_empty(),
                value => value.get::<i64>() != skipped(inner.ty.repr()),
            }),
            Node::Compare(comparison, sides) => {
                Value::of(comparison.holds(self.value(&sides[0]), self.value(&sides[1]), skipped(sides[0].ty.repr())))
            }
            Node::Arithmetic(operator, sides) => {
                Value::of(operator.apply(self.value(&sides[0]), self.value(&sides[1])))
            }
            Node::InOps(of, set) => {
                let op = if of.ty == Ty::Opcode { self.value::<i64>(of) as u16 } else { f.op(self.value(of)) };
                Value::of(self.program.op_sets[*set as usize].contains(op.into()))
            }
            Node::Among(of, groups) => {
                let value = self.value(of);
                Value::of(groups.iter().position(|group| group.contains(&value)).map_or(0, |at| at as i64 + 1))
            }
            Node::Cell(parts) => {
                let row: Handle = self.value(&parts[0]);
                self.evaluate(&parts[row.0 as usize + 1])
            }
            Node::At(parts) => {
                let (list, position): (List, i64) = (self.value(&parts[0]), self.value(&parts[1]));
                Value::of(list.at::<i64>(position).max(expr.ty.repr().absent()))
            }
            Node::Part(record, field) => {
                Value::of(self.memo.part::<i64>(self.value(record), (*field).into()).max(expr.ty.repr().absent()))
            }
            Node::Loop(aggregate, clauses, body) => self.aggregate(*aggregate, clauses, body),
            Node::List(_) | Node::Intern(_) | Node::Format(_) => self.build(expr),
        }
    }

    #[inline(never)]
    fn build(&mut self, expr: &'f Expr) -> Value<'f> {
        let (Node::List(parts) | Node::Intern(parts)) = &expr.node else {
            let text = self.format(expr);
            return Value::List(self.facts.text(&text));
        };
        let mut raws = Vec::with_capacity(parts.len());
        for part in parts {
            let value = self.evaluate(part);
            raws.push(self.raw(value));
        }
        match expr.ty {
            Ty::List(_) => Value::List(self.facts.list(raws)),
            Ty::Record(_) => Value::Scalar(self.memo.intern(&raws)),
            _ => Value::Scalar(self.memo.key(&raws)),
        }
    }

    #[inline(never)]
    fn call(&mut self, number: u32, arguments: &'f [Expr]) -> Value<'f> {
        let (def, memo) = (&*self.program.defs[number as usize], self.memo);
        let start = self.push_all(arguments);
        let place = def.cache.map(|cache| match def.cache_key() {
            CacheKey::Module => memo.for_module(cache),
            CacheKey::Type => memo.for_type(cache, self.stack[start].get()),
            CacheKey::Arguments => memo.for_arguments(
                cache,
                &(start..self.stack.len()).map(|at| self.raw(self.stack[at])).collect::<Vec<_>>(),
            ),
        });
        let mut run = || {
            self.stack.resize(start + usize::from(def.slots), Value::Scalar(0));
            let caller = std::mem::replace(&mut self.frame, start);
            // A cached result is not computed every time, so what it reads must not count.
            let watching = self.watching;
            self.watching &= def.cache.is_none();
            let value = match !def.recursive || self.step() {
                true => self.deeper(|this| this.evaluate(&def.body)),
                false => Value::Scalar(def.on_cycle),
            };
            (self.frame, self.watching) = (caller, watching);
            value
        };
        let value = match place {
            None => run(),
            Some(place) => {
                let is_list = def.body.ty.repr() == Repr::List;
                match Memo::lacks(place) {
                    true if is_list => memo.fill(place, 0, def.recursive, || run().get::<List>()),
                    true => memo.fill(place, def.on_cycle, def.recursive, || run().get::<i64>()),
                    false => {}
                }
                if is_list { Value::List(memo.load(place)) } else { Value::Scalar(memo.load(place)) }
            }
        };
        self.stack.truncate(start);
        value
    }

    /// Runs `inner` for each way through the clauses.
    pub(super) fn nest(
        &mut self,
        clauses: &'f [Clause],
        inner: &mut dyn FnMut(&mut Self) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Some((clause, rest)) = clauses.split_first() else { return inner(self) };
        match clause {
            Clause::If(test) if self.value(test) => self.nest(rest, inner),
            Clause::If(_) => ControlFlow::Continue(()),
            Clause::Let(slot, value) => {
                self.set(*slot, Value::Pending(value));
                self.nest(rest, inner)
            }
            Clause::Range { item, start, end } => range(self.value(start), self.value(end)).try_for_each(|number| {
                self.set(*item, Value::Scalar(number));
                if self.step() { self.nest(rest, inner) } else { ControlFlow::Break(()) }
            }),
            Clause::For { position, item, list } => {
                let absent = skipped(element_repr(&list.ty));
                (0..).zip(self.value::<List>(list).raw()).filter(|(_, raw)| *raw != absent).try_for_each(|(at, raw)| {
                    position.iter().for_each(|slot| self.set(*slot, Value::Scalar(at)));
                    self.set(*item, Value::Scalar(raw));
                    self.nest(rest, inner)
                })
            }
        }
    }

    #[inline(never)]
    fn aggregate(&mut self, aggregate: Aggregate, clauses: &'f [Clause], body: &'f Expr) -> Value<'f> {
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
