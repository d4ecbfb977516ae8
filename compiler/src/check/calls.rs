//! Calls of facts, definitions and record constructors.

use super::expression::{any_of, has};
use super::{Checked, Checker};
use crate::ir::{Expr, Node, Ty};
use crate::syntax::Ast;

#[derive(Clone)]
pub struct Function {
    pub parameters: Vec<Ty>,
    pub result: Ty,
    pub target: Target,
}

#[derive(Clone, Copy)]
pub enum Target {
    Fact(u16),
    Def(u32),
    Record,
}

impl Function {
    /// Whether one call could mean either, if they had the same name.
    pub fn clashes_with(&self, other: &Self) -> bool {
        match (&other.parameters[..], &self.parameters[..]) {
            // A bare name means either.
            ([], []) | ([], [Ty::Id | Ty::Type]) | ([Ty::Id | Ty::Type], []) => true,
            (theirs, ours) => theirs.len() == ours.len() && Checker::fits(&theirs[0], &ours[0]),
        }
    }

    fn call(&self, arguments: Vec<Expr>) -> Expr {
        // `T` is the element type of the first argument.
        let generic = || arguments[0].ty.element().cloned().unwrap_or(Ty::Int);
        let ty = match &self.result {
            Ty::Generic => generic(),
            Ty::List(element) if **element == Ty::Generic => generic().list(),
            ty => ty.clone(),
        };
        let node = match self.target {
            Target::Fact(fact) => Node::Fact(fact, arguments),
            Target::Def(def) => Node::Call(def, arguments),
            Target::Record => Node::Intern(arguments),
        };
        Expr::new(node, ty)
    }
}

impl<'a> Checker<'a> {
    /// The functions of this name that no nearer one hides.
    pub(super) fn overloads(&self, name: &str) -> impl Iterator<Item = &Function> {
        let all = self.functions.all(name);
        let is_hidden = move |at: usize, function| all.clone().take(at).any(|nearer| nearer.clashes_with(function));
        self.functions.all(name).enumerate().filter_map(move |(at, each)| (!is_hidden(at, each)).then_some(each))
    }

    /// Calls one of the facts that the language itself is lowered to.
    pub(super) fn fact(&self, name: &str, arguments: Vec<Expr>, ty: Ty) -> Expr {
        let function = self.functions.get(name).unwrap_or_else(|| panic!("the fact {name} is not declared"));
        Expr { ty, ..function.call(arguments) }
    }

    /// Calls the function `name` that takes these arguments, if there is one.
    pub(super) fn apply(&mut self, name: &'a str, arguments: Vec<Expr>) -> Option<Expr> {
        let takes = |function: &&Function| {
            function.parameters.len() == arguments.len()
                && arguments.iter().zip(&function.parameters).all(|(argument, ty)| Self::fits(&argument.ty, ty))
        };
        let call = self.overloads(name).find(takes)?.call(arguments);
        self.used.insert(name);
        Some(call)
    }

    pub(super) fn call(&mut self, name: &'a str, arguments: &[Ast<'a>]) -> Checked<Expr> {
        match (name, arguments) {
            ("has", [only]) => return self.presence(only),
            ("key", _) => {
                let parts = arguments.iter().map(|part| self.expression(part, None)).collect::<Checked<_>>()?;
                return Ok(Expr::new(Node::Intern(parts), Ty::Int));
            }
            _ => {}
        }
        let function = self.overload(name, arguments)?;
        self.used.insert(name);
        let mut checked: Vec<Expr> = Vec::new();
        for (position, (argument, ty)) in arguments.iter().zip(&function.parameters).enumerate() {
            // `cap(A | B)` asks about either.
            let is_question = function.result == Ty::Bool && position + 1 == arguments.len();
            if is_question && matches!(ty, Ty::Enum(_)) && !self.is_mask(ty) && self.needs_hint(argument) {
                let values = self.required_value_set(argument, ty)?;
                let ask = |value: i64| {
                    function.call([checked.clone(), vec![Expr::new(Node::Constant(value), ty.clone())]].concat())
                };
                return Ok(any_of(values.into_iter().map(ask).collect()));
            }
            checked.push(self.typed(argument, ty)?);
        }
        if let ("every", [Expr { node: Node::Words(_), .. }]) = (name, &checked[..]) {
            return Ok(self.once_per_module(arguments[0].text, function.call(checked)));
        }
        Ok(function.call(checked))
    }

    /// Makes a definition of an expression with no variables, which gives it a cache.
    fn once_per_module(&mut self, text: &'a str, expr: Expr) -> Expr {
        let (key, ty) = ((self.sources.layer(text), text, expr.ty.clone()), expr.ty.clone());
        if !self.shared.contains_key(&key) {
            let def = self.reserve_def(text, text);
            self.fill_def(def, Vec::new(), (expr, 0));
            self.shared.insert(key.clone(), Expr::new(Node::Call(def, Vec::new()), ty).into());
        }
        self.shared[&key].expr.clone()
    }

    fn presence(&mut self, ast: &Ast<'a>) -> Checked<Expr> {
        if let Some((row, column)) = self.pattern_cell(ast) {
            return Ok(self.call_on_row(column.present, &row, Ty::Bool));
        }
        let value = self.expression(ast, None)?;
        if value.ty == Ty::Bool {
            return Err(self.mistake(ast.text, "a Bool is never absent"));
        }
        Ok(has(&value))
    }

    /// Chooses by the number of arguments, then by the type of the first.
    fn overload(&mut self, name: &'a str, arguments: &[Ast<'a>]) -> Checked<Function> {
        let Some(first) = self.functions.get(name) else {
            let mistake = self.mistake(name, format!("`{name}` is no fact or definition"));
            let is_pattern = self.pattern_named(name, arguments.len()).is_some();
            return Err(if is_pattern {
                mistake.help("a pattern can only follow `is`")
            } else {
                mistake.nearest(name, self.functions.names())
            });
        };
        let mut candidates: Vec<Function> =
            self.overloads(name).filter(|each| each.parameters.len() == arguments.len()).cloned().collect();
        if candidates.is_empty() {
            let message = format!("`{name}` takes {} argument(s), not {}", first.parameters.len(), arguments.len());
            return Err(self.mistake(name, message));
        }
        let mut chosen = 0;
        if candidates.len() > 1 {
            chosen =
                candidates.iter().position(|each| self.typed(&arguments[0], &each.parameters[0]).is_ok()).unwrap_or(0);
        }
        Ok(candidates.swap_remove(chosen))
    }
}
