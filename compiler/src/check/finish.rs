//! What can only be settled once every body is known: recursion, caching, and what each check reaches.

use std::collections::BTreeSet;

use super::{Checker, Compiled};
use crate::ir::{Check, Clause, Def, Expr, Lazy, Node, OpSet, Program, Ty};
use crate::source::Mistake;

/// The definitions that these call, directly or not, and themselves.
fn reached(calls: &[Vec<u32>], mut pending: Vec<u32>) -> BTreeSet<u32> {
    let mut seen = BTreeSet::new();
    while let Some(def) = pending.pop() {
        if seen.insert(def) {
            pending.extend(&calls[def as usize]);
        }
    }
    seen
}

fn is_worth_caching(def: &Def) -> bool {
    let has_loop = def.body.any(|each| matches!(each.node, Node::Loop(..)));
    match def.parameters[..] {
        [] => def.body.constant().is_none(),
        [Ty::Type] => has_loop,
        _ => false,
    }
}

impl Checker<'_> {
    /// As positions in `defs`. Nothing calls a definition of the earlier program.
    fn callees(&self, expr: &Expr) -> Vec<u32> {
        let (mut called, first) = (Vec::new(), self.earlier.defs.len() as u32);
        expr.walk(&mut |each| called.extend(if let Node::Call(def, _) = each.node { Some(def - first) } else { None }));
        called
    }

    pub(super) fn finish(mut self) -> Result<Compiled, Vec<Mistake>> {
        let calls: Vec<Vec<u32>> = self.defs.iter().map(|def| self.callees(&def.body)).collect();
        let mut caches = self.earlier.caches;
        for (index, def) in (0..).zip(&mut self.defs) {
            def.recursive = reached(&calls, calls[index as usize].clone()).contains(&index);
            if def.cache.is_some() || def.recursive || is_worth_caching(def) {
                let count = &mut caches[def.cache_key() as usize];
                def.cache = Some(*count);
                *count += 1;
            }
        }
        let mut rules = std::mem::take(&mut self.rules);
        let formats = |expr: &Expr| expr.any(|each| matches!(each.node, Node::Format(_)));
        let formatting: Vec<bool> = self.defs.iter().map(|def| formats(&def.body)).collect();
        for rule in &mut rules {
            rule.gates =
                rule.clauses.iter().take_while(|clause| matches!(clause, Clause::If(test) if !test.uses(0))).count();
            for check in &mut rule.checks {
                check.vuids = self.vuids(check, &rule.clauses, &calls);
                for decisive in decisive(&rule.clauses, check) {
                    if formats(decisive)
                        || reached(&calls, self.callees(decisive)).iter().any(|&def| formatting[def as usize])
                    {
                        self.mistakes.push(Mistake::new(decisive.span, "text with `{}` in it is only for messages"));
                    }
                }
            }
        }
        self.settle_after(&mut rules);
        if !self.mistakes.is_empty() {
            self.mistakes.sort_by_key(|mistake| mistake.span);
            self.mistakes.dedup_by_key(|mistake| mistake.span);
            return Err(self.mistakes);
        }
        for declaration in &mut self.declarations {
            declaration.used = self.used.contains(declaration.name.as_str());
        }
        let mut op_sets: Vec<(OpSet, u32)> = self.op_sets.into_iter().collect();
        op_sets.sort_by_key(|(_, number)| *number);
        let mut program = Program { caches, catalog: self.catalog.into(), ..self.earlier };
        program.ids = program.ids.iter().chain(rules.iter().map(|rule| &rule.id)).cloned().collect::<Vec<_>>().into();
        program.rules.extend(rules.into_iter().map(Lazy::from));
        program.defs.extend(self.defs.into_iter().map(Lazy::from));
        program.op_sets.extend(op_sets.into_iter().map(|(ops, _)| ops));
        Ok(Compiled { program, facts: self.facts, declarations: self.declarations, hiding: self.hiding })
    }

    fn vuids(&self, check: &Check, outer: &[Clause], calls: &[Vec<u32>]) -> Vec<u32> {
        let Some(vuid) = &check.vuid else { return Vec::new() };
        let mut sources = vec![vuid];
        add_bindings(&mut sources, outer, check);
        let called = reached(calls, sources.iter().flat_map(|source| self.callees(source)).collect());
        let mut numbers = BTreeSet::new();
        for source in sources.into_iter().chain(called.iter().map(|&def| &self.defs[def as usize].body)) {
            source.walk(&mut |each| {
                numbers.extend(each.constant().filter(|_| each.ty == Ty::Vuid).and_then(|n| u32::try_from(n).ok()))
            });
        }
        numbers.into_iter().collect()
    }
}

/// The expressions that decide whether a check fails, as opposed to how it is worded.
fn decisive<'e>(outer: &'e [Clause], check: &'e Check) -> Vec<&'e Expr> {
    let steering = outer.iter().chain(&check.clauses).filter(|clause| !matches!(clause, Clause::Let(..)));
    let mut found: Vec<&Expr> = steering.flat_map(Clause::expressions).chain([&check.require]).collect();
    add_bindings(&mut found, outer, check);
    found
}

/// Adds the values of the variables that `found` uses.
fn add_bindings<'e>(found: &mut Vec<&'e Expr>, outer: &'e [Clause], check: &'e Check) {
    for clause in outer.iter().chain(&check.clauses).rev() {
        if let Clause::Let(slot, value) = clause
            && found.iter().any(|expr| expr.uses(*slot))
        {
            found.push(value);
        }
    }
}
