//! Simplifies a rule for a subject whose opcode is known.

use std::collections::HashMap;

use crate::check::Compiled;
use crate::grammar::{Category, Form, Grammar, Operand};
use crate::ir::{Aggregate, Clause, Def, Expr, Node, Repr, Rule, Slot, Ty};

pub struct Specializer<'c> {
    pub compiled: &'c Compiled,
    grammar: &'c Grammar,
    /// Simplified copies of definitions, numbered after the program's own.
    pub defs: Vec<Def>,
    /// The copy of a definition for one parameter and its opcode.
    copies: HashMap<(u32, Slot, usize), u32>,
}

/// What is known within one rule or definition.
struct Known {
    subject: Slot,
    op: usize,
    /// Variables that turned out to be a constant or another variable.
    aliases: HashMap<Slot, Node>,
}

fn is_subject(expr: &Expr, known: &Known) -> bool {
    matches!(expr.node, Node::Local(slot) if slot == known.subject)
}

fn is_empty_list(expr: &Expr) -> bool {
    matches!(&expr.node, Node::Words(words) if words.is_empty())
}

impl<'c> Specializer<'c> {
    pub fn new(compiled: &'c Compiled, grammar: &'c Grammar) -> Self {
        Self { compiled, grammar, defs: Vec::new(), copies: HashMap::new() }
    }

    pub fn def(&self, number: u32) -> &Def {
        let own = &self.compiled.program.defs;
        match own.get(number as usize) {
            Some(def) => def,
            None => &self.defs[number as usize - own.len()],
        }
    }

    /// Whether a condition has a loop of its own, or in a condition that it calls.
    pub fn searches(&self, test: &Expr) -> bool {
        test.any(|each| match each.node {
            Node::Call(def, _) if each.ty == Ty::Bool => self.def(def).recursive || self.searches(&self.def(def).body),
            _ => matches!(each.node, Node::Loop(..)),
        })
    }

    /// The rule without what cannot apply to this opcode, if anything is left.
    pub fn rule(&mut self, rule: &Rule, op: usize) -> Option<Rule> {
        let (mut rule, known) = (rule.clone(), &mut Known { subject: 0, op, aliases: HashMap::new() });
        let mut clauses = rule.clauses.split_off(rule.gates);
        let all = clauses.iter_mut().chain(rule.checks.iter_mut().flat_map(|check| &mut check.clauses));
        all.for_each(|clause| self.allow_repeats(clause));
        if !self.clauses(&mut clauses, known) {
            return None;
        }
        rule.clauses.extend(clauses);
        rule.checks.retain_mut(|check| {
            let applies = self.clauses(&mut check.clauses, known);
            self.simplify(&mut check.require, known);
            applies && check.require.constant() != Some(1)
        });
        Some(rule).filter(|rule| !rule.checks.is_empty())
    }

    /// Checking an element twice gives the same verdict, and is quicker than finding out that it is repeated.
    fn allow_repeats(&self, clause: &mut Clause) {
        if let Clause::For { position: None, list, .. } = clause
            && let Some([inner]) = self.compiled.arguments_of("distinct", list)
            && self.compiled.arguments_of("operand_ids", inner).is_some()
        {
            *list = inner.clone();
        }
    }

    /// Whether `expr` asks this fact of a subject whose operands cannot be ids.
    fn asks_without_ids(&self, method: &str, expr: &Expr, known: &Known) -> bool {
        let op = &self.grammar.ops[known.op];
        self.compiled.arguments_of(method, expr).is_some_and(|arguments| is_subject(&arguments[0], known))
            && op.form == Form::Core
            && !self.may_hold_ids(&op.operands)
    }

    fn may_hold_ids(&self, operands: &[Operand]) -> bool {
        operands.iter().map(|operand| &self.grammar.kinds[operand.kind]).any(|kind| {
            matches!(kind.category, Category::Id | Category::Pair(..))
                || kind.enumerants.iter().any(|enumerant| self.may_hold_ids(&enumerant.parameters))
        })
    }

    /// Says whether there can still be a way through them.
    fn clauses(&mut self, clauses: &mut Vec<Clause>, known: &mut Known) -> bool {
        let mut passable = true;
        clauses.retain_mut(|clause| {
            clause.expressions_mut().for_each(|expr| self.simplify(expr, known));
            match clause {
                Clause::If(test) => {
                    passable &= test.constant() != Some(0);
                    test.constant() != Some(1)
                }
                Clause::Let(slot, value) => !alias(*slot, value, known),
                Clause::For { list, .. } => {
                    passable &= !is_empty_list(list) && !self.asks_without_ids("operand_ids", list, known);
                    true
                }
                Clause::Range { .. } => true,
            }
        });
        passable
    }

    fn simplify(&mut self, expr: &mut Expr, known: &mut Known) {
        match &mut expr.node {
            Node::Let(slot, parts) => {
                self.simplify(&mut parts[0], known);
                let is_alias = alias(*slot, &parts[0], known);
                self.simplify(&mut parts[1], known);
                if is_alias || !parts[1].uses(*slot) {
                    expr.node = parts[1].node.clone();
                }
                return;
            }
            // An accumulator changes, so it is no alias of its start.
            Node::Loop(aggregate, clauses, body) if *aggregate != Aggregate::Fold => {
                self.clauses(clauses, known);
                self.simplify(body, known);
            }
            _ => expr.children_mut().into_iter().for_each(|child| self.simplify(child, known)),
        }
        if let Some(simpler) = self.folded(expr, known) {
            expr.node = simpler;
        }
    }

    /// A simpler node for one whose parts are simplified already.
    fn folded(&mut self, expr: &Expr, known: &Known) -> Option<Node> {
        let truth = |value: bool| Node::Constant(value.into());
        let is_absent = |side: &Expr| side.ty != Ty::Bool && side.constant() == Some(side.ty.repr().absent());
        Some(match &expr.node {
            Node::Local(slot) => known.aliases.get(slot)?.clone(),
            Node::InOps(of, set) => {
                let op = match of.constant() {
                    Some(op) if of.ty == Ty::Opcode || op == 0 => usize::try_from(op).unwrap_or(0),
                    _ => is_subject(of, known).then_some(known.op)?,
                };
                truth(self.compiled.program.op_sets.holds(*set, op))
            }
            Node::Fact(fact, arguments) if self.compiled.facts[usize::from(*fact)].rust == "opcode" => {
                is_subject(&arguments[0], known).then_some(Node::Constant(known.op as i64))?
            }
            Node::Fact(..) if self.asks_without_ids("takes_only_values", expr, known) => truth(true),
            Node::Fact(..) => {
                let mut traits =
                    ["may_take_pointer", "may_take_far_operand", "takes_function", "takes_sampled_image"].into_iter();
                traits.any(|method| self.asks_without_ids(method, expr, known)).then_some(truth(false))?
            }
            Node::Has(inner) if is_absent(inner) || is_empty_list(inner) => truth(false),
            Node::Has(inner) if is_subject(inner, known) || inner.constant().is_some() => truth(true),
            Node::Compare(_, sides) if sides.iter().any(is_absent) => truth(false),
            Node::Not(inner) => truth(inner.constant()? == 0),
            Node::If(parts) => parts[if parts[0].constant()? == 0 { 2 } else { 1 }].node.clone(),
            Node::And(all) | Node::Or(all) => {
                let is_and = matches!(expr.node, Node::And(_));
                let open: Vec<Expr> =
                    all.iter().filter(|each| each.constant() != Some(is_and.into())).cloned().collect();
                match &open[..] {
                    _ if open.iter().any(|each| each.constant().is_some()) => truth(!is_and),
                    [] => truth(is_and),
                    [only] => only.node.clone(),
                    _ if is_and => Node::And(open),
                    _ => Node::Or(open),
                }
            }
            Node::Call(def, arguments) if self.def(*def).cache.is_none() => {
                let parameter = arguments.iter().position(|argument| is_subject(argument, known))?;
                let copy = self.copy(*def, parameter as Slot, known.op);
                match &self.def(copy).body.node {
                    constant @ (Node::Constant(_) | Node::Words(_)) => constant.clone(),
                    // Written out, a list that is only looped over need not be built.
                    list @ Node::List(_) if arguments.len() == 1 && known.subject == 0 => list.clone(),
                    _ => Node::Call(copy, arguments.clone()),
                }
            }
            _ => return None,
        })
    }

    fn copy(&mut self, def: u32, subject: Slot, op: usize) -> u32 {
        if let Some(&copy) = self.copies.get(&(def, subject, op)) {
            return copy;
        }
        let mut copy = self.def(def).clone();
        self.simplify(&mut copy.body, &mut Known { subject, op, aliases: HashMap::new() });
        self.defs.push(copy);
        let number = (self.compiled.program.defs.len() + self.defs.len() - 1) as u32;
        self.copies.insert((def, subject, op), number);
        number
    }
}

/// Notes a variable that can be replaced by its value, and says whether it can.
fn alias(slot: Slot, value: &Expr, known: &mut Known) -> bool {
    let is_trivial =
        is_subject(value, known) || is_empty_list(value) || value.constant().is_some() && value.ty.repr() != Repr::List;
    if is_trivial {
        known.aliases.insert(slot, value.node.clone());
    }
    is_trivial
}
