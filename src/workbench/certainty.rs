//! What can be known of an expression without a module.

use spirule_compiler::check::Compiled;
use spirule_compiler::ir::{Clause, Comparison, Expr, Node, Rule, Subject, Ty};

use crate::Environment;

/// Evaluates the parts of one rule that are constant, or that only the environment decides.
pub(super) struct Certainty<'c> {
    pub compiled: &'c Compiled,
    pub rule: &'c Rule,
    pub environment: Option<Environment>,
}

impl Certainty<'_> {
    /// Whether one of these clauses always stops the checks behind it.
    pub fn blocks(&self, clauses: &[Clause]) -> bool {
        clauses.iter().any(|clause| matches!(clause, Clause::If(test) if self.value(test) == Some(0)))
    }

    pub fn value(&self, expr: &Expr) -> Option<i64> {
        self.evaluate(expr, true, 0)
    }

    /// `in_rule` says whether slot 0 is still the rule's subject.
    fn evaluate(&self, expr: &Expr, in_rule: bool, depth: usize) -> Option<i64> {
        const MAX_DEPTH: usize = 16;
        let program = &self.compiled.program;
        let value = |inner: &Expr| self.evaluate(inner, in_rule, depth);
        let decided_by = |all: &[Expr], decisive: i64| {
            let values: Vec<Option<i64>> = all.iter().map(value).collect();
            if values.contains(&Some(decisive)) {
                Some(decisive)
            } else {
                values.iter().all(Option::is_some).then_some(1 - decisive)
            }
        };
        match &expr.node {
            Node::Constant(constant) => Some(*constant),
            Node::Not(inner) => Some(1 - value(inner)?),
            Node::And(all) => decided_by(all, 0),
            Node::Or(all) => decided_by(all, 1),
            Node::Fact(fact, _) => match self.compiled.facts[usize::from(*fact)].rust.as_str() {
                "env" => Some(self.environment?.api() as i64),
                "env_version" => Some(self.environment?.version().into()),
                _ => None,
            },
            Node::Call(def, arguments) if arguments.is_empty() && depth < MAX_DEPTH => {
                self.evaluate(&program.defs[*def as usize].body, false, depth + 1)
            }
            // `env is Vulkan` binds the fact first.
            Node::Let(slot, parts) => match &parts[1].node {
                Node::Among(of, groups) if matches!(of.node, Node::Local(own) if own == *slot) => {
                    Some(groups[0].contains(&value(&parts[0])?).into())
                }
                _ => value(&parts[1]),
            },
            Node::Compare(comparison, sides) => match (&sides[0].node, &sides[1].node, comparison) {
                (Node::Local(a), Node::Local(b), Comparison::Unequal | Comparison::Less | Comparison::Greater)
                    if a == b =>
                {
                    Some(0)
                }
                (Node::Local(0), Node::Local(0), _) if in_rule => Some(1),
                _ => Some(comparison.holds(value(&sides[0])?, value(&sides[1])?, sides[0].ty.repr().absent()).into()),
            },
            Node::Has(inner) if in_rule && inner.ty == Ty::Id && matches!(inner.node, Node::Local(0)) => Some(1),
            Node::InOps(of, set) if in_rule && matches!(of.node, Node::Local(0)) => {
                let Subject::Instructions(subjects) = self.rule.subject else { return None };
                program.op_sets.get(subjects).without(&program.op_sets.get(*set)).is_empty().then_some(1)
            }
            _ => None,
        }
    }
}
