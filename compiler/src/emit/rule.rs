//! Prints one rule: the test of the module that lets it run, and its checks.

use std::fmt;

use super::checkers::Emitter;
use super::evidence::Evidence;
use super::expression::mentions;
use crate::ir::{Check, Clause, Expr, Node, Rule};

/// A rule as Rust.
pub(super) struct Printed {
    /// What must hold of the module for it to be worth running.
    pub gate: String,
    /// Whether the gate looks for something that few modules have.
    pub is_selective: bool,
    /// Whether its code will seldom run.
    pub is_rare: bool,
    /// Statements on the subject in `v0`.
    pub checks: String,
}

/// What printed code does when a check fails.
#[derive(Clone, Copy)]
pub(super) enum OnFailure {
    /// A checker notes the subject under its rule's number.
    Note(usize),
    /// A screen gives up on its whole batch.
    Reject,
}

impl fmt::Display for OnFailure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Note(rule) => write!(out, "failed.note({rule}, subject); continue 'subjects;"),
            Self::Reject => write!(out, "cold_path(); return false;"),
        }
    }
}

/// Whether a check does enough work to be worth a test that may skip it.
fn is_costly(check: &Check) -> bool {
    let mut nodes = 0;
    let mut weigh = |expr: &Expr| nodes += if matches!(expr.node, Node::Call(..) | Node::Loop(..)) { 8 } else { 1 };
    check.clauses.iter().flat_map(Clause::expressions).chain([&check.require]).for_each(|expr| expr.walk(&mut weigh));
    nodes > 8
}

impl Emitter<'_> {
    /// The module is `known` to have the subject.
    pub(super) fn print(&mut self, rule: &Rule, known: Evidence, is_rare: bool, on_failure: OnFailure) -> Printed {
        let (gates, clauses) = rule.clauses.split_at(rule.gates);
        let gated = self.inquiry().of_passing(gates);
        let mut of_failure =
            |check: &Check| self.inquiry().of_failure(rule.clauses.iter().chain(&check.clauses), &check.require);
        let evidence: Vec<Evidence> = rule.checks.iter().map(&mut of_failure).collect();
        let shared = evidence.iter().cloned().fold(Evidence::impossible(), Evidence::or).beyond(&known);
        let required = shared.clone().and(gated.clone());
        let is_gate_rare = self.features.is_rarely_met(&required);
        let is_rare = is_rare || is_gate_rare;

        self.printer.is_rare = is_rare;
        let mut tests = self.features.tests(&shared.beyond(&gated));
        if rule.checks.iter().all(|check| check.strict.constant() == Some(1)) {
            tests.push("f.runs_strict".to_owned());
        }
        tests.extend(gates.iter().flat_map(Clause::expressions).map(|test| self.printer.print(test)));
        let gate = if tests.is_empty() { "true".to_owned() } else { tests.join(" && ") };

        // Checks that go through the same list share a loop, since the processor mispredicts the end of each.
        let mut groups: Vec<(Option<&Expr>, String)> = Vec::new();
        let (position, item) = (rule.slots, rule.slots + 1);
        for (check, evidence) in rule.checks.iter().zip(evidence) {
            let evidence = if is_costly(check) { evidence.beyond(&required).beyond(&known) } else { Evidence::NONE };
            let (mut tests, is_rarely_met) = (self.features.tests(&evidence), self.features.is_rarely_met(&evidence));
            tests.extend((check.strict.constant() == Some(1)).then(|| "f.runs_strict".to_owned()));
            self.printer.is_rare = is_rare || is_rarely_met;
            let (list, names, clauses) = match &check.clauses[..] {
                [Clause::For { position: at, item: own, list }, rest @ ..]
                    if evidence.is_none() && matches!(list.node, Node::Fact(..) | Node::Local(_)) =>
                {
                    let at = at.map(|at| format!("let v{at} = v{position};")).unwrap_or_default();
                    (Some(list), format!("{at} let v{own} = v{item};"), rest)
                }
                all => (None, String::new(), all),
            };
            let fail = format!("if !{} {{ {on_failure} }}", self.printer.print(&check.require));
            let condition = if tests.is_empty() { String::new() } else { format!("if {} ", tests.join(" && ")) };
            let hint = if is_rarely_met { "cold_path();" } else { "" };
            let code = format!("{condition}{{ {hint} {names} {} }}\n", self.printer.nest(clauses, fail));
            let mut is_same =
                |other: &Expr| list.is_some_and(|own| self.printer.print(own) == self.printer.print(other));
            match groups.iter_mut().find(|(other, _)| other.is_some_and(&mut is_same)) {
                Some((_, shared)) => *shared += &code,
                None => groups.push((list, code)),
            }
        }
        self.printer.is_rare = is_rare;
        let looped = |(list, code): (Option<&Expr>, String)| {
            let clause = list.map(|list| Clause::For { position: Some(position), item, list: list.clone() });
            self.printer.nest(clause.as_slice(), code)
        };
        let mut checks: Vec<String> = groups.into_iter().map(looped).collect();
        // The last bindings move down to the first check that needs them.
        let steering = clauses.iter().rposition(|clause| !matches!(clause, Clause::Let(..))).map_or(0, |at| at + 1);
        for binding in clauses[steering..].iter().rev() {
            let Clause::Let(slot, _) = binding else { continue };
            if let Some(first) = checks.iter_mut().find(|check| mentions(check, *slot)) {
                *first = self.printer.nest(std::slice::from_ref(binding), std::mem::take(first));
            }
        }
        let checks = match (&clauses[..steering], on_failure) {
            // Few subjects get past a wide rule's first test. In line, the rest would cost the screen its registers.
            ([test @ Clause::If(_), rest @ ..], OnFailure::Reject) if self.wide_set(rule).is_some() => {
                let passes =
                    format!("#[inline(always)] move |f| {{ {} true }}", self.printer.nest(rest, checks.join("\n")));
                let call = format!("cold_path(); if !f.with_fixed_contents({passes}) {{ {on_failure} }}");
                self.printer.nest(std::slice::from_ref(test), call)
            }
            (all, _) => self.printer.nest(all, checks.join("\n")),
        };
        let searches = gates.iter().flat_map(Clause::expressions).any(|test| self.specializer.searches(test));
        Printed { gate, is_selective: searches || is_gate_rare, is_rare, checks }
    }
}
