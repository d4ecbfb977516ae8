//! Prints IR expressions as Rust. `f` is the facts, `m` the caches, and `v3` the variable in slot 3.

use std::collections::BTreeSet;

use super::rust_type;
use crate::check::Compiled;
use crate::ir::{Aggregate, Clause, Comparison, Expr, Node, Repr, Ty};

/// A set of more separate runs of operations than this is tested through a table of bits.
const MAX_RUNS: usize = 3;

/// A loop whose body has fewer characters than this may be unrolled.
const MAX_UNROLLED: usize = 700;

pub struct Printer<'c> {
    pub compiled: &'c Compiled,
    /// Whether what is printed now will seldom run.
    pub is_rare: bool,
    /// The definitions that usual code calls, and those that rare code does.
    called: [BTreeSet<u32>; 2],
    /// The sets of operations that have a bit in the table.
    tabled_sets: Vec<u32>,
    labels: usize,
}

/// Sorted numbers as the patterns of a `match` arm.
pub fn runs(sorted: &[i64]) -> Vec<String> {
    let run = |run: &[i64]| if let [first, .., last] = run { format!("{first}..={last}") } else { run[0].to_string() };
    sorted.chunk_by(|a, b| a + 1 == *b).map(run).collect()
}

pub fn constant(value: i64, repr: Repr) -> String {
    match repr {
        Repr::Bool => (value != 0).to_string(),
        Repr::Int => format!("({value}i64)"),
        Repr::Id | Repr::Handle => format!("{}({value})", rust_type(repr)),
        Repr::List => "List::EMPTY".to_owned(),
    }
}

impl<'c> Printer<'c> {
    pub fn new(compiled: &'c Compiled) -> Self {
        Self { compiled, is_rare: false, called: Default::default(), tabled_sets: Vec::new(), labels: 0 }
    }

    /// A definition that printed code calls, and whether only rare code has so far.
    pub fn next_called(&self, done: &BTreeSet<u32>) -> Option<(u32, bool)> {
        [false, true]
            .into_iter()
            .find_map(|rare| Some((*self.called[usize::from(rare)].difference(done).next()?, rare)))
    }

    /// For each eight of the sets that printed code tests, a row with a byte for each operation.
    pub fn op_sets_table(&self, ops: usize) -> String {
        let sets = &self.compiled.program.op_sets;
        let byte = |op: usize, eight: &[u32]| {
            let bits = eight.iter().enumerate().map(|(bit, &set)| u8::from(sets.holds(set, op)) << bit);
            format!("\\x{:02x}", bits.sum::<u8>())
        };
        let (rows, width) = (self.tabled_sets.chunks(8), ops.next_power_of_two());
        let row = |eight| format!("*b\"{}\",\n", (0..width).map(|op| byte(op, eight)).collect::<String>());
        format!("pub static OP_SETS: [[u8; {width}]; {}] = [\n{}];", rows.len(), rows.map(row).collect::<String>())
    }

    fn joined(&mut self, all: &[Expr], separator: &str, print: fn(&mut Self, &Expr) -> String) -> String {
        all.iter().map(|each| print(self, each)).collect::<Vec<_>>().join(separator)
    }

    /// The value as a number. A list gives one that stands for its contents.
    pub fn raw(&mut self, expr: &Expr) -> String {
        let value = self.print(expr);
        match expr.ty.repr() {
            Repr::Int => value,
            Repr::Bool => format!("({value} as i64)"),
            Repr::Id | Repr::Handle => format!("({value}.0 as i64)"),
            Repr::List => format!("m.list_key({value})"),
        }
    }

    pub fn in_ops(&mut self, op: &str, set: u32) -> String {
        let members: Vec<i64> = self.compiled.program.op_sets.get(set).iter().map(|op| op as i64).collect();
        match runs(&members) {
            runs if runs.is_empty() => "false".to_owned(),
            runs if runs.len() <= MAX_RUNS => format!("matches!({op}, {})", runs.join(" | ")),
            _ => {
                let bit = self.tabled_sets.iter().position(|&own| own == set).unwrap_or_else(|| {
                    self.tabled_sets.push(set);
                    self.tabled_sets.len() - 1
                });
                format!("is_in_set({op}, {bit})")
            }
        }
    }

    /// The result can stand anywhere, even before a `.` or `as`.
    pub fn print(&mut self, expr: &Expr) -> String {
        let repr = expr.ty.repr();
        match &expr.node {
            Node::Constant(value) => constant(*value, repr),
            Node::Words(words) => format!("List::of(&{words:?})"),
            Node::Local(slot) => format!("v{slot}"),
            Node::Fact(fact, arguments) => {
                let fact = &self.compiled.facts[usize::from(*fact)];
                let argument =
                    |(value, ty): (&Expr, &Ty)| if *ty == Ty::Generic { self.raw(value) } else { self.print(value) };
                format!(
                    "f.{}({})",
                    fact.rust,
                    arguments.iter().zip(&fact.parameters).map(argument).collect::<Vec<_>>().join(", ")
                )
            }
            Node::Call(def, arguments) => {
                self.called[usize::from(self.is_rare)].insert(*def);
                format!("def_{def}(f, m, {})", self.joined(arguments, ", ", Self::print))
            }
            Node::Not(inner) => format!("(!{})", self.print(inner)),
            Node::And(all) | Node::Or(all) if all.is_empty() => matches!(expr.node, Node::And(_)).to_string(),
            Node::And(all) => format!("({})", self.joined(all, " && ", Self::print)),
            Node::Or(all) => format!("({})", self.joined(all, " || ", Self::print)),
            Node::If(parts) => {
                let [test, then, otherwise] = parts.each_ref().map(|part| self.print(part));
                format!("(if {test} {{ {then} }} else {{ {otherwise} }})")
            }
            Node::Let(slot, parts) => {
                format!("({{ let v{slot} = {}; {} }})", self.print(&parts[0]), self.print(&parts[1]))
            }
            Node::Has(inner) if inner.ty.repr() == Repr::List => format!("(!{}.is_empty())", self.print(inner)),
            Node::Has(inner) if inner.ty.repr() == Repr::Bool => "true".to_owned(),
            Node::Has(inner) => match self.compiled.arguments_of("find_decoration", inner) {
                Some(arguments) => format!("f.has_decoration({})", self.joined(arguments, ", ", Self::print)),
                None => format!("({} != {})", self.raw(inner), inner.ty.repr().absent()),
            },
            Node::Compare(comparison, sides) => self.comparison(*comparison, sides),
            Node::Arithmetic(operator, sides) => {
                format!("Arithmetic::{operator:?}.apply({})", self.joined(&sides[..], ", ", Self::print))
            }
            Node::InOps(of, set) => {
                let op = if of.ty == Ty::Opcode {
                    format!("({} as u16)", self.print(of))
                } else {
                    format!("f.op({})", self.print(of))
                };
                self.in_ops(&op, *set)
            }
            Node::Among(of, groups) => {
                let mut arms = String::new();
                for (position, group) in (1..).zip(groups).filter(|(_, group)| !group.is_empty()) {
                    let sorted: Vec<i64> = group.iter().copied().collect::<BTreeSet<_>>().into_iter().collect();
                    arms += &format!("{} => {}, ", runs(&sorted).join(" | "), constant(position, repr));
                }
                format!("(match {} {{ {arms}_ => {} }})", self.raw(of), constant(0, repr))
            }
            Node::Cell(parts) => {
                let (row, otherwise) = (self.print(&parts[0]), self.print(&parts[1]));
                let cells = (1..).zip(&parts[2..]).map(|(row, cell)| (row, self.print(cell)));
                let arms: String = cells
                    .filter(|(_, cell)| *cell != otherwise)
                    .map(|(row, cell)| format!("{row} => {cell}, "))
                    .collect();
                format!("(match {row}.0 {{ {arms}_ => {otherwise} }})")
            }
            Node::List(elements)
                if elements.iter().all(|element| matches!(element.ty.repr(), Repr::Id | Repr::Handle)) =>
            {
                format!("f.narrow_list([{}.0])", self.joined(elements, ".0, ", Self::print))
            }
            Node::List(elements) => format!("f.written_list([{}])", self.joined(elements, ", ", Self::print)),
            Node::At(parts) => {
                format!("{}.at::<{}>({})", self.print(&parts[0]), rust_type(repr), self.print(&parts[1]))
            }
            Node::Intern(parts) if repr == Repr::Int => format!("m.key(&[{}])", self.joined(parts, ", ", Self::raw)),
            Node::Intern(parts) => {
                format!("{}::from_raw(m.intern(&[{}]))", rust_type(repr), self.joined(parts, ", ", Self::raw))
            }
            Node::Part(record, field) => format!("m.part::<{}>({}, {field})", rust_type(repr), self.print(record)),
            Node::Loop(aggregate, clauses, body) => self.aggregate(*aggregate, clauses, body),
            Node::Format(_) => unreachable!("only messages can reach formatted text"),
        }
    }

    fn comparison(&mut self, comparison: Comparison, [left, right]: &[Expr; 2]) -> String {
        let absent = if left.ty == Ty::Bool { -1 } else { left.ty.repr().absent() };
        let is_plain = comparison == Comparison::Equal && right.constant().is_some_and(|value| value != absent);
        let (left, right) = (self.raw(left), self.raw(right));
        if is_plain {
            format!("({left} == {right})")
        } else {
            format!("Comparison::{comparison:?}.holds({left}, {right}, {absent})")
        }
    }

    /// Runs the statements `inner` for each way through the clauses.
    pub fn nest(&mut self, clauses: &[Clause], inner: String) -> String {
        clauses.iter().rfold(inner, |inner, clause| match clause {
            Clause::If(test) => format!("if {} {{ {inner} }}", self.print(test)),
            // A binding that only a message needs is left out.
            Clause::Let(slot, _) if !mentions(&inner, *slot) => inner,
            Clause::Let(slot, value) => format!("let v{slot} = {}; {inner}", self.print(value)),
            Clause::Range { item, start, end } => {
                format!("for v{item} in range({}, {}) {{ {inner} }}", self.print(start), self.print(end))
            }
            // A short written list is unrolled, so that its absent elements cost nothing.
            Clause::For { position: None, item, list: Expr { node: Node::List(elements), .. } }
                if inner.len() < MAX_UNROLLED =>
            {
                let present = elements
                    .iter()
                    .filter(|element| element.ty == Ty::Bool || element.constant() != Some(element.ty.repr().absent()));
                let step = |element: &Expr| {
                    format!("{{ let v{item} = {}; if v{item}.is_there() {{ {inner} }} }}", self.print(element))
                };
                present.map(step).collect()
            }
            Clause::For { position, item, list } => {
                let position = position.map_or("_".to_owned(), |slot| format!("v{slot}"));
                let element = rust_type(list.ty.element().map_or(Repr::Int, Ty::repr));
                let entries = match &list.node {
                    Node::List(elements) => format!("(0i64..).zip([{}])", self.joined(elements, ", ", Self::print)),
                    _ => format!("{}.places::<{element}>()", self.print(list)),
                };
                format!("for ({position}, v{item}) in {entries} {{ if v{item}.is_there() {{ {inner} }} }}")
            }
        })
    }

    fn aggregate(&mut self, aggregate: Aggregate, clauses: &[Clause], body: &Expr) -> String {
        self.labels += 1;
        let (label, total) = (format!("'l{}", self.labels), format!("t{}", self.labels));
        let repr = body.ty.repr();
        let (value, absent) = (self.print(body), constant(repr.absent(), repr));
        let keyed = |item: u16, finish: &str| {
            (
                format!("let mut {total} = Keyed::new(f.facts);"),
                format!("{total}.push({value}, v{item});"),
                format!("{total}.{finish}(f.facts)"),
            )
        };
        let running = |start: &str, step: &str| {
            (format!("let mut {total} = {start};"), format!("{total} = {step}({total}, {value});"), total.clone())
        };
        let (start, step, end) = match (aggregate, clauses) {
            (Aggregate::All, _) => {
                (String::new(), format!("if !{value} {{ break {label} false; }}"), "true".to_owned())
            }
            (Aggregate::Any, _) => (String::new(), format!("if {value} {{ break {label} true; }}"), "false".to_owned()),
            (Aggregate::First, _) => (String::new(), format!("break {label} {value};"), absent),
            (Aggregate::Sum, _) => running("0", "Arithmetic::Add.apply"),
            (Aggregate::Max, _) => running(&absent, "i64::max"),
            (Aggregate::Min, _) => running(&absent, "least"),
            (Aggregate::List, _) => (
                format!("let mut {total} = f.builder();"),
                format!("{total}.push({value});"),
                format!("{total}.finish()"),
            ),
            (Aggregate::Sorted(item), _) => keyed(item, "sorted"),
            (Aggregate::Index(item), _) => keyed(item, "index"),
            (Aggregate::Repeats(item), _) => keyed(item, "repeats"),
            (Aggregate::Fold, [Clause::Let(slot, start), rest @ ..]) => {
                let (start, steps) = (self.print(start), self.nest(rest, format!("v{slot} = {value};")));
                return format!("({{ let mut v{slot} = {start}; {steps} v{slot} }})");
            }
            (Aggregate::Closure, [Clause::For { item, list, .. }]) => {
                let element = rust_type(list.ty.element().map_or(Repr::Int, Ty::repr));
                return format!("f.closure({}, |v{item}: {element}| {value})", self.print(list));
            }
            _ => unreachable!("the checker shapes these clauses"),
        };
        format!("({label}: {{ {start} {} {end} }})", self.nest(clauses, step))
    }
}

/// Whether printed code uses the variable in a slot.
pub fn mentions(code: &str, slot: u16) -> bool {
    let name = format!("v{slot}");
    code.match_indices(&name).any(|(at, _)| !code[at + name.len()..].starts_with(|c: char| c.is_ascii_digit()))
}
