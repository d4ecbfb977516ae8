//! Works out what a module must have for a check to fail, so that the check is skipped in all others.
//!
//! `x is OpTypeBool` can be true only in a module with an OpTypeBool, and that carries through operators, loops and
//! definitions. Most rules are about something that most modules lack.

use std::collections::HashMap;
use std::rc::Rc;

use super::evidence::{Evidence, Feature, Features};
use super::specialize::Specializer;
use crate::grammar::{ABSENT_OP, UNDEFINED_OP};
use crate::ir::{Aggregate, Clause, Comparison, Expr, Node, Repr, Slot, Ty};

/// After this many steps on one question, the rest of it yields no evidence.
const STEPS: usize = 4000;

/// What an expression may turn out to be.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Outcome {
    /// True, present or not empty.
    Something,
    Nothing,
    NonZero,
    /// One of these numbers, none of which is absent.
    Among(Rc<[i64]>),
}

use Outcome::{Among, NonZero, Nothing, Something};

impl Outcome {
    fn opposite(&self) -> Self {
        if *self == Nothing { Something } else { Nothing }
    }

    fn includes(&self, value: i64, repr: Repr) -> bool {
        match self {
            Something => value != repr.absent(),
            Nothing => value == repr.absent(),
            NonZero => value != 0 && value != repr.absent(),
            Among(values) => values.contains(&value),
        }
    }
}

/// The variables in scope, innermost first. One without a value can be anything.
#[derive(Clone, Default)]
struct Bindings<'e>(Option<Rc<(Slot, Option<Bound<'e>>, Bindings<'e>)>>);

type Bound<'e> = (&'e Expr, Bindings<'e>);

impl<'e> Bindings<'e> {
    fn with(&self, slot: Slot, value: Option<Bound<'e>>) -> Self {
        Self(Some(Rc::new((slot, value, self.clone()))))
    }

    fn get(&self, slot: Slot) -> Option<&Bound<'e>> {
        let (own, value, outer) = self.0.as_deref()?;
        if *own == slot { value.as_ref() } else { outer.get(slot) }
    }

    /// The expression that a variable stands for, or else `expr` itself.
    fn resolve(&self, expr: &'e Expr) -> &'e Expr {
        match expr.node {
            Node::Local(slot) => self.get(slot).map_or(expr, |(value, outer)| outer.resolve(value)),
            _ => expr,
        }
    }
}

/// The answers for cached definitions, which hold for any arguments.
pub type Answers = HashMap<(u32, Outcome), Evidence>;

pub struct Inquiry<'e> {
    specializer: &'e Specializer<'e>,
    features: &'e Features<'e>,
    answers: &'e mut Answers,
    /// The questions under way, and the first of them that an answer so far has assumed anything about.
    open: Vec<(u32, Outcome)>,
    assumed: usize,
    steps: usize,
}

impl<'e> Inquiry<'e> {
    pub fn new(specializer: &'e Specializer, features: &'e Features, answers: &'e mut Answers) -> Self {
        Self { specializer, features, answers, open: Vec::new(), assumed: usize::MAX, steps: 0 }
    }

    /// What it takes to get through the clauses, and then for `require` to be false.
    pub fn of_failure(&mut self, clauses: impl IntoIterator<Item = &'e Clause>, require: &'e Expr) -> Evidence {
        let (evidence, scope) = self.clauses(clauses, &Bindings::default());
        evidence.and(self.of(require, &Nothing, &scope))
    }

    pub fn of_passing(&mut self, clauses: &'e [Clause]) -> Evidence {
        self.clauses(clauses, &Bindings::default()).0
    }

    /// What it takes for a call of a cached definition to have this outcome.
    pub fn of_cached(&mut self, number: u32, outcome: &Outcome) -> Evidence {
        let (def, question) = (self.specializer.def(number), (number, outcome.clone()));
        if let Some(answer) = self.answers.get(&question) {
            return answer.clone();
        }
        if def.recursive && outcome.includes(def.on_cycle, def.body.ty.repr()) {
            return Evidence::NONE;
        }
        // Some call is the first to have the outcome, and that one did not get it from another.
        if let Some(depth) = self.open.iter().position(|open| *open == question) {
            self.assumed = self.assumed.min(depth);
            return Evidence::impossible();
        }
        let outer = (std::mem::replace(&mut self.assumed, usize::MAX), std::mem::take(&mut self.steps));
        self.open.push(question.clone());
        let answer = self.of(&def.body, outcome, &Bindings::default());
        self.open.pop();
        if self.assumed >= self.open.len() {
            self.answers.insert(question, answer.clone());
        }
        (self.assumed, self.steps) = (self.assumed.min(outer.0), outer.1);
        answer
    }

    fn clauses(
        &mut self,
        clauses: impl IntoIterator<Item = &'e Clause>,
        scope: &Bindings<'e>,
    ) -> (Evidence, Bindings<'e>) {
        let (mut evidence, mut scope) = (Evidence::NONE, scope.clone());
        for clause in clauses {
            match clause {
                Clause::If(test) => evidence = evidence.and(self.of(test, &Something, &scope)),
                Clause::Let(slot, value) => scope = scope.with(*slot, Some((value, scope.clone()))),
                Clause::Range { item, .. } => scope = scope.with(*item, None),
                Clause::For { position, item, list } => {
                    evidence = evidence.and(self.of(list, &Something, &scope));
                    scope = position.iter().chain([item]).fold(scope, |scope, slot| scope.with(*slot, None));
                }
            }
        }
        (evidence, scope)
    }

    fn any_of(&mut self, all: &'e [Expr], outcome: &Outcome, scope: &Bindings<'e>) -> Evidence {
        let mut evidence = Evidence::impossible();
        for each in all {
            evidence = if evidence.is_none() { evidence } else { evidence.or(self.of(each, outcome, scope)) };
        }
        evidence
    }

    fn all_of(&mut self, all: &'e [Expr], outcome: &Outcome, scope: &Bindings<'e>) -> Evidence {
        all.iter().fold(Evidence::NONE, |evidence, each| evidence.and(self.of(each, outcome, scope)))
    }

    fn of(&mut self, expr: &'e Expr, outcome: &Outcome, scope: &Bindings<'e>) -> Evidence {
        self.steps += 1;
        let only_if = |is_possible: bool| if is_possible { Evidence::NONE } else { Evidence::impossible() };
        let is_nothing = *outcome == Nothing;
        match &expr.node {
            _ if self.steps > STEPS => Evidence::NONE,
            Node::Constant(value) => only_if(outcome.includes(*value, expr.ty.repr())),
            Node::Words(words) => only_if(words.is_empty() == is_nothing),
            Node::Local(slot) => {
                scope.get(*slot).map_or(Evidence::NONE, |(value, outer)| self.of(value, outcome, outer))
            }
            Node::Let(slot, parts) => self.of(&parts[1], outcome, &scope.with(*slot, Some((&parts[0], scope.clone())))),
            Node::Call(def, _) if self.specializer.def(*def).cache.is_some() => self.of_cached(*def, outcome),
            Node::Call(def, arguments) => {
                let bind = |inner: Bindings<'e>, (slot, value)| inner.with(slot, Some((value, scope.clone())));
                self.of(
                    &self.specializer.def(*def).body,
                    outcome,
                    &(0..).zip(arguments).fold(Bindings::default(), bind),
                )
            }
            Node::Not(inner) => self.of(inner, &outcome.opposite(), scope),
            Node::And(all) if !is_nothing => self.all_of(all, outcome, scope),
            Node::Or(all) if is_nothing => self.all_of(all, outcome, scope),
            Node::And(all) | Node::Or(all) => self.any_of(all, outcome, scope),
            Node::If(parts) => {
                let then = self.of(&parts[1], outcome, scope).and(self.of(&parts[0], &Something, scope));
                match then.is_none() {
                    true => then,
                    false => then.or(self.of(&parts[2], outcome, scope).and(self.of(&parts[0], &Nothing, scope))),
                }
            }
            Node::Has(inner) if inner.ty != Ty::Bool => self.of(inner, outcome, scope),
            Node::Compare(comparison, sides) if sides[0].ty != Ty::Bool => {
                self.comparison(*comparison, sides, is_nothing, scope)
            }
            Node::Cell(parts) => {
                let in_row = self.any_of(&parts[2..], outcome, scope).and(self.of(&parts[0], &Something, scope));
                in_row.or(self.of(&parts[1], outcome, scope))
            }
            Node::Loop(aggregate, clauses, body) => self.aggregate(*aggregate, clauses, body, outcome, scope),
            Node::Fact(fact, arguments) => self.fact(*fact, arguments, &expr.ty, outcome, scope),
            _ if is_nothing => Evidence::NONE,
            Node::InOps(of, set) => {
                let ops = self.specializer.compiled.program.op_sets.get(*set);
                match ops.contains(ABSENT_OP) {
                    true => Evidence::NONE,
                    false if of.ty == Ty::Opcode => {
                        self.of(of, &Among(ops.iter().map(|op| op as i64).collect()), scope)
                    }
                    false => self.of_ops(ops.iter()).and(self.of(of, &Something, scope)),
                }
            }
            Node::Among(of, groups) if of.ty.repr() == Repr::Int && !groups.concat().contains(&Repr::Int.absent()) => {
                self.of(of, &Among(groups.concat().into()), scope)
            }
            Node::Arithmetic(_, sides) => self.all_of(&sides[..], &Something, scope),
            Node::At(parts) => self.of(&parts[0], &Something, scope),
            _ => Evidence::NONE,
        }
    }

    fn of_ops(&self, ops: impl Iterator<Item = usize>) -> Evidence {
        // An undefined id is no instruction, and so no feature.
        let features: Option<Vec<Feature>> = ops.map(|op| (op > UNDEFINED_OP).then_some(Feature::Op(op))).collect();
        features.map_or(Evidence::NONE, |features| Evidence::one_of(features, self.features))
    }

    fn of_enumerants(&self, ty: &Ty, values: &[i64]) -> Evidence {
        let Ty::Enum(kind) = *ty else { return Evidence::NONE };
        let features: Option<Vec<_>> =
            values.iter().map(|&value| self.features.enumerant(kind.into(), value)).collect();
        features.map_or(Evidence::NONE, |features| Evidence::one_of(features, self.features))
    }

    fn comparison(
        &mut self,
        comparison: Comparison,
        sides: &'e [Expr; 2],
        fails: bool,
        scope: &Bindings<'e>,
    ) -> Evidence {
        use Comparison::{Equal, Greater, Unequal};
        let (left, repr) = (&sides[0], sides[0].ty.repr());
        let right = scope.resolve(&sides[1]).constant().filter(|&value| repr == Repr::Int && value != repr.absent());
        match (comparison, right, fails) {
            (Equal, Some(value), false) => self.of(left, &Among([value].into()), scope),
            (Unequal, Some(0), false) | (Greater, Some(0..), false) => self.of(left, &NonZero, scope),
            (Equal, Some(0), true) => self.of(left, &NonZero, scope).or(self.of(left, &Nothing, scope)),
            (_, _, false) => self.all_of(sides, &Something, scope),
            (_, _, true) => Evidence::NONE,
        }
    }

    fn aggregate(
        &mut self,
        aggregate: Aggregate,
        clauses: &'e [Clause],
        body: &'e Expr,
        outcome: &Outcome,
        scope: &Bindings<'e>,
    ) -> Evidence {
        // What the body must be on some way through the clauses, if that matters.
        let of_body = match (aggregate, outcome) {
            (Aggregate::All, Nothing) | (Aggregate::Sum, NonZero) => Some(outcome),
            (Aggregate::All | Aggregate::Sum | Aggregate::Fold, _) | (_, Nothing) => return Evidence::NONE,
            (Aggregate::Any | Aggregate::First | Aggregate::Max | Aggregate::Min, _) => Some(outcome),
            (Aggregate::Closure, _) => None,
            _ => (body.ty != Ty::Bool).then_some(&Something),
        };
        let (evidence, scope) = self.clauses(clauses, scope);
        evidence.and(of_body.map_or(Evidence::NONE, |outcome| self.of(body, outcome, &scope)))
    }

    fn fact(&mut self, fact: u16, arguments: &'e [Expr], ty: &Ty, outcome: &Outcome, scope: &Bindings<'e>) -> Evidence {
        let last = arguments.last().map(|last| scope.resolve(last));
        let one = |feature: Feature| Evidence::one_of([feature], self.features);
        let name = self.specializer.compiled.facts[usize::from(fact)].rust.as_str();
        match (name, last.map(|last| (&last.node, &last.ty)), outcome) {
            ("len", _, Nothing) => Evidence::impossible(),
            ("len", _, NonZero) => self.of(&arguments[0], &Something, scope),
            (_, _, Nothing) => Evidence::NONE,
            ("cap", Some((&Node::Constant(value), _)), _) => one(Feature::Capability(value)),
            ("ext", Some((&Node::Constant(value), _)), _) => one(Feature::Extension(value)),
            ("every", Some((Node::Words(ops), _)), _) => self.of_ops(ops.iter().map(|&op| op as usize)),
            (
                "find_decoration" | "find_member_decoration" | "every_decoration",
                Some((&Node::Constant(kind), ty)),
                _,
            ) => self.of_enumerants(ty, &[kind]),
            ("opcode", _, Among(ops)) => self.of_ops(ops.iter().map(|&op| op as usize)),
            ("word_at" | "decoration_kind", _, Among(values)) => {
                self.of_enumerants(ty, values).and(self.of(&arguments[0], &Something, scope))
            }
            ("successors" | "predecessors" | "dominator" | "branches_to" | "back_edge_blocks", ..) => {
                self.of_ops(self.features.branches())
            }
            ("concat", ..) => self.any_of(arguments, &Something, scope),
            // These give nothing for nothing.
            (
                "opcode" | "result_type" | "id_at" | "word_at" | "ids_from" | "decoration_kind" | "decoration_target"
                | "decoration_literal" | "contains" | "group" | "distinct" | "skip" | "take",
                ..,
            ) => self.of(&arguments[0], &Something, scope),
            _ => Evidence::NONE,
        }
    }
}
