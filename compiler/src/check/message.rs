//! Text with values in it, and patterns put into words.

use super::scope::Binding;
use super::{Checked, Checker};
use crate::ir::{Expr, Node, Style, Ty};
use crate::syntax::{Ast, Part, Shape};

pub type Phrase = Vec<(Expr, Style)>;

const STYLES: [(&str, Style); 6] = [
    ("hex", Style::Hex),
    ("or", Style::Or),
    ("and", Style::And),
    ("path", Style::Path),
    ("name", Style::Name),
    ("quoted", Style::Plain),
];

pub fn prose(text: &str) -> (Expr, Style) {
    (Expr::text(text), Style::Prose)
}

pub fn format(phrase: Phrase) -> Expr {
    Expr::new(Node::Format(phrase), Ty::Text)
}

/// A line break in a rule file, with the indent around it, is one space.
fn unwrapped(text: &str) -> String {
    let mut lines = text.split('\n');
    let first = lines.next().unwrap_or_default().to_owned();
    lines.fold(first, |joined, line| format!("{} {}", joined.trim_end(), line.trim_start()))
}

impl<'a> Checker<'a> {
    pub(super) fn message(&mut self, text: &'a str) -> Checked<Expr> {
        self.typed(&self.parser.message(text)?, &Ty::Text)
    }

    pub(super) fn text(&mut self, parts: &[Part<'a>]) -> Checked<Expr> {
        match parts {
            [] => Ok(Expr::text("")),
            [Part::Text(text)] => Ok(Expr::text(&unwrapped(text))),
            _ => self.phrase(parts).map(format),
        }
    }

    fn phrase(&mut self, parts: &[Part<'a>]) -> Checked<Phrase> {
        let mut phrase = Vec::new();
        for (at, part) in parts.iter().enumerate() {
            let start = phrase.len();
            match part {
                Part::Text(text) => phrase.push(prose(&unwrapped(text))),
                Part::Hole(ast, Some("pattern")) => phrase.extend(self.describe(ast)?),
                Part::Hole(ast, Some("plural")) => phrase.extend(self.describe_many(ast)?),
                Part::Hole(ast, _) if self.is_pattern_only(ast) => phrase.extend(self.describe(ast)?),
                Part::Hole(ast, style) => {
                    let value = self.expression(ast, None)?;
                    let style = match style {
                        Some(style) => {
                            STYLES.iter().find(|(name, _)| name == style).map(|(_, style)| *style).ok_or_else(|| {
                                self.mistake(style, "there is no such style")
                                    .nearest(style, STYLES.map(|(name, _)| name))
                            })?
                        }
                        None if value.ty == Ty::Text => Style::Prose,
                        None => Style::Plain,
                    };
                    phrase.push((value, style));
                }
            }
            // "a {bits}-bit integer" is "an 8-bit integer".
            if let Some(Part::Text("a ")) = parts[..at].last()
                && phrase.get(start).is_some_and(|(first, _)| first.ty == Ty::Int && first.constant() == Some(8))
            {
                phrase[start - 1] = prose("an ");
            }
        }
        Ok(phrase)
    }

    fn is_pattern_only(&mut self, ast: &Ast<'a>) -> bool {
        let argument = ast.name().and_then(|name| self.scope.get(name));
        matches!(argument, Some(Binding::Argument(_, _, None))) || self.pattern_cell(ast).is_some()
    }

    /// Says in words what several things match, as in "a vector of 32-bit floats".
    fn describe_many(&mut self, ast: &Ast<'a>) -> Checked<Phrase> {
        if let Some((pattern, scope)) = self.pattern_use(ast)
            && let Some(Shape::Text(parts)) = pattern.plural.as_ref().map(|plural| &plural.shape)
        {
            return self.expanding(ast.text, scope, |checker| checker.phrase(parts));
        }
        match (&ast.shape, ast.name().and_then(|name| self.scope.get(name)).cloned()) {
            (_, Some(Binding::Argument(argument, scope, None))) => {
                self.within((*scope).clone(), |checker| checker.describe_many(&argument))
            }
            (Shape::Binary("|", ..), _) => {
                let phrases =
                    ast.chain("|").iter().map(|part| self.describe_many(part)).collect::<Checked<Vec<_>>>()?;
                Ok(phrases.join(&prose(" or ")))
            }
            _ => match &self.describe(ast)?[..] {
                [value] if value.1 != Style::Prose => Ok(vec![value.clone()]),
                words => Ok([&[prose("(each ")], words, &[prose(")")]].concat()),
            },
        }
    }

    /// Says in words what matches a pattern.
    pub(super) fn describe(&mut self, ast: &Ast<'a>) -> Checked<Phrase> {
        if let Some((pattern, scope)) = self.pattern_use(ast) {
            let Shape::Text(parts) = &pattern.say.shape else { return Ok(Vec::new()) };
            return self.expanding(ast.text, scope, |checker| checker.phrase(parts));
        }
        if let Some((row, column)) = self.pattern_cell(ast) {
            let described = self.call_on_row(column.described, &row, Ty::Text);
            return Ok(vec![(Expr { span: self.sources.span(ast.text), ..described }, Style::Prose)]);
        }
        let mut joined = |parts: &[Ast<'a>], word: &str| {
            let phrases: Vec<Phrase> = parts.iter().map(|part| self.describe(part)).collect::<Checked<_>>()?;
            Ok(phrases.join(&prose(word)))
        };
        match &ast.shape {
            Shape::Binary("|", ..) => match &ast.chain("|")[..] {
                all @ [first @ .., _] if all.iter().all(|each| matches!(each.shape, Shape::Int(_))) => {
                    Ok([joined(first, ", ")?, joined(&all[first.len()..], "")?].join(&prose(" or ")))
                }
                all => joined(all, " or "),
            },
            Shape::List(elements) => joined(elements, " or "),
            Shape::Binary("&", ..) => joined(&ast.chain("&"), ", "),
            Shape::Binary("..", start, end) => joined(&[start.clone(), end.clone()], " up to but excluding "),
            Shape::Not(inner) => Ok([vec![prose("not ")], self.describe(inner)?].concat()),
            Shape::Name("_") => Ok(vec![prose("anything")]),
            Shape::Name(name) => match self.scope.get(name).cloned() {
                Some(Binding::Argument(argument, scope, None)) => {
                    self.within((*scope).clone(), |checker| checker.describe(&argument))
                }
                None if self.is_predicate(name, &Ty::Id) => Ok(vec![prose(&name.replace('_', " "))]),
                None if let Some(set) = self.sets.get(name).filter(|set| !set.say.is_empty()) => {
                    Ok(vec![prose(set.say)])
                }
                None if self.needs_hint(ast) && self.sets.get(name).is_none() => Ok(vec![prose(name)]),
                _ => Ok(vec![(self.expression(ast, None)?, Style::Or)]),
            },
            Shape::Call(..) if self.op_set(ast).is_some() => Ok(vec![prose(ast.text)]),
            _ => Ok(vec![(self.expression(ast, None)?, Style::Or)]),
        }
    }
}
