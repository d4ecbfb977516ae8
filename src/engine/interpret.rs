//! The interpreter's rules: deciding those that were loaded at run time, and finding which checks of any rule fail.

use std::ops::ControlFlow;

use spirule_compiler::ir::{Check, Expr, Node, Program, Rule, Span, Style, Ty};

use super::allowance::Allowance;
use super::value::Value;
use super::{Failures, Finding, Memo, Selection, Wording};
use crate::Origin;
use crate::binary::Id;
use crate::facts::{Facts, Handle};

pub(super) struct Interpreter<'f, 'm> {
    pub facts: &'f Facts<'f>,
    pub program: &'f Program,
    pub memo: &'m Memo<'f>,
    pub allowance: Allowance,
    pub selection: &'f Selection,
    pub wording: &'f Wording<'f>,
    /// The slots of each call that is under way, and where the innermost one's start.
    pub stack: Vec<Value<'f>>,
    pub frame: usize,
    /// Whether each value goes through [`Interpreter::watch`].
    pub watching: bool,
    /// While a rule is traced, each value that it computes.
    steps: Option<Vec<(Span, String)>>,
    /// By rule: what [`Interpreter::is_open`] has found.
    open_rules: Vec<Option<bool>>,
    pub read: Vec<Id>,
    pub rows: Vec<(usize, usize)>,
    /// The instructions that the message so far has named.
    pub named: Vec<Id>,
    pub findings: Vec<Finding<'f>>,
    pub errors: usize,
}

impl<'f, 'm> Interpreter<'f, 'm> {
    pub fn new(
        facts: &'f Facts<'f>,
        program: &'f Program,
        memo: &'m Memo<'f>,
        selection: &'f Selection,
        wording: &'f Wording<'f>,
    ) -> Self {
        Self {
            facts,
            program,
            memo,
            allowance: Allowance::new(facts),
            selection,
            wording,
            stack: Vec::with_capacity(32),
            frame: 0,
            watching: false,
            steps: None,
            open_rules: Vec::new(),
            read: Vec::with_capacity(64),
            rows: Vec::new(),
            named: Vec::new(),
            findings: Vec::new(),
            errors: 0,
        }
    }

    fn enter(&mut self, number: u32) -> &'f Rule {
        let rule = &*self.program.rules[number as usize];
        if self.stack.len() < rule.slots.into() {
            self.stack.resize(rule.slots.into(), Value::Scalar(0));
        }
        rule
    }

    fn is_skipped(&self, check: &Check) -> bool {
        !self.facts.runs_strict && check.strict.constant() == Some(1)
    }

    /// Does what a compiled checker does.
    pub fn check(&mut self, number: u32, subjects: &[u32], failed: &mut Failures) {
        if !self.is_open(number) {
            return;
        }
        let rule = self.enter(number);
        let holds = |this: &mut Self, check: &'f Check| match this.is_skipped(check) {
            true => ControlFlow::Continue(()),
            false => this.nest(&check.clauses, &mut |this| {
                if this.value(&check.require) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            }),
        };
        for &subject in subjects {
            self.stack[0] = Value::Scalar(subject.into());
            let mut all_hold = |this: &mut Self| rule.checks.iter().try_for_each(|check| holds(this, check));
            if self.nest(&rule.clauses[rule.gates..], &mut all_hold).is_break() {
                failed.note(number, subject);
            }
        }
    }

    /// Whether the module passes a rule's gates, and so may fail it.
    fn is_open(&mut self, number: u32) -> bool {
        if let Some(&Some(known)) = self.open_rules.get(number as usize).filter(|_| !self.watching) {
            return known;
        }
        let rule = self.enter(number);
        let is_open = !rule.checks.iter().all(|check| self.is_skipped(check))
            && self.nest(&rule.clauses[..rule.gates], &mut |_| ControlFlow::Break(())).is_break();
        self.open_rules.resize(self.program.rules.len(), None);
        *self.open_rules[number as usize].insert(is_open)
    }

    /// Notes each failure of a rule on a subject. It breaks once there are enough.
    pub fn replay(&mut self, number: u32, subject: u32, max_errors: usize) -> ControlFlow<()> {
        let rule = self.enter(number);
        self.stack[0] = Value::Scalar(subject.into());
        self.nest(&rule.clauses, &mut |this| {
            let errors = this.errors;
            for (position, check) in rule.checks.iter().enumerate() {
                // Later checks assume that earlier ones hold.
                if this.errors > errors || this.is_skipped(check) {
                    continue;
                }
                this.nest(&check.clauses, &mut |this| {
                    if !this.value::<bool>(&check.require) {
                        this.note(rule, Origin { rule: number as usize, check: position, rows: Vec::new() }, subject);
                    }
                    if this.errors < max_errors { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                })?;
            }
            ControlFlow::Continue(())
        })
    }

    /// Decides a rule for one subject. Gives whether it holds, and the value of each part that was needed.
    pub fn trace(&mut self, number: u32, subject: u32) -> (bool, Vec<(Span, String)>) {
        let mut failed = Failures::default();
        (self.watching, self.steps) = (true, Some(Vec::new()));
        self.check(number, &[subject], &mut failed);
        self.watching = false;
        (failed.0.is_empty(), self.steps.take().unwrap_or_default())
    }

    pub(super) fn watch(&mut self, expr: &Expr, value: Value<'f>) {
        if let Some(steps) = &mut self.steps {
            let is_written = self.frame == 0 && expr.span != Span::default();
            if is_written && !matches!(expr.node, Node::Constant(_) | Node::Words(_)) {
                let catalog = &self.program.catalog;
                steps.push((
                    expr.span,
                    self.wording.value(self.facts, catalog, value, &expr.ty, Style::Plain, &mut Vec::new()),
                ));
            }
            return;
        }
        match (&expr.ty, value.get::<Handle>().0) {
            (_, 0) => {}
            (Ty::Id | Ty::Type, id) => self.read.push(Id(id)),
            (Ty::Row(table), row) => self.rows.push((usize::from(*table), row as usize - 1)),
            _ => {}
        }
    }
}
