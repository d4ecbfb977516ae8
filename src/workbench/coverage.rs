//! Which checks and table rows the cases make fail.

use hashbrown::HashSet;
use spirule_compiler::ir::{Program, Span};

use super::Outcome;

/// What has failed so far.
#[derive(Default)]
pub struct Coverage {
    checks: HashSet<(usize, usize)>,
    rows: HashSet<(usize, usize)>,
}

/// A check or row that no case makes fail.
pub struct Gap {
    /// Where it is written.
    pub span: Span,
    /// What it is.
    pub description: String,
}

impl Coverage {
    /// Counts the diagnostics that a case file expected and got.
    pub fn add(&mut self, outcome: &Outcome) {
        for origin in outcome.met.iter().filter_map(|(_, diagnostic)| diagnostic.origin.as_ref()) {
            self.checks.insert((origin.rule, origin.check));
            self.rows.extend(&origin.rows);
        }
    }

    /// What is left, in the order of the files. A row of signatures counts once, whichever of its cells fails.
    pub fn gaps(&self, program: &Program) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for (number, rule) in program.rules.iter().enumerate() {
            let missed: Vec<_> =
                rule.checks.iter().enumerate().filter(|(check, _)| !self.checks.contains(&(number, *check))).collect();
            if !rule.is_signature {
                gaps.extend(
                    missed
                        .iter()
                        .map(|(_, check)| Gap { span: check.span, description: format!("a check of {}", rule.id) }),
                );
            } else if missed.len() == rule.checks.len() {
                gaps.push(Gap { span: rule.span, description: format!("a row of {}", rule.id) });
            }
        }
        for (number, table) in program.catalog.tables.iter().enumerate() {
            let missed = table.rows.iter().enumerate().filter(|(row, _)| !self.rows.contains(&(number, *row)));
            gaps.extend(
                missed.map(|(_, (_, span))| Gap {
                    span: *span,
                    description: format!("a row of the table {}", table.name),
                }),
            );
        }
        gaps.sort_by_key(|gap| gap.span);
        gaps
    }
}
