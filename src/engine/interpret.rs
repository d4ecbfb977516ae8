//! The interpreter's rules: deciding those that were loaded at run time, and wording the failures of all.

use std::ops::ControlFlow;

use spirule_compiler::ir::{Check, Expr, Node, Program, Rule, Span, Style, Subject, Ty};

use super::allowance::Allowance;
use super::value::Value;
use super::{Failures, MAX_DIAGNOSTICS, Memo, Selection, Wording};
use crate::binary::Id;
use crate::facts::{Facts, Handle, List};
use crate::{Api, Diagnostic, Origin, Severity};

/// A diagnostic shows at most this many instructions.
const MAX_SHOWN: usize = 6;

/// A diagnostic, and what decides whether it only follows from another.
pub(crate) struct Finding {
    pub diagnostic: Diagnostic,
    pub subject: Id,
    pub culprit: Id,
    /// The instructions that the failing check looked at.
    pub read: Vec<Id>,
    pub poisons: Id,
    pub after: Vec<String>,
}

impl From<Diagnostic> for Finding {
    fn from(diagnostic: Diagnostic) -> Self {
        let none = Id::ABSENT;
        Self { diagnostic, subject: none, culprit: none, read: Vec::new(), poisons: none, after: Vec::new() }
    }
}

pub(super) struct Interpreter<'f, 'm> {
    pub facts: &'f Facts<'f>,
    pub program: &'f Program,
    pub memo: &'m Memo<'f>,
    pub allowance: Allowance,
    selection: &'f Selection,
    wording: &'f Wording<'f>,
    /// The slots of each call that is under way, and where the innermost one's start.
    pub stack: Vec<Value<'f>>,
    pub frame: usize,
    /// Whether each value goes through [`Interpreter::watch`].
    pub watching: bool,
    /// While a rule is traced, each value that it computes.
    steps: Option<Vec<(Span, String)>>,
    /// By rule: what [`Interpreter::is_open`] has found.
    open_rules: Vec<Option<bool>>,
    read: Vec<Id>,
    rows: Vec<(usize, usize)>,
    /// The instructions that the message so far has named.
    named: Vec<Id>,
    findings: Vec<Finding>,
    errors: usize,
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

    pub fn into_findings(self) -> Vec<Finding> {
        self.findings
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
        let rule = self.enter(number);
        if !self.is_open(number, rule) {
            return;
        }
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
    fn is_open(&mut self, number: u32, rule: &'f Rule) -> bool {
        self.open_rules.resize(self.program.rules.len(), None);
        let is_open = self.open_rules[number as usize].filter(|_| !self.watching).unwrap_or_else(|| {
            !rule.checks.iter().all(|check| self.is_skipped(check))
                && self.nest(&rule.clauses[..rule.gates], &mut |_| ControlFlow::Break(())).is_break()
        });
        *self.open_rules[number as usize].insert(is_open)
    }

    /// Words each failure of a rule on a subject. It breaks once there are enough.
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
                        this.report(rule, Origin { rule: number as usize, check: position, rows: Vec::new() }, subject);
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

    fn vuids(&mut self, check: &'f Check) -> Vec<String> {
        let Some(vuid) = check.vuid.as_ref().filter(|_| self.facts.options.environment.api() == Api::Vulkan) else {
            return Vec::new();
        };
        let numbers: Vec<i64> = match self.evaluate(vuid) {
            Value::List(list) => list.raw().collect(),
            one => vec![one.get()],
        };
        numbers
            .into_iter()
            .filter_map(|number| Some(self.program.catalog.vuid(number.try_into().ok()?)?.to_owned()))
            .collect()
    }

    fn report(&mut self, rule: &'f Rule, mut origin: Origin, subject: u32) {
        let check = &rule.checks[origin.check];
        let (strict, vuids) = (self.value(&check.strict), self.vuids(check));
        let Some(severity) = self.selection.severity(&rule.id, &vuids, strict, check.warning) else { return };
        // Warnings give way to errors at the limit, so that they cannot hide a verdict.
        if severity == Severity::Warning && self.findings.len() - self.errors >= MAX_DIAGNOSTICS {
            return;
        }
        self.watching = true;
        self.evaluate(&check.require);
        let read = self.read.clone();
        let message = self.format(&check.message);
        // A row that only supplies the VUID is covered too.
        if let Some(vuid) = &check.vuid {
            self.evaluate(vuid);
        }
        self.watching = false;
        self.read.clear();
        origin.rows = std::mem::take(&mut self.rows);

        let (subject, related) = match (&rule.subject, self.facts.applied(Handle(subject))) {
            (Subject::Decorations(_), Some(applied)) => (applied.applier, [applied.applier, applied.target]),
            _ => (Id(subject), [Id(subject), Id::ABSENT]),
        };
        let culprit = check.at.as_ref().map(|at| self.value::<Id>(at)).filter(|at| at.is_present()).unwrap_or(subject);
        let mut seen = Vec::with_capacity(2 * MAX_SHOWN);
        seen.push(culprit);
        for see in &check.see {
            match self.evaluate(see) {
                Value::List(list) => seen.extend(list.entries::<Id>().map(|(_, id)| id).take(MAX_SHOWN)),
                one => seen.push(one.get()),
            }
        }
        let help = check.help.as_ref().map(|help| self.format(help));
        let mut instructions = Vec::with_capacity(MAX_SHOWN);
        for id in seen
            .into_iter()
            .chain(related)
            .chain(self.named.drain(..))
            .filter(|id| self.facts.module.instruction(*id).is_some())
        {
            if !instructions.contains(&id.number()) && instructions.len() < MAX_SHOWN {
                instructions.push(id.number());
            }
        }
        let poisons =
            check.poisons.as_ref().filter(|_| severity == Severity::Error).map_or(Id::ABSENT, |id| self.value(id));
        self.errors += usize::from(severity == Severity::Error);
        let (spec, origin) = (Some(check.spec.clone()).filter(|spec| !spec.is_empty()), Some(origin));
        let diagnostic = Diagnostic {
            severity,
            strict,
            help,
            spec,
            vuids,
            instructions,
            origin,
            ..Diagnostic::error(&rule.id, message)
        };
        self.findings.push(Finding { diagnostic, subject, culprit, read, poisons, after: rule.after.clone() });
    }

    pub(super) fn format(&mut self, text: &'f Expr) -> String {
        let Node::Format(parts) = &text.node else {
            return super::escaped(&String::from_utf8_lossy(self.value::<List>(text).bytes()));
        };
        let mut message = String::with_capacity(256);
        for (part, style) in parts {
            let value = self.evaluate(part);
            message += &self.wording.value(self.facts, &self.program.catalog, value, &part.ty, *style, &mut self.named);
        }
        message
    }
}
