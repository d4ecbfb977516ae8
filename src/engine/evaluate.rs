//! The interpreter's expressions.

use std::cell::Cell;

use spirule_compiler::ir::{ABSENT, CacheKey, Comparison, Def, Expr, Node, Repr, Slot, Ty};

use super::value::{Held, Value};
use super::{Interpreter, Memo};
use crate::binary::Id;
use crate::facts::{Facts, Handle, List, Reads, Scalar};

include!(concat!(env!("OUT_DIR"), "/fact_calls.rs"));

/// The absent value as lists see it. No Bool is absent.
pub(super) fn skipped(repr: Repr) -> i64 {
    if repr == Repr::Bool { ABSENT } else { repr.absent() }
}

impl<'f, 'm> Interpreter<'f, 'm> {
    #[inline(always)]
    pub(super) fn value<T: Held<'f>>(&mut self, expr: &'f Expr) -> T {
        let computed: T::Computed = match expr.node {
            _ if self.watching => self.compute_and_watch(expr),
            // Most expressions are leaves, which are not worth a call.
            Node::Constant(value) => Value::Scalar(value).get(),
            Node::Local(slot) => match &self.stack[self.frame + usize::from(slot)] {
                Value::Pending(_) => self.compute_other(expr),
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
    pub(super) fn set(&mut self, slot: Slot, value: Value<'f>) {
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

    /// Each place that needs a value chooses the function for it, which the processor then predicts by that place.
    #[inline(always)]
    fn compute<T: Held<'f>>(&mut self, expr: &'f Expr) -> T {
        let number = match &expr.node {
            Node::Fact(fact, arguments) => match (FACTS_ON_NUMBERS[usize::from(*fact)], &arguments[..]) {
                (Some(on_numbers), [only]) => self.unary_fact(on_numbers, only),
                (Some(on_numbers), _) => self.numeric_fact(on_numbers, arguments),
                (None, _) => return self.fact(*fact, arguments),
            },
            Node::Call(def, arguments) => return self.call(*def, arguments),
            Node::If(parts) => return self.choose(parts),
            Node::Let(slot, parts) => return self.bind(*slot, parts),
            Node::Not(inner) => self.is_each(std::slice::from_ref(inner), false).into(),
            Node::And(all) => self.is_each(all, true).into(),
            Node::Or(all) => (!self.is_each(all, false)).into(),
            Node::Compare(comparison, sides) => self.compare(*comparison, sides).into(),
            Node::InOps(of, set) => self.is_in_ops(of, *set).into(),
            _ => return self.compute_other(expr),
        };
        Value::Scalar(number).get()
    }

    #[inline(never)]
    fn unary_fact(&mut self, on_numbers: OnNumbers, only: &'f Expr) -> i64 {
        on_numbers(self.facts, self.value(only), 0, 0)
    }

    #[inline(never)]
    fn numeric_fact(&mut self, on_numbers: OnNumbers, arguments: &'f [Expr]) -> i64 {
        let mut values = [0; 3];
        values.iter_mut().zip(arguments).for_each(|(value, argument)| *value = self.value(argument));
        on_numbers(self.facts, values[0], values[1], values[2])
    }

    #[inline(never)]
    fn choose<T: Held<'f>>(&mut self, [test, then, otherwise]: &'f [Expr; 3]) -> T {
        if self.value(test) { self.value(then) } else { self.value(otherwise) }
    }

    #[inline(never)]
    fn bind<T: Held<'f>>(&mut self, slot: Slot, [value, body]: &'f [Expr; 2]) -> T {
        let value = self.evaluate(value);
        self.set(slot, value);
        self.value(body)
    }

    #[inline(never)]
    fn is_each(&mut self, all: &'f [Expr], truth: bool) -> bool {
        all.iter().all(|each| self.value::<bool>(each) == truth)
    }

    #[inline(never)]
    fn compare(&mut self, comparison: Comparison, [left, right]: &'f [Expr; 2]) -> bool {
        comparison.holds(self.value(left), self.value(right), skipped(left.ty.repr()))
    }

    #[inline(never)]
    fn is_in_ops(&mut self, of: &'f Expr, set: u32) -> bool {
        let value: i64 = self.value(of);
        let op = if matches!(of.ty, Ty::Opcode) { value as u16 } else { self.facts.op(Id::from_raw(value)) };
        self.program.op_sets.holds(set, op.into())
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
            Node::Has(list) if list.ty.repr() == Repr::List => Value::of(!self.value::<List>(list).is_empty()),
            Node::Has(inner) => Value::of(self.value::<i64>(inner) != skipped(inner.ty.repr())),
            Node::Among(of, groups) => {
                let value: i64 = self.value(of);
                Value::of(groups.iter().position(|group| group.contains(&value)).map_or(0, |at| at as i64 + 1))
            }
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
    fn place_for_arguments(&mut self, cache: u16, start: usize) -> &'m Cell<i64> {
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
}
