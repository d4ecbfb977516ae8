//! Rules and their checks.

use super::scope::{Narrowing, THIS};
use super::{Checked, Checker};
use crate::ir::{Check, Clause, Expr, Node, OpSet, Rule, Subject, Ty, is_in_group};
use crate::syntax::items::{self, Item};

impl<'a> Checker<'a> {
    pub(super) fn claim_id(&mut self, id: &'a str) -> Checked<()> {
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        if !id.split('.').all(is_word) || id == "strict" {
            return Err(self.mistake(id, "an id is lower-case words joined by `.` and `-`, such as `constant.spec-op`"));
        }
        let repeated = self.mistake(id, format!("two rules have the id `{id}`"));
        match self.rule_ids.insert(id, self.sources.span(id)) {
            Some(other) => Err(repeated.related(other, "the other one")),
            None if self.earlier.ids.iter().any(|other| other == id) => Err(repeated),
            None => Ok(()),
        }
    }

    /// Refuses each name in an `after` that is no rule or group, and adds what the named rules come after.
    pub(super) fn settle_after(&mut self, rules: &mut [Rule]) {
        let direct: Vec<_> = rules
            .iter()
            .filter(|rule| !rule.after.is_empty())
            .map(|rule| (rule.id.clone(), rule.after.clone()))
            .collect();
        for rule in rules {
            let mut done = 0;
            while let Some(group) = rule.after.get(done).cloned() {
                let own = direct.iter().filter(|(id, _)| is_in_group(id, &group)).flat_map(|(_, after)| after);
                for name in self.earlier.group(&group).flat_map(|earlier| &earlier.after).chain(own) {
                    if !rule.after.contains(name) {
                        rule.after.push(name.clone());
                    }
                }
                done += 1;
            }
        }
        for name in std::mem::take(&mut self.awaited) {
            if !self.rule_ids.keys().any(|id| is_in_group(id, name)) && self.earlier.group(name).next().is_none() {
                let mistake = self.mistake(name, format!("`{name}` is no rule id or group"));
                self.mistakes.push(mistake.nearest(name, self.rule_ids.keys()));
            }
        }
    }

    pub(super) fn bind_instruction(&mut self, ops: OpSet) -> Subject {
        let subject = Subject::Instructions(self.intern_ops(&ops));
        let slot = self.local(THIS, &Ty::Id);
        self.scope.narrow_slot(slot, Some(Narrowing { ops, certain: true }));
        subject
    }

    fn bind_subject(&mut self, on: &'a str) -> Checked<Subject> {
        if on == "module" {
            self.fresh(&Ty::Id);
            return Ok(Subject::Module);
        }
        let Some(kinds) =
            on.strip_prefix("decoration").filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
        else {
            let ops = self.required_op_set(&self.parser.expression(on)?)?;
            return Ok(self.bind_instruction(ops));
        };
        let (applied, decoration) = (self.named_type("Applied")?, self.named_type("Decoration")?);
        self.local(THIS, &applied);
        let kinds = match kinds {
            "" => Vec::new(),
            _ => self.required_value_set(&self.parser.expression(kinds)?, &decoration)?,
        };
        Ok(Subject::Decorations(kinds.into_iter().map(|kind| kind as u32).collect()))
    }

    /// The clauses of `when`, then those of `each`.
    pub(super) fn guards(&mut self, when: &'a str, each: &'a str) -> Checked<Vec<Clause>> {
        let mut clauses = Vec::new();
        if !when.is_empty() {
            clauses.extend(self.conditions(&self.parser.expression(when)?)?);
        }
        if !each.is_empty() {
            clauses.extend(self.clauses(&self.parser.clauses(each)?)?.0);
        }
        Ok(clauses)
    }

    pub(super) fn rule(&mut self, item: &'a Item<'a>) -> Checked<()> {
        let Item::Rule { id, on, doc, spec, bindings, when, each, at, poisons, after, strict, checks } = item else {
            return Ok(());
        };
        self.claim_id(id)?;
        self.awaited.extend(after);
        let defaults = items::Check { spec, at, poisons, strict: *strict, ..items::Check::default() };
        let ((subject, clauses, checks), slots) = self.in_frame(|checker| {
            let subject = checker.bind_subject(on)?;
            let mut clauses = Vec::new();
            for &(name, value) in &bindings.0 {
                let (slot, value) = checker.bind_value(name, &checker.parser.expression(value)?)?;
                clauses.push(Clause::Let(slot, value));
            }
            clauses.extend(checker.guards(when, each)?);
            let mut checked = Vec::new();
            for check in checks {
                checker.attempt(|checker| checker.check(check, &defaults).map(|check| checked.push(check)));
            }
            Ok((subject, test_early(clauses), checked))
        })?;
        let (span, doc) = (self.sources.span(id), doc.split_whitespace().collect::<Vec<_>>().join(" "));
        self.rules.push(Rule {
            id: id.to_string(),
            doc,
            span,
            is_signature: false,
            subject,
            after: after.iter().map(|name| name.to_string()).collect(),
            clauses,
            gates: 0,
            checks,
            slots,
        });
        Ok(())
    }

    fn optional(&mut self, text: &'a str, ty: &Ty) -> Checked<Option<Expr>> {
        (!text.is_empty()).then(|| self.typed(&self.parser.expression(text)?, ty)).transpose()
    }

    fn check(&mut self, written: &items::Check<'a>, defaults: &items::Check<'a>) -> Checked<Check> {
        let or = |own: &'a str, default: &'a str| if own.is_empty() { default } else { own };
        let require = self.parser.expression(written.require)?;
        let check = self.scoped(|checker| {
            let clauses = checker.guards(written.when, written.each)?;
            let vuid = match written.vuid {
                "" => None,
                list if list.starts_with('[') => checker.optional(list, &Ty::Vuid.list())?,
                one => checker.optional(one, &Ty::Vuid)?,
            };
            let strict =
                checker.optional(written.strict_when, &Ty::Bool)?.filter(|_| !written.strict && !defaults.strict);
            let see = written.see.iter().map(|text| {
                let ast = checker.parser.expression(text)?;
                let value = checker.expression(&ast, None)?;
                let wanted = if value.ty.element().is_some() { Ty::Id.list() } else { Ty::Id };
                checker.expect(value, &ast, &wanted)
            });
            Ok(Check {
                see: see.collect::<Checked<_>>()?,
                span: checker.sources.span(written.require),
                spec: or(written.spec, defaults.spec).to_owned(),
                clauses,
                require: checker.typed(&require, &Ty::Bool)?,
                message: checker.message(written.say)?,
                help: (!written.help.is_empty()).then(|| checker.message(written.help)).transpose()?,
                vuid,
                vuids: Vec::new(),
                strict: strict.unwrap_or(Expr::boolean(written.strict || defaults.strict)),
                warning: written.warning,
                at: checker.optional(or(written.at, defaults.at), &Ty::Id)?,
                poisons: checker.optional(or(written.poisons, defaults.poisons), &Ty::Id)?,
            })
        })?;
        // Later checks run only if this one passed, unless the user allows it; so what it shows is a hint.
        if check.clauses.is_empty() && !check.warning && check.require.any(|each| matches!(each.node, Node::InOps(..)))
        {
            let mark = self.scope.mark();
            self.condition(&require)?;
            self.scope.doubt_since(mark);
        }
        Ok(check)
    }
}

/// Moves each condition ahead of the bindings that it does not use.
fn test_early(mut clauses: Vec<Clause>) -> Vec<Clause> {
    for mut at in 1..clauses.len() {
        while let Some([Clause::Let(slot, _), Clause::If(test)]) = at.checked_sub(1).map(|before| &clauses[before..=at])
        {
            if test.uses(*slot) {
                break;
            }
            clauses.swap(at - 1, at);
            at -= 1;
        }
    }
    clauses
}
