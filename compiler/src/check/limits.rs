//! Bounds on the size of rules, which keep checking and running them quick and within the stack.

use super::{Checked, Checker};
use crate::ir::{Clause, Expr, Node, Rule, Span};
use crate::source::Mistake;
use crate::syntax::MAX_DEPTH;

/// Expressions in one rule or definition, counted with its patterns expanded.
const MAX_EXPRESSIONS: usize = 20_000;
const MAX_DEFS: usize = 10_000;

/// Each clause runs inside those before it, and a binding inside whatever first reads it.
fn depth_of_clauses(clauses: &[Clause]) -> usize {
    clauses.iter().map(|clause| clause.expressions().map(depth).max().unwrap_or(0)).sum()
}

fn depth(expr: &Expr) -> usize {
    let mut deepest = 0;
    match &expr.node {
        Node::Loop(_, clauses, body) => deepest = depth_of_clauses(clauses) + depth(body),
        _ => expr.for_each_child(&mut |child| deepest = depth(child).max(deepest)),
    }
    1 + deepest
}

fn depth_of_rule(rule: &Rule) -> usize {
    let checks = rule.checks.iter().map(|check| {
        let others = [&check.help, &check.vuid, &check.at, &check.poisons].into_iter().flatten();
        let parts = [&check.require, &check.message, &check.strict].into_iter().chain(others);
        depth_of_clauses(&check.clauses) + parts.chain(&check.see).map(depth).max().unwrap_or(0)
    });
    checks.max().unwrap_or(0) + depth_of_clauses(&rule.clauses)
}

impl Checker<'_> {
    /// Counts one expression of the body that is being checked.
    pub(super) fn count_expression(&mut self, at: &str) -> Checked<()> {
        self.expressions += 1;
        if self.expressions <= MAX_EXPRESSIONS {
            return Ok(());
        }
        Err(self
            .mistake(at, format!("with its patterns expanded, this item has more than {MAX_EXPRESSIONS} expressions"))
            .help("move a part of it into a `Def`"))
    }

    pub(super) fn check_limits(&self) -> Checked<()> {
        if let Some(def) = self.defs.get(MAX_DEFS) {
            return Err(Mistake::new(def.span, format!("the rule files have more than {MAX_DEFS} definitions")));
        }
        let defs = self.defs.iter().map(|def| (depth(&def.body), def.span));
        let rules = self.rules.iter().map(|rule| (depth_of_rule(rule), rule.span));
        defs.chain(rules).find(|&(depth, _)| depth > MAX_DEPTH).map_or(Ok(()), |(_, span)| Err(too_deep(span)))
    }
}

pub(super) fn too_deep(span: Span) -> Mistake {
    Mistake::new(span, format!("operators, cases and clauses nest more than {MAX_DEPTH} deep here"))
        .help("move a part into a `Def` or a `Table`")
}
