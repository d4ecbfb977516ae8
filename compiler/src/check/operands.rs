//! Operands by name: where each operation keeps them, and the facts that fetch them.

use std::borrow::Cow;

use foldhash::HashMap;

use super::scope::Narrowing;
use super::{Checked, Checker};
use crate::grammar::{Category, Grammar, Operand, Quantifier};
use crate::ir::{Arithmetic, Expr, Node, OpSet, Ty};

/// The operations that keep an operand of one name and type in one place.
#[derive(Clone)]
pub struct Accessor {
    ops: OpSet,
    place: Place,
}

#[derive(Clone, PartialEq)]
struct Place {
    ty: Ty,
    /// The fact that reads it.
    reader: &'static str,
    start: Start,
    /// For a list: the words to skip after `start`, and from one element to the next.
    steps: Option<(i64, i64)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Start {
    Fixed(i64),
    /// After something of variable width, so found by walking to the operand with this index.
    Operand(usize),
    /// The `nth` parameter of one bit of the mask with this index.
    Parameter {
        mask: usize,
        bit: u32,
        nth: usize,
    },
}

pub fn accessors(grammar: &Grammar) -> HashMap<Cow<'_, str>, Vec<Accessor>> {
    let mut found: HashMap<Cow<str>, Vec<Accessor>> = HashMap::default();
    let (mut named, mut parameters) = (Vec::new(), Vec::new());
    for (op, row) in grammar.ops.iter().enumerate() {
        let mut fixed = Some(0);
        for (index, operand) in row.operands.iter().enumerate() {
            named.extend(places(grammar, operand, fixed.map_or(Start::Operand(index), Start::Fixed)));
            let kind = &grammar.kinds[operand.kind];
            let repeated = row.operands[..index].iter().any(|earlier| earlier.kind == operand.kind);
            for bit in kind.enumerants.iter().filter(|_| kind.category == Category::Mask) {
                for (nth, parameter) in bit.parameters.iter().enumerate() {
                    for (name, place) in
                        places(grammar, parameter, Start::Parameter { mask: index, bit: bit.value, nth })
                    {
                        let name = if repeated { format!("{}_{name}", operand.names[0]).into() } else { name };
                        parameters.push((name, place));
                    }
                }
            }
            let one_word = !matches!(kind.category, Category::Text | Category::Number | Category::Pair(..))
                && kind.enumerants.iter().all(|enumerant| enumerant.parameters.is_empty());
            fixed = fixed.filter(|_| one_word).map(|at| at + 1);
        }
        parameters.retain(|(name, _)| named.iter().all(|(own, _)| own != name));
        for (name, place) in named.drain(..).chain(parameters.drain(..)) {
            let groups = found.entry(name).or_default();
            match groups.iter_mut().find(|own| own.place == place) {
                Some(own) => own.ops.insert(op),
                None => groups.push(Accessor { ops: OpSet::new(grammar.ops.len(), [op]), place }),
            }
        }
    }
    found
}

/// One for most operands, and two for a pair.
fn places<'g>(grammar: &Grammar, operand: &'g Operand, start: Start) -> impl Iterator<Item = (Cow<'g, str>, Place)> {
    let place = |name: &'g String, kind: usize, steps: Option<(i64, i64)>| {
        let names_type = name.contains("type") || name == "pointee" || name == "members";
        let (ty, one, many) = match grammar.kinds[kind].category {
            Category::Id => (if names_type { Ty::Type } else { Ty::Id }, "_id", "_ids"),
            Category::Value => (Ty::Enum(kind as u16), "_word", "_words"),
            Category::Mask => (Ty::Enum(kind as u16), "_mask", "_words"),
            Category::Text => (Ty::Text, "_text", "_text"),
            Category::Number => (Ty::Int, "_number", "_case_literals"),
            Category::Word | Category::Pair(..) => (Ty::Int, "_word", "_words"),
        };
        let place = match steps {
            Some(_) if ty != Ty::Text => Place { ty: ty.list(), reader: many, start, steps },
            _ => Place { ty, reader: one, start, steps: None },
        };
        (Cow::from(name), place)
    };
    let places = match grammar.kinds[operand.kind].category {
        Category::Pair(first, second) => {
            let mut halves =
                [(0, first), (1, second)].map(|(half, kind)| place(&operand.names[half], kind, Some((half as i64, 2))));
            if grammar.kinds[first].category == Category::Number {
                halves[1].1.reader = "_case_labels";
            }
            halves.map(Some)
        }
        _ => {
            let steps = (operand.quantifier == Quantifier::Many).then_some((0, 1));
            [Some(place(&operand.names[0], operand.kind, steps)), None]
        }
    };
    places.into_iter().flatten()
}

impl<'a> Checker<'a> {
    pub(super) fn ops_with_operand(&self, name: &str) -> Option<OpSet> {
        self.operands.get(name)?.iter().map(|accessor| accessor.ops.clone()).reduce(|a, b| a.union(&b))
    }

    pub(super) fn operand_names(&self, among: Option<&OpSet>) -> Vec<&str> {
        let applies = |accessor: &Accessor| among.is_none_or(|ops| !ops.intersection(&accessor.ops).is_empty());
        let mut names: Vec<&str> =
            self.operands.iter().filter(|(_, all)| all.iter().any(applies)).map(|(name, _)| name.as_ref()).collect();
        names.sort_unstable();
        names
    }

    /// Reads the operand `name` of `of`, if an instruction that `of` can be has one.
    pub(super) fn operand(&mut self, of: &Expr, known: Option<&Narrowing>, name: &'a str) -> Checked<Option<Expr>> {
        let mut accessors = self.operands.get(name).cloned().unwrap_or_default();
        let is_mixed = |all: &[Accessor]| all.iter().any(|each| !Self::fits(&each.place.ty, &all[0].place.ty));
        let among = match known {
            Some(known) => Some(known.ops.clone()),
            // Extended sets reuse many names with other types, so core instructions come first.
            None if is_mixed(&accessors) => [&self.families.types, &self.families.core]
                .into_iter()
                .skip(usize::from(of.ty != Ty::Type))
                .find(|ops| accessors.iter().any(|accessor| !accessor.ops.intersection(ops).is_empty()))
                .cloned(),
            None => None,
        };
        if let Some(among) = &among {
            accessors.retain(|accessor| !accessor.ops.intersection(among).is_empty());
        }
        if known.is_none() && is_mixed(&accessors) {
            // A new extension that reuses a name must not break the rules that were written before it.
            let is_released = |op: usize| self.grammar.ops[op].needs.version.is_some();
            let released: Vec<Accessor> =
                accessors.iter().filter(|accessor| accessor.ops.iter().any(is_released)).cloned().collect();
            if let Some(usual) = released.first().filter(|_| !is_mixed(&released)) {
                accessors.retain(|accessor| Self::fits(&accessor.place.ty, &usual.place.ty));
            }
        }
        let Some(first) = accessors.first().cloned() else { return Ok(None) };
        if is_mixed(&accessors) {
            let example = |accessor: &Accessor| {
                let op = accessor.ops.iter().find(|op| among.as_ref().is_none_or(|among| among.contains(*op)));
                let op = &self.grammar.spellings(&self.grammar.ops[op.unwrap_or_default()])[0];
                format!("{} in {op}", self.type_name(&accessor.place.ty))
            };
            let examples: Vec<String> = accessors.iter().map(example).collect();
            return Err((self
                .mistake(name, format!("the operand `{name}` has several types: {}", examples.join(", "))))
            .help("test first, as in `x is OpFoo && ...`, or write `(x as OpFoo)`"));
        }
        if known.is_some_and(|known| known.certain && known.ops.without(&first.ops).is_empty()) {
            return self.sharing(of.clone(), |checker, of| Ok(checker.read(of, &first.place))).map(Some);
        }
        let chosen = |checker: &mut Self, of: &Expr| {
            let otherwise = match first.place.reader {
                "_mask" => Expr::new(Node::Constant(0), first.place.ty.clone()),
                _ => Expr::absent(first.place.ty.clone()),
            };
            Ok(accessors.iter().rfold(otherwise, |otherwise, accessor| {
                let ops = among.as_ref().map_or(accessor.ops.clone(), |among| among.intersection(&accessor.ops));
                let branches = [checker.in_ops(of, &ops), checker.read(of, &accessor.place), otherwise];
                Expr::new(Node::If(branches.into()), first.place.ty.clone())
            }))
        };
        self.sharing(of.clone(), chosen).map(Some)
    }

    fn read(&self, of: &Expr, place: &Place) -> Expr {
        let walked = |numbers: [i64; 3]| {
            self.fact("_offset", [of.clone()].into_iter().chain(numbers.map(Expr::int)).collect(), Ty::Int)
        };
        let (skip, stride) = place.steps.map_or((0, None), |(skip, stride)| (skip, Some(Expr::int(stride))));
        let start = match place.start {
            Start::Fixed(at) => Expr::int(at + skip),
            Start::Operand(index) => Expr::new(
                Node::Arithmetic(Arithmetic::Add, [walked([index as i64, 0, 0]), Expr::int(skip)].into()),
                Ty::Int,
            ),
            Start::Parameter { mask, bit, nth } => walked([mask as i64, bit.into(), nth as i64]),
        };
        self.fact(place.reader, [of.clone(), start].into_iter().chain(stride).collect(), place.ty.clone())
    }
}
