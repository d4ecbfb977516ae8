//! The interpreter's expressions.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};

use spirule_compiler::ir::{ABSENT, Aggregate, Arithmetic, CacheKey, Clause, Def, Expr, Node, Repr, Slot, Ty};

use super::{Interpreter, Memo};
use crate::binary::Id;
use crate::facts::{Facts, Handle, Keyed, List, Scalar};

include!(concat!(env!("OUT_DIR"), "/fact_calls.rs"));

#[derive(Clone, Copy)]
#[repr(u64)]
pub(super) enum Value<'f> {
    Scalar(i64),
    List(List<'f>),
    /// A binding of a rule that nothing has read yet. One that only a message reads then costs nothing.
    Pending(&'f Expr),
}

/// What a fact takes or gives.
pub(super) trait Held<'f> {
    /// What the interpreter computes it as. A number comes back in a register, which a [`Value`] would not.
    type Computed: Held<'f> + Copy;

    fn wrap(self) -> Value<'f>;
    fn unwrap(value: Value<'f>) -> Self;
}

impl<'f, T: Scalar> Held<'f> for T {
    type Computed = i64;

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
    type Computed = Self;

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
        let computed: T::Computed = match expr.node {
            _ if self.watching => self.compute_and_watch(expr),
            // Most expressions are leaves, which are not worth a call.
            Node::Constant(value) => Value::Scalar(value).get(),
            Node::Local(slot) => match &self.stack[self.frame + usize::from(slot)] {
                Value::Pending(_) => self.compute(expr),
                value => value.get(),
            },
            _ => self.compute(expr),
        };
        computed.wrap().get()
    }

    #[inline(always)]
    pub(super) fn evaluate(&mut self, expr: &'f Expr) -> Value<'f> {
        if expr.ty.repr() == Repr::List { Value::List(self.value(expr)) } else { Value::Scalar(self.value(expr)) }
    }

    #[cold]
    #[inline(never)]
    fn compute_and_watch<T: Held<'f> + Copy>(&mut self, expr: &'f Expr) -> T {
        let value: T = self.compute(expr);
        self.watch(expr, value.wrap());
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
    #[inline(always)]
    fn push_all(&mut self, arguments: &'f [Expr]) -> usize {
        let start = self.stack.len();
        for argument in arguments {
            let value = self.evaluate(argument);
            self.stack.push(value);
        }
        start
    }

    /// Has the commonest kinds of expression alone, which keeps its frame small.
    #[inline(never)]
    fn compute<T: Held<'f>>(&mut self, expr: &'f Expr) -> T {
        let number = match &expr.node {
            Node::Fact(fact, arguments) => {
                let Some(on_numbers) = FACTS_ON_NUMBERS[usize::from(*fact)] else { return self.fact(*fact, arguments) };
                let mut argument = |at: usize| arguments.get(at).map_or(0, |argument| self.value(argument));
                let (first, second, third) = (argument(0), argument(1), argument(2));
                on_numbers(self.facts, first, second, third)
            }
            Node::Call(def, arguments) => return self.call(*def, arguments),
            Node::Not(inner) => (!self.value::<bool>(inner)).into(),
            Node::And(all) => all.iter().all(|each| self.value(each)).into(),
            Node::Or(all) => all.iter().any(|each| self.value(each)).into(),
            Node::If(parts) => {
                let chosen = if self.value(&parts[0]) { &parts[1] } else { &parts[2] };
                return self.value(chosen);
            }
            Node::Let(slot, parts) => {
                let value = self.evaluate(&parts[0]);
                self.set(*slot, value);
                return self.value(&parts[1]);
            }
            Node::Has(inner) if inner.ty.repr() != Repr::List => {
                (self.value::<i64>(inner) != skipped(inner.ty.repr())).into()
            }
            Node::Compare(comparison, sides) => {
                comparison.holds(self.value(&sides[0]), self.value(&sides[1]), skipped(sides[0].ty.repr())).into()
            }
            Node::InOps(of, set) => {
                let value: i64 = self.value(of);
                let op = if matches!(of.ty, Ty::Opcode) { value as u16 } else { self.facts.op(Id::from_raw(value)) };
                self.program.op_sets[*set as usize].contains(op.into()).into()
            }
            Node::Among(of, groups) => {
                let value: i64 = self.value(of);

                groups.iter().position(|group| group.contains(&value)).map_or(0, |at| at as i64 + 1)
            }
            _ => return self.compute_other(expr),
        };
        Value::Scalar(number).get()
    }

    #[inline(never)]
    fn compute_other<T: Held<'f>>(&mut self, expr: &'f Expr) -> T {
        let value = match &expr.node {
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
            Node::Has(list) => Value::of(!self.value::<List>(list).is_empty()),
            Node::Arithmetic(operator, sides) => {
                Value::of(operator.apply(self.value(&sides[0]), self.value(&sides[1])))
            }
            Node::Cell(parts) => {
                let row: Handle = self.value(&parts[0]);
                return self.value(&parts[row.0 as usize + 1]);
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
            _ => unreachable!("`compute` has the rest"),
        };
        value.get()
    }

    #[inline(never)]
    fn fact<T: Held<'f>>(&mut self, fact: u16, arguments: &'f [Expr]) -> T {
        let mut values = [Value::Scalar(0); MAX_FACT_PARAMETERS];
        values.iter_mut().zip(arguments).for_each(|(value, argument)| *value = self.evaluate(argument));
        call_fact(self.facts, fact, &values).get()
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
    fn call<T: Held<'f>>(&mut self, number: u32, arguments: &'f [Expr]) -> T {
        let (def, memo) = (&*self.program.defs[number as usize], self.memo);
        let start = self.push_all(arguments);
        let value = match def.cache {
            None => self.run(def, start),
            Some(cache) => {
                let place = match def.cache_key() {
                    CacheKey::Module => memo.for_module(cache),
                    CacheKey::Type => memo.for_type(cache, self.stack[start].get()),
                    CacheKey::Arguments => self.place_for_arguments(cache, start),
                };
                if Memo::lacks(place) {
                    self.fill(place, def, start);
                }
                let is_list = def.body.ty.repr() == Repr::List;
                if is_list { Value::List(memo.load(place)) } else { Value::Scalar(memo.load(place)) }.get()
            }
        };
        self.stack.truncate(start);
        value
    }

    #[inline(never)]
    fn place_for_arguments(&mut self, cache: u16, start: usize) -> &'f Cell<i64> {
        let arguments: Vec<i64> = (start..self.stack.len()).map(|at| self.raw(self.stack[at])).collect();
        self.memo.for_arguments(cache, &arguments)
    }

    #[inline(never)]
    fn fill(&mut self, place: &Cell<i64>, def: &'f Def, start: usize) {
        // A cached result is not computed every time, so what it reads must not count.
        let (memo, watching) = (self.memo, std::mem::take(&mut self.watching));
        match (!def.recursive || self.step(), def.body.ty.repr()) {
            (true, Repr::List) => memo.fill(place, 0, def.recursive, || self.run::<List>(def, start)),
            (true, _) => memo.fill(place, def.on_cycle, def.recursive, || self.run::<i64>(def, start)),
            (false, _) => place.set(def.on_cycle),
        }
        self.watching = watching;
    }

    /// Computes a definition's body, whose arguments are on the stack from `start`.
    #[inline(always)]
    fn run<T: Held<'f>>(&mut self, def: &'f Def, start: usize) -> T {
        (self.stack.len()..start + usize::from(def.slots)).for_each(|_| self.stack.push(Value::Scalar(0)));
        let caller = std::mem::replace(&mut self.frame, start);
        let value = self.deeper(|this| this.value(&def.body));
        self.frame = caller;
        value
    }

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
