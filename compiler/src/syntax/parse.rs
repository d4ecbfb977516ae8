//! Turns the strings of a rule file into trees.

use std::iter::Peekable;
use std::rc::Rc;

use pest::error::{ErrorVariant, InputLocation};

use super::tokens::{MAX_BYTES, Matched, Parts, Rule};
use super::{Ast, AstClause, Cell, Head, Part, Shape, Tree};
use crate::ir::Span;
use crate::source::{Mistake, Sources};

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

/// No tree is deeper, as written or as checked.
pub const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy)]
pub struct Parser<'a>(pub &'a Sources);

type Parsed<T> = Result<T, Mistake>;

impl<'a> Parser<'a> {
    fn node(self, text: &'a str, shape: Shape<'a>) -> Parsed<Ast<'a>> {
        let tree = Tree::new(text.trim_end(), shape);
        if tree.depth > MAX_DEPTH {
            return Err(Mistake::new(self.0.span(text), format!("operators nest more than {MAX_DEPTH} deep here")));
        }
        Ok(Rc::new(tree))
    }

    pub fn expression(self, text: &'a str) -> Parsed<Ast<'a>> {
        self.parse(Rule::whole_expression, text, |mut whole| self.tree(whole.required()))
    }

    pub fn clauses(self, text: &'a str) -> Parsed<Vec<AstClause<'a>>> {
        self.parse(Rule::whole_clauses, text, |mut whole| self.clause_list(whole.required()))
    }

    pub fn message(self, text: &'a str) -> Parsed<Ast<'a>> {
        self.parse(Rule::whole_message, text, |mut whole| self.tree(whole.required()))
    }

    pub fn cell(self, text: &'a str) -> Parsed<Cell<'a>> {
        self.parse(Rule::whole_cell, text, |parts| {
            let mut cell = Cell { value: None, vuid: None, strict: false };
            for part in parts {
                match part.rule {
                    Rule::expression => cell.value = Some(self.tree(part)?),
                    Rule::vuid => cell.vuid = Some(self.tree(part)?),
                    _ => cell.strict = true,
                }
            }
            Ok(cell)
        })
    }

    pub fn head(self, text: &'a str) -> Parsed<Head<'a>> {
        self.parse(Rule::whole_head, text, |mut whole| {
            let mut parts = whole.required().parts;
            let mut head = Head { name: parts.required().text, parameters: Vec::new(), result: None };
            for mut part in parts {
                if part.rule == Rule::parameter {
                    head.parameters.push((part.parts.required().text, part.parts.required().text));
                } else {
                    head.result = Some(part.text);
                }
            }
            Ok(head)
        })
    }

    fn parse<T>(self, rule: Rule, text: &'a str, read: impl FnOnce(Parts<'a, '_>) -> Parsed<T>) -> Parsed<T> {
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
        self.0.parses.parse(rule, text, read).map_err(|error| {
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
        })?
    }

    fn trees(self, matched: Matched<'a, '_>) -> Parsed<Vec<Ast<'a>>> {
        matched.parts.map(|each| self.tree(each)).collect()
    }

    fn number(self, text: &'a str) -> Parsed<i64> {
        let parsed = text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| i64::from_str_radix(hex, 16));
        parsed.map_err(|_| Mistake::new(self.0.span(text), "this number does not fit in 63 bits"))
    }

    /// The source from the start of `first` to the end of `last`.
    fn between(self, first: &str, last: &str) -> &'a str {
        self.0.text(Span(self.0.span(first).0, self.0.span(last).1))
    }

    fn tree(self, matched: Matched<'a, '_>) -> Parsed<Ast<'a>> {
        let text = matched.text;
        let shape = match matched.rule {
            Rule::expression => return Ok(self.binary(&mut matched.parts.peekable(), 0)?.0),
            Rule::term => return self.term(text, matched.parts),
            Rule::name => Shape::Name(text),
            Rule::integer => Shape::Int(self.number(text)?),
            Rule::version => Shape::Version(self.number(&text[..1])? << 16 | self.number(&text[2..])? << 8),
            Rule::vuid => Shape::Vuid(self.number(&text[1..])?.try_into().unwrap_or(0)),
            Rule::list => Shape::List(self.trees(matched)?),
            Rule::text | Rule::whole_message => {
                Shape::Text(matched.parts.map(|part| self.part(part)).collect::<Parsed<_>>()?)
            }
            Rule::conditional => {
                let parts = self.trees(matched)?;
                Shape::If(parts[0].clone(), parts[1].clone(), parts.get(2).cloned())
            }
            Rule::binding => {
                let parts = self.trees(matched)?;
                Shape::Let(parts[0].text, parts[1].clone(), parts[2].clone())
            }
            Rule::choice => {
                let parts = self.trees(matched)?;
                Shape::Match(
                    parts[0].clone(),
                    parts[1..].chunks(2).map(|arm| (arm[0].clone(), arm[1].clone())).collect(),
                )
            }
            Rule::aggregate => {
                let mut parts = matched.parts;
                let (name, clauses) = (parts.required().text, self.clause_list(parts.required())?);
                Shape::Aggregate(name, clauses, parts.next().map(|body| self.tree(body)).transpose()?)
            }
            rule => unreachable!("{rule:?} is no expression"),
        };
        self.node(text, shape)
    }

    fn part(self, matched: Matched<'a, '_>) -> Parsed<Part<'a>> {
        Ok(match matched.rule {
            Rule::hole => {
                let mut parts = matched.parts;
                Part::Hole(self.tree(parts.required())?, parts.next().map(|style| style.text))
            }
            Rule::brace => Part::Text(&matched.text[..1]),
            _ => Part::Text(matched.text),
        })
    }

    /// Climbs precedence over terms and operators. Also gives the source with any brackets around its ends.
    fn binary(self, parts: &mut Peekable<Parts<'a, '_>>, loosest: usize) -> Parsed<(Ast<'a>, &'a str)> {
        let term = parts.next().expect("a term follows each operator");
        let mut text = term.text;
        let mut left = self.tree(term)?;
        while let Some((level, operator)) = parts.peek().and_then(|matched| precedence(matched.text)) {
            if level < loosest {
                break;
            }
            parts.next();
            let (right, right_text) = self.binary(parts, level + 1)?;
            text = self.between(text, right_text);
            left = self.node(text, Shape::Binary(operator, left, right))?;
        }
        Ok((left, text))
    }

    /// `whole` includes the brackets around a primary, which no match does.
    fn term(self, whole: &'a str, mut parts: Parts<'a, '_>) -> Parsed<Ast<'a>> {
        let first = parts.required();
        if first.rule == Rule::prefix {
            let inner = self.term(whole[1..].trim_start(), parts)?;
            return self.node(whole, if first.text == "!" { Shape::Not(inner) } else { Shape::Negate(inner) });
        }
        let mut term = self.tree(first)?;
        for mut suffix in parts {
            let text = self.between(whole, suffix.text);
            let shape = match (suffix.rule, &term.shape) {
                (Rule::field, _) => Shape::Field(term, suffix.text),
                (Rule::subscript, _) => Shape::Subscript(term, self.tree(suffix.parts.required())?),
                (_, Shape::Name(name)) => Shape::Call(name, self.trees(suffix)?),
                (_, Shape::Field(of, name)) => Shape::Call(name, [vec![of.clone()], self.trees(suffix)?].concat()),
                _ => return Err(Mistake::new(self.0.span(term.text), "only a name can be called")),
            };
            term = self.node(text, shape)?;
        }
        Ok(term)
    }

    fn clause_list(self, matched: Matched<'a, '_>) -> Parsed<Vec<AstClause<'a>>> {
        let clause = |matched: Matched<'a, '_>| {
            let rule = matched.rule;
            let value = self.tree(matched.parts.last().expect("each clause ends in an expression"))?;
            let mut names = matched.parts.filter(|part| part.rule == Rule::name).map(|name| name.text);
            Ok(match (rule, names.next(), names.next()) {
                (_, position, Some(item)) => AstClause::For { position, item, list: value },
                (Rule::for_clause, Some(item), None) => AstClause::For { position: None, item, list: value },
                (_, Some(name), None) => AstClause::Let(name, value),
                (_, None, None) => AstClause::If(value),
            })
        };
        matched.parts.map(clause).collect()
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
