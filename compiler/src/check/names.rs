//! What a bare name and `x.name` refer to.

use super::calls::Target;
use super::expression::constant_list;
use super::scope::{Binding, Narrowing, THIS};
use super::sets::Members;
use super::{Checked, Checker};
use crate::ir::{Expr, Node, Repr, Ty};
use crate::source::Mistake;
use crate::syntax::{Ast, Shape};

impl<'a> Checker<'a> {
    fn subject(&self) -> Option<(Expr, Option<Narrowing>)> {
        match self.scope.get(THIS)? {
            Binding::Local(slot, ty) => {
                Some((Expr::new(Node::Local(*slot), ty.clone()), self.scope.slot_narrowing(*slot)))
            }
            Binding::Argument(..) => None,
        }
    }

    fn always_has_operand(&self, known: &Narrowing, name: &str) -> bool {
        self.ops_with_operand(name).is_some_and(|ops| known.ops.without(&ops).is_empty())
    }

    /// `function` must not change its meaning because one of many opcodes has an operand of that name.
    fn is_fact_of_instructions(&self, name: &str) -> bool {
        self.overloads(name).any(|each| matches!((each.target, &each.parameters[..]), (Target::Fact(_), [Ty::Id])))
    }

    pub(super) fn name(&mut self, ast: &Ast<'a>, name: &'a str, hint: Option<&Ty>) -> Checked<Expr> {
        match (name, self.scope.get(name).cloned()) {
            (_, Some(Binding::Local(slot, ty))) => return Ok(Expr::new(Node::Local(slot), ty)),
            (_, Some(Binding::Argument(argument, scope, Some(ty)))) => {
                return self.within((*scope).clone(), |checker| checker.typed(&argument, &ty));
            }
            (_, Some(_)) => {
                return Err(self.mistake(name, format!("`{name}` is a pattern, so it can only follow `is`")));
            }
            ("true" | "false", _) => return Ok(Expr::boolean(name == "true")),
            ("none", _) => {
                return hint
                    .cloned()
                    .map(Expr::absent)
                    .ok_or_else(|| self.mistake(name, "nothing says what type this has"));
            }
            _ => {}
        }
        let subject = self.subject();
        if let Some((this, Some(known))) = &subject
            && (self.always_has_operand(known, name) || !self.is_fact_of_instructions(name))
            && let Some(operand) = self.operand(this, Some(known), name)?
        {
            return Ok(operand);
        }
        if let Some(call) = self.apply(name, Vec::new()).or_else(|| self.apply(name, vec![subject.as_ref()?.0.clone()]))
        {
            return Ok(call);
        }
        if let Some(table) = self.table_named(name) {
            return Ok(self.rows(table));
        }
        if name.starts_with(char::is_lowercase) {
            let subject = subject.map(|(this, known)| (this.ty, known));
            return Err(self.unknown_name(name, subject.as_ref().map(|(ty, known)| (ty, known.as_ref())), true));
        }
        self.constant(ast, name, hint)
    }

    fn constant(&mut self, ast: &Ast<'a>, name: &'a str, hint: Option<&Ty>) -> Checked<Expr> {
        let wanted = hint.map(|hint| hint.element().unwrap_or(hint));
        if let Some((ty, value)) = wanted.and_then(|ty| Some((ty, self.enumerant(name, ty)?))) {
            return Ok(Expr::new(Node::Constant(value), ty.clone()));
        }
        if let Some(Members::Values(ty, values)) = self.sets.get(name).map(|set| set.members.clone()) {
            self.used.insert(name);
            if hint == Some(&ty) && self.is_mask(&ty) {
                return Ok(Expr::new(Node::Constant(values.iter().fold(0, |mask, bit| mask | bit)), ty));
            }
            return Ok(constant_list(&values, &ty));
        }
        if let Some(ty @ Ty::Enum(_)) = wanted {
            return Err(self.unknown_enumerant(name, ty));
        }
        if let Some(opcodes) = self.opcodes(ast) {
            return Ok(opcodes);
        }
        match &self.enumerants.nearest(name).collect::<Vec<_>>()[..] {
            [(ty, value)] => Ok(Expr::new(Node::Constant(*value), ty.clone())),
            owners @ [_, ..] => {
                let spelt: Vec<String> =
                    owners.iter().map(|(ty, _)| format!("`{}.{name}`", self.type_name(ty))).collect();
                Err(self.mistake(name, format!("`{name}` is ambiguous")).help(format!("write {}", spelt.join(" or "))))
            }
            [] if name.starts_with("Op") => Err(self.unknown_operation(name)),
            [] => Err(self
                .mistake(name, format!("`{name}` is unknown"))
                .nearest(name, self.enumerants.names().chain(self.sets.names()))),
        }
    }

    fn opcodes(&mut self, ast: &Ast<'a>) -> Option<Expr> {
        Some(match self.value_set(ast, &Ty::Opcode)?[..] {
            [only] => Expr::new(Node::Constant(only), Ty::Opcode),
            ref several => constant_list(several, &Ty::Opcode),
        })
    }

    pub(super) fn field(&mut self, whole: &Ast<'a>, of: &Ast<'a>, name: &'a str) -> Checked<Expr> {
        if let Some(family) = of.name().filter(|family| self.scope.get(family).is_none()) {
            if let Some(ty @ Ty::Enum(_)) = self.types.get(family) {
                let value = self.enumerant(name, ty).ok_or_else(|| self.unknown_enumerant(name, ty))?;
                return Ok(Expr::new(Node::Constant(value), ty.clone()));
            }
            if self.ops.contains_key(family) {
                return self.opcodes(whole).ok_or_else(|| self.unknown_operation(whole.text));
            }
            if let Some(call) = self.apply(whole.text, Vec::new()) {
                return Ok(call);
            }
            if family == "option" {
                return Err(self
                    .mistake(whole.text, "there is no such option")
                    .nearest(whole.text, self.functions.names()));
            }
        }
        if let (Shape::Field(row, column), "vuid" | "strict") = (&of.shape, name) {
            let row = self.expression(row, None)?;
            if let Some(note) = self.cell_note(&row, column, name) {
                return Ok(note);
            }
        }
        let (value, known) = (self.expression(of, None)?, self.narrowing(of));
        let on_id = value.ty.repr() == Repr::Id;
        // An operand that the instruction is sure to have comes before a function of the same name.
        let is_operand = on_id && known.as_ref().is_some_and(|known| self.always_has_operand(known, name));
        let found = match value.ty {
            _ if is_operand => None,
            Ty::Row(_) => self.cell(&value, name)?,
            Ty::Record(record) => {
                let fields = &self.catalog.records[usize::from(record)].1;
                let position = fields.iter().position(|(own, _)| own == name);
                position.map(|at| Expr::new(Node::Part(value.clone().into(), at as u16), fields[at].1.clone()))
            }
            _ => None,
        };
        let found = match found.or_else(|| self.apply(name, vec![value.clone()]).filter(|_| !is_operand)) {
            None if on_id => self.operand(&value, known.as_ref(), name)?,
            found => found,
        };
        found.ok_or_else(|| self.unknown_name(name, Some((&value.ty, known.as_ref())), false))
    }

    fn unknown_name(&self, name: &str, of: Option<(&Ty, Option<&Narrowing>)>, bare: bool) -> Mistake {
        let (ty, known) = of.map_or((None, None), |(ty, known)| (Some(ty), known));
        let applies = |parameters: &[Ty]| match parameters {
            [] => bare,
            [only] => ty.is_some_and(|ty| Self::fits(ty, only)),
            _ => false,
        };
        let functions = self.functions.iter().filter(|(_, function)| applies(&function.parameters));
        let parts: Vec<&str> = match ty {
            Some(Ty::Id | Ty::Type) => self.operand_names(known.map(|known| &known.ops)),
            Some(Ty::Row(table)) => self.tables[&usize::from(*table)].column_names(),
            Some(Ty::Record(record)) => {
                self.catalog.records[usize::from(*record)].1.iter().map(|(name, _)| name.as_str()).collect()
            }
            _ => Vec::new(),
        };
        let mut message = match ty.filter(|_| !bare) {
            Some(ty) => format!("this {} has no `{name}`", self.type_name(ty)),
            None => format!("`{name}` is no variable, operand, fact or definition here"),
        };
        if known.is_some() && (1..30).contains(&parts.len()) {
            message += &format!("; the operands are {}", parts.join(", "));
        }
        let variables = self.scope.names().filter(|_| bare);
        self.mistake(name, message).nearest(name, functions.map(|(name, _)| name).chain(parts).chain(variables))
    }
}
