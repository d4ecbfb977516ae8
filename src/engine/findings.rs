//! The interpreter's failures. Most only follow from another, so each is first noted, and worded if it stands.

use spirule_compiler::ir::{Check, Expr, Node, Rule, Subject};

use super::value::Value;
use super::{Interpreter, MAX_DIAGNOSTICS};
use crate::binary::Id;
use crate::facts::{Handle, List};
use crate::{Api, Diagnostic, Origin, Severity};

/// A diagnostic shows at most this many instructions.
const MAX_SHOWN: usize = 6;

/// A failed check: what decides whether it only follows from another, and what it takes to word it.
pub(super) struct Finding<'f> {
    pub rule: &'f Rule,
    pub origin: Origin,
    pub severity: Severity,
    pub subject: Id,
    pub culprit: Id,
    /// The instructions that the check looked at.
    pub read: Vec<Id>,
    pub poisons: Id,
    /// What the subject decorates, if it is a decoration.
    target: Id,
    strict: bool,
    vuids: Vec<String>,
    /// The rule's variables when it failed.
    slots: Vec<Value<'f>>,
}

impl<'f> Interpreter<'f, '_> {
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

    /// Notes that a check has just failed, unless it is allowed.
    pub(super) fn note(&mut self, rule: &'f Rule, mut origin: Origin, subject: u32) {
        let check = &rule.checks[origin.check];
        let (strict, vuids) = (self.value(&check.strict), self.vuids(check));
        let Some(severity) = self.selection.severity(&rule.id, &vuids, strict, check.warning) else { return };
        // Warnings give way to errors at the limit, so that they cannot hide a verdict.
        if severity == Severity::Warning && self.findings.len() - self.errors >= MAX_DIAGNOSTICS {
            return;
        }
        self.watching = true;
        self.evaluate(&check.require);
        self.watching = false;
        let read = self.read.clone();
        self.read.clear();
        origin.rows = std::mem::take(&mut self.rows);

        let (subject, target) = match (&rule.subject, self.facts.applied(Handle(subject))) {
            (Subject::Decorations(_), Some(applied)) => (applied.applier, applied.target),
            _ => (Id(subject), Id::ABSENT),
        };
        let culprit = check.at.as_ref().map(|at| self.value::<Id>(at)).filter(|at| at.is_present()).unwrap_or(subject);
        let poisons =
            check.poisons.as_ref().filter(|_| severity == Severity::Error).map_or(Id::ABSENT, |id| self.value(id));
        self.errors += usize::from(severity == Severity::Error);
        let slots = self.stack[..rule.slots.into()].to_vec();
        self.findings.push(Finding {
            rule,
            origin,
            severity,
            subject,
            culprit,
            read,
            poisons,
            target,
            strict,
            vuids,
            slots,
        });
    }

    pub(super) fn word(&mut self, finding: Finding<'f>) -> Diagnostic {
        let Finding { rule, mut origin, severity, subject, culprit, target, strict, vuids, slots, .. } = finding;
        let check = &rule.checks[origin.check];
        self.stack[..slots.len()].copy_from_slice(&slots);
        // The rows that only supply the message or the VUID are covered too.
        self.watching = true;
        let message = self.format(&check.message);
        if let Some(vuid) = &check.vuid {
            self.evaluate(vuid);
        }
        self.watching = false;
        self.read.clear();
        origin.rows.append(&mut self.rows);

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
        let related = seen.into_iter().chain([subject, target]).chain(self.named.drain(..));
        for id in related.filter(|id| self.facts.module.instruction(*id).is_some()) {
            if !instructions.contains(&id.number()) && instructions.len() < MAX_SHOWN {
                instructions.push(id.number());
            }
        }
        let (spec, origin) = (Some(check.spec.clone()).filter(|spec| !spec.is_empty()), Some(origin));
        Diagnostic { severity, strict, help, spec, vuids, instructions, origin, ..Diagnostic::error(&rule.id, message) }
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
