//! What is suspect in rule files that load.

use spirule_compiler::check::Compiled;
use spirule_compiler::source::Mistake;

use super::certainty::Certainty;

/// Declarations that are unused or hide another, and checks that cannot fail or cite no specification, in order.
pub fn lints(compiled: &Compiled) -> Vec<Mistake> {
    let mut found = compiled.hiding.clone();
    for unused in compiled
        .declarations
        .iter()
        .filter(|each| !each.used && matches!(each.form, "Def" | "Table" | "Set" | "Pattern"))
    {
        found.push(Mistake::new(unused.span, format!("nothing uses the {} `{}`", unused.form, unused.name)));
    }
    for rule in &compiled.program.rules {
        let certainty = Certainty { compiled, rule, environment: None };
        if rule.checks.is_empty() {
            found.push(Mistake::new(rule.span, "this checks nothing"));
        }
        for check in &rule.checks {
            if certainty.value(&check.require) == Some(1)
                || certainty.blocks(&rule.clauses)
                || certainty.blocks(&check.clauses)
            {
                found.push(Mistake::new(check.span, "this check can never fail"));
            }
        }
        if let Some(uncited) = rule.checks.iter().find(|check| check.spec.is_empty()) {
            found.push(
                Mistake::new(uncited.span, "this check cites no specification").help("give it, or its rule, a `spec`"),
            );
        }
    }
    found.sort_by_key(|mistake| mistake.span);
    found
}
