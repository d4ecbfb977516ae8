//! Turns the strings of a rule file into trees.

use std::iter::Peekable;
use std::rc::Rc;

use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::{Pair, Pairs};

use super::{Ast, AstClause, Cell, Head, Part, Shape, Tree};
use crate::ir::Span;
use crate::source::{Mistake, Sources};

#[derive(pest_derive::Parser)]
#[grammar = "syntax/expression.pest"]
struct Grammar;

/// From the loosest to the tightest.
const PRECEDENCE: [&[&str]; 12] = [
    &["implies"],
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not"],
    &["??"],
    &["|"],
    &["&"],
    &[".."],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
    &["as"],
];

/// Brackets nest no deeper, which keeps every later stage within its stack.
const MAX_NESTING: usize = 40;

/// `let`, `if` and `!` nest without brackets, as deeply as a string's length lets them.
const MAX_BYTES: usize = 16 * 1024;

/// No tree is deeper, as written or as checked.
pub const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy)]
pub struct Parser<'a>(pub &'a Sources);

type Parsed<T> = Result<T, Mistake>;

fn next<'a>(pairs: &mut Pairs<'a, Rule>) -> Pair<'a, Rule> {
    pairs.next().expect("the pest grammar requires this part")
}

impl<'a> Parser<'a> {
    fn node(self, text: &'a str, shape: Shape<'a>) -> Parsed<Ast<'a>> {
        let tree = Tree::new(text.trim_end(), shape);
        if tree.depth > MAX_DEPTH {
            return Err(Mistake::new(self.0.span(text), format!("operators nest more than {MAX_DEPTH} deep here")));
        }
        Ok(Rc::new(tree))
    }

    pub fn expression(self, text: &'a str) -> Parsed<Ast<'a>> {
        self.tree(next(&mut self.parse(Rule::whole_expression, text)?))
    }

    pub fn clauses(self, text: &'a str) -> Parsed<Vec<AstClause<'a>>> {
        self.clause_list(next(&mut self.parse(Rule::whole_clauses, text)?))
    }

    pub fn message(self, text: &'a str) -> Parsed<Ast<'a>> {
        self.tree(next(&mut self.parse(Rule::whole_message, text)?))
    }

    pub fn cell(self, text: &'a str) -> Parsed<Cell<'a>> {
        let mut cell = Cell { value: None, vuid: None, strict: false };
        for pair in self.parse(Rule::whole_cell, text)? {
            match pair.as_rule() {
                Rule::expression => cell.value = Some(self.tree(pair)?),
                Rule::vuid => cell.vuid = Some(self.tree(pair)?),
                Rule::strict => cell.strict = true,
                _ => {}
            }
        }
        Ok(cell)
    }

    pub fn head(self, text: &'a str) -> Parsed<Head<'a>> {
        let mut parts = next(&mut self.parse(Rule::whole_head, text)?).into_inner();
        let mut head = Head { name: next(&mut parts).as_str(), parameters: Vec::new(), result: None };
        for part in parts {
            if part.as_rule() == Rule::parameter {
                let mut halves = part.into_inner();
                head.parameters.push((next(&mut halves).as_str(), next(&mut halves).as_str()));
            } else {
                head.result = Some(part.as_str());
            }
        }
        Ok(head)
    }

    fn parse(self, rule: Rule, text: &'a str) -> Parsed<Pairs<'a, Rule>> {
        if text.len() > MAX_BYTES {
            let start = self.0.span(text).0;
            return Err(Mistake::new(Span(start, start), format!("this string has more than {MAX_BYTES} bytes")));
        }
        let mut depth = 0usize;
        for byte in text.bytes() {
            depth = (depth + usize::from(b"([{".contains(&byte))).saturating_sub(b")]}".contains(&byte).into());
            if depth > MAX_NESTING {
                return Err(Mistake::new(
                    self.0.span(text),
                    format!("brackets nest more than {MAX_NESTING} deep here"),
                ));
            }
        }
        <Grammar as pest::Parser<Rule>>::parse(rule, text).map_err(|error| {
            let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
            let found = text[at..].split_whitespace().next().map_or("the end".to_owned(), |word| format!("`{word}`"));
            let expected = match error.variant {
                ErrorVariant::ParsingError { positives, .. } if positives.contains(&Rule::operator) => {
                    "an operator, a closing bracket or the end"
                }
                _ if rule == Rule::whole_head => "`name(parameter: Type, ...) -> Type`",
                _ if rule == Rule::whole_clauses && at < text.find(" in ").unwrap_or(text.len() + 1) => {
                    "`name in list`"
                }
                _ => "a value",
            };
            let start = self.0.span(text).0 + at as u32;
            Mistake::new(Span(start, start), format!("expected {expected}, found {found}"))
        })
    }

    fn trees(self, pair: Pair<'a, Rule>) -> Parsed<Vec<Ast<'a>>> {
        pair.into_inner().map(|each| self.tree(each)).collect()
    }

    fn number(self, text: &'a str) -> Parsed<i64> {
        let parsed = text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| i64::from_str_radix(hex, 16));
        parsed.map_err(|_| Mistake::new(self.0.span(text), "this number does not fit in 63 bits"))
    }

    /// The source from the start of `first` to the end of `last`.
    fn between(self, first: &str, last: &str) -> &'a str {
        self.0.text(Span(self.0.span(first).0, self.0.span(last).1))
    }

    fn tree(self, pair: Pair<'a, Rule>) -> Parsed<Ast<'a>> {
        let text = pair.as_str();
        let shape = match pair.as_rule() {
            Rule::expression => return Ok(self.binary(&mut pair.into_inner().peekable(), 0)?.0),
            Rule::term => return self.term(text, pair.into_inner()),
            Rule::name => Shape::Name(text),
            Rule::integer => Shape::Int(self.number(text)?),
            Rule::version => Shape::Version(self.number(&text[..1])? << 16 | self.number(&text[2..])? << 8),
            Rule::vuid => Shape::Vuid(self.number(&text[1..])?.try_into().unwrap_or(0)),
            Rule::list => Shape::List(self.trees(pair)?),
            Rule::text | Rule::whole_message => {
                let parts = pair.into_inner().filter(|part| part.as_rule() != Rule::EOI);
                Shape::Text(parts.map(|part| self.part(part)).collect::<Parsed<_>>()?)
            }
            Rule::conditional => {
                let parts = self.trees(pair)?;
                Shape::If(parts[0].clone(), parts[1].clone(), parts.get(2).cloned())
            }
            Rule::binding => {
                let parts = self.trees(pair)?;
                Shape::Let(parts[0].text, parts[1].clone(), parts[2].clone())
            }
            Rule::choice => {
                let parts = self.trees(pair)?;
                Shape::Match(
                    parts[0].clone(),
                    parts[1..].chunks(2).map(|arm| (arm[0].clone(), arm[1].clone())).collect(),
                )
            }
            Rule::aggregate => {
                let mut parts = pair.into_inner();
                let (name, clauses) = (next(&mut parts).as_str(), self.clause_list(next(&mut parts))?);
                Shape::Aggregate(name, clauses, parts.next().map(|body| self.tree(body)).transpose()?)
            }
            rule => unreachable!("{rule:?} is no expression"),
        };
        self.node(text, shape)
    }

    fn part(self, pair: Pair<'a, Rule>) -> Parsed<Part<'a>> {
        Ok(match pair.as_rule() {
            Rule::hole => {
                let mut parts = pair.into_inner();
                Part::Hole(self.tree(next(&mut parts))?, parts.next().map(|style| style.as_str()))
            }
            Rule::brace => Part::Text(&pair.as_str()[..1]),
            _ => Part::Text(pair.as_str()),
        })
    }

    /// Climbs precedence over terms and operators. Also gives the source with any brackets around its ends.
    fn binary(self, pairs: &mut Peekable<Pairs<'a, Rule>>, loosest: usize) -> Parsed<(Ast<'a>, &'a str)> {
        let term = pairs.next().expect("a term follows each operator");
        let mut text = term.as_str();
        let mut left = self.tree(term)?;
        while let Some((level, operator)) = pairs.peek().and_then(|pair| precedence(pair.as_str())) {
            if level < loosest {
                break;
            }
            pairs.next();
            let (right, right_text) = self.binary(pairs, level + 1)?;
            text = self.between(text, right_text);
            left = self.node(text, Shape::Binary(operator, left, right))?;
        }
        Ok((left, text))
    }

    /// `whole` includes the brackets around a primary, which no pair does.
    fn term(self, whole: &'a str, mut pairs: Pairs<'a, Rule>) -> Parsed<Ast<'a>> {
        let first = next(&mut pairs);
        if first.as_rule() == Rule::prefix {
            let inner = self.term(whole[1..].trim_start(), pairs)?;
            return self.node(whole, if first.as_str() == "!" { Shape::Not(inner) } else { Shape::Negate(inner) });
        }
        let mut term = self.tree(first)?;
        for suffix in pairs {
            let text = self.between(whole, suffix.as_str());
            let shape = match (suffix.as_rule(), &term.shape) {
                (Rule::field, _) => Shape::Field(term, suffix.as_str()),
                (Rule::subscript, _) => Shape::Subscript(term, self.tree(next(&mut suffix.into_inner()))?),
                (_, Shape::Name(name)) => Shape::Call(name, self.trees(suffix)?),
                (_, Shape::Field(of, name)) => Shape::Call(name, [vec![of.clone()], self.trees(suffix)?].concat()),
                _ => return Err(Mistake::new(self.0.span(term.text), "only a name can be called")),
            };
            term = self.node(text, shape)?;
        }
        Ok(term)
    }

    fn clause_list(self, pair: Pair<'a, Rule>) -> Parsed<Vec<AstClause<'a>>> {
        let clause = |pair: Pair<'a, Rule>| {
            let rule = pair.as_rule();
            let mut parts = pair.into_inner();
            let value = self.tree(parts.next_back().expect("each clause ends in an expression"))?;
            let mut names = parts.filter(|part| part.as_rule() == Rule::name).map(|name| name.as_str()).rev();
            Ok(match (rule, names.next()) {
                (Rule::for_clause, Some(item)) => AstClause::For { position: names.next(), item, list: value },
                (_, Some(name)) => AstClause::Let(name, value),
                (_, None) => AstClause::If(value),
            })
        };
        pair.into_inner().map(clause).collect()
    }
}

fn precedence(written: &str) -> Option<(usize, &'static str)> {
    let written = match written.split_once(char::is_whitespace) {
        Some(("is", _)) => "is not",
        Some(_) => "not in",
        None => written,
    };
    let level = |(level, operators): (usize, &&[&'static str])| {
        Some((level, *operators.iter().find(|each| **each == written)?))
    };
    PRECEDENCE.iter().enumerate().find_map(level)
}
