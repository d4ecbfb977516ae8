//! Drops the findings that only follow from another.
//!
//! A check can say that its failure poisons an instruction. Declarations built from it are poisoned too, and a finding
//! on anything that uses or reads one of them is dropped. Only a reported error poisons, so no verdict changes.

use std::collections::BTreeSet;

use spirule_compiler::ir::is_in_group;

use super::Finding;
use crate::Severity;
use crate::binary::{Id, Module};

struct Poison<'m> {
    module: &'m Module<'m>,
    poisoned: Vec<bool>,
    /// Declarations before this instruction have inherited their poison.
    spread_to: usize,
}

impl Poison<'_> {
    /// Whether it is poisoned, or is a value of a poisoned type.
    fn touches(&self, id: Id) -> bool {
        self.poisoned[id.0 as usize] || self.poisoned[self.module.record(id).result_type.0 as usize]
    }

    fn touches_operands(&self, id: Id) -> bool {
        let operands = self.module.resolved_operands(id);
        self.touches(id) || operands.iter().any(|&operand| self.touches(Id(operand)))
    }

    fn spread(&mut self, end: usize) {
        for id in (self.spread_to..end.min(self.module.count + 1)).map(|at| Id(at as u32)) {
            let record = self.module.record(id);
            self.poisoned[id.0 as usize] |= !record.function.is_present()
                && record.op.has_result()
                && self.touches_operands(id)
                && self.module.result(id) != 0;
        }
        self.spread_to = self.spread_to.max(end);
    }

    fn explains(&self, finding: &Finding) -> bool {
        self.touches_operands(finding.subject)
            || self.touches_operands(finding.culprit)
            || finding.read.iter().any(|&id| self.touches(id))
    }
}

/// Drops each finding whose rule comes `after` one with an error in the same function.
fn drop_later_stages<'f>(module: &Module, findings: &mut Vec<Finding<'f>>) {
    if findings.iter().all(|finding| finding.rule.after.is_empty()) {
        return;
    }
    let place = |finding: &Finding<'f>| (module.record(finding.culprit).function, finding.rule.id.as_str());
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
    let mut standing: BTreeSet<(Id, &str)> = errors.map(place).collect();
    let undecoded = module.errors().iter().filter_map(|error| error.instruction);
    let undecoded: BTreeSet<Id> = undecoded.map(|number| module.record(Id::from_number(number)).function).collect();
    let mut dropped = BTreeSet::new();
    findings.retain(|finding| {
        if finding.rule.after.is_empty() {
            return true;
        }
        let own = place(finding);
        let mut others = standing.range((own.0, "")..).take_while(|other| other.0 == own.0);
        let explained = dropped.contains(&own)
            || (own.0.is_present() && undecoded.contains(&own.0))
            || others
                .any(|other| other.1 != own.1 && finding.rule.after.iter().any(|group| is_in_group(other.1, group)));
        if explained {
            // What is dropped explains nothing, so rules that come after each other cannot all vanish.
            standing.remove(&own);
            dropped.insert(own);
        }
        !explained
    });
}

/// The findings that stand on their own, by position.
pub(super) fn independent<'f>(module: &Module, mut findings: Vec<Finding<'f>>) -> Vec<Finding<'f>> {
    if findings.len() <= 1 && module.errors().is_empty() {
        return findings;
    }
    drop_later_stages(module, &mut findings);
    let mut poison = Poison { module, poisoned: vec![false; module.index.records.len()], spread_to: 1 };
    for number in module.errors().iter().filter_map(|error| error.instruction) {
        poison.poisoned[Id::from_number(number).0 as usize] = true;
    }
    let (mut causes, mut others): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|finding| finding.poisons.is_present());
    // On one instruction, a bad operand is the cause of whatever else is wrong.
    causes.sort_by_key(|cause| (cause.culprit, cause.poisons == cause.culprit, cause.poisons.number() < module.count));
    let mut kept = Vec::new();
    for cause in causes {
        if kept.is_empty() && module.errors().is_empty() {
            // Nothing is poisoned yet.
            poison.spread_to = poison.spread_to.max(cause.culprit.0 as usize);
        }
        poison.spread(cause.culprit.0 as usize);
        // Each undefined id is a mistake of its own, even beside another.
        let is_new =
            cause.poisons.number() >= module.count && !poison.touches(cause.poisons) && module.errors().is_empty();
        let explained = !is_new && poison.explains(&cause);
        poison.poisoned[cause.poisons.0 as usize] = true;
        kept.extend((!explained).then_some(cause));
    }
    if !others.is_empty() && (!kept.is_empty() || !module.errors().is_empty()) {
        poison.spread_to = 1;
        poison.spread(usize::MAX);
        others.retain(|finding| !poison.explains(finding));
    }
    kept.append(&mut others);
    kept.sort_by_key(|finding| finding.culprit);
    kept
}
