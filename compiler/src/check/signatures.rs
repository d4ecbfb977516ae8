//! Signatures: rows of result and operand types, each of which becomes a rule with generated messages.

use super::expression::has;
use super::message::{Phrase, format, prose};
use super::{Checked, Checker};
use crate::ir::{Check, Clause, Expr, Node, Rule, Style, Ty};
use crate::syntax::items::Item;
use crate::syntax::{Shape, Tree};

/// Ends a key whose pattern is for the operand, not for its type.
const ITSELF: &str = " itself";

/// One thing that a row constrains.
struct Constrained {
    clauses: Vec<Clause>,
    tested: Expr,
    /// The message, up to what was expected.
    found: Phrase,
}

impl<'a> Checker<'a> {
    pub(super) fn signatures(&mut self, item: &'a Item<'a>) -> Checked<()> {
        let Item::Signatures { id, doc, spec, when, strict, also_in_spec_constant_op, itself, rows } = item else {
            return Ok(());
        };
        self.claim_id(id)?;
        for &(on, result, ref operands) in rows {
            self.attempt(|checker| {
                let mut ops = checker.required_op_set(&checker.parser.expression(on)?)?;
                if *also_in_spec_constant_op {
                    ops = checker.with_spec_constants(&ops);
                }
                let ((subject, clauses, checks), slots) = checker.in_frame(|checker| {
                    let subject = checker.bind_instruction(ops);
                    let clauses = checker.guards(when, "")?;
                    let cells =
                        operands.0.iter().flat_map(|&(keys, cell)| keys.split(',').map(move |key| (key.trim(), cell)));
                    let cells = (!result.is_empty()).then_some(("", result)).into_iter().chain(cells);
                    let checks = cells
                        .map(|(key, cell)| checker.signature_check(key, cell, spec, *strict, *itself))
                        .collect::<Checked<_>>()?;
                    Ok((subject, clauses, checks))
                })?;
                let (span, doc) = (checker.sources.span(on), doc.to_string());
                checker.rules.push(Rule {
                    id: id.to_string(),
                    doc,
                    span,
                    is_signature: true,
                    subject,
                    after: Vec::new(),
                    clauses,
                    gates: 0,
                    checks,
                    slots,
                });
                Ok(())
            });
        }
        Ok(())
    }

    fn signature_check(
        &mut self,
        key: &'a str,
        written: &'a str,
        spec: &str,
        strict: bool,
        itself: bool,
    ) -> Checked<Check> {
        let cell = self.parser.cell(written)?;
        let pattern = cell.value.ok_or_else(|| self.mistake(written, "this cell needs a pattern"))?;
        let Constrained { clauses, tested, found } = self.constrained(key, itself)?;
        Ok(Check {
            span: self.sources.span(written),
            spec: spec.to_owned(),
            clauses,
            require: self.sharing(tested, |checker, tested| {
                Ok(checker.scoped(|checker| checker.pattern(&pattern, tested))?.expr)
            })?,
            message: format([found, vec![prose("; expected ")], self.describe(&pattern)?].concat()),
            help: None,
            vuid: cell.vuid.map(|vuid| self.typed(&vuid, &Ty::Vuid)).transpose()?,
            vuids: Vec::new(),
            strict: Expr::boolean(strict || cell.strict),
            warning: false,
            at: None,
            see: Vec::new(),
            poisons: None,
        })
    }

    /// The key is empty for the result, `*` for every id operand, or an expression that gives operands.
    fn constrained(&mut self, key: &'a str, itself: bool) -> Checked<Constrained> {
        let this = Expr::new(Node::Local(0), Ty::Id);
        let opcode = (self.fact("opcode", vec![this.clone()], Ty::Opcode), Style::Plain);
        if key.is_empty() {
            let tested = self.fact("type", vec![this], Ty::Type);
            let found = vec![opcode, prose(" has the result type "), (tested.clone(), Style::Plain)];
            return Ok(Constrained { clauses: Vec::new(), tested, found });
        }
        let name = key.strip_suffix(ITSELF).unwrap_or(key);
        let ast = match name {
            "*" => Tree::new(name, Shape::Name("operand_ids")).into(),
            _ => self.parser.expression(name)?,
        };
        let value = self.expression(&ast, None)?;
        let (slot, operand) = self.fresh(value.ty.element().unwrap_or(&value.ty));
        let clauses = match value.ty {
            Ty::List(_) => vec![Clause::For { position: None, item: slot, list: value }],
            _ => vec![Clause::Let(slot, value), Clause::If(has(&operand))],
        };
        let label = prose(&if name == "*" { " operand ".to_owned() } else { format!(" `{name}` ") });
        let mut found = vec![opcode, label];
        if name == key && !itself && operand.ty == Ty::Id {
            let tested = self.fact("type", vec![operand.clone()], Ty::Type);
            found.extend([(operand, Style::Name), prose(" has type "), (tested.clone(), Style::Plain)]);
            return Ok(Constrained { clauses, tested, found });
        }
        found.extend([prose("is "), (operand.clone(), Style::Plain)]);
        Ok(Constrained { clauses, tested: operand, found })
    }
}
