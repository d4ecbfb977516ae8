//! Constant sets of operations and of enumerants.

use foldhash::{HashMap, HashMapExt};

use super::{Checked, Checker};
use crate::grammar::{ABSENT_OP, Form, Grammar, Op, UNDEFINED_OP};
use crate::ir::{Expr, Node, OpSet, Ty};
use crate::source::Mistake;
use crate::syntax::{Ast, Part, Shape};

pub struct Set<'a> {
    pub members: Members,
    /// How messages name it, if not by its members.
    pub say: &'a str,
}

#[derive(Clone)]
pub enum Members {
    Ops(OpSet),
    Values(Ty, Vec<i64>),
}

/// Every name that the grammar gives to an operation or a family of them.
pub fn named_operations(grammar: &Grammar) -> HashMap<String, Vec<usize>> {
    let mut members: HashMap<String, Vec<usize>> = HashMap::with_capacity(grammar.ops.len());
    for (index, op) in grammar.ops.iter().enumerate().filter(|(index, _)| *index != ABSENT_OP) {
        let mut names = grammar.spellings(op);
        match op.form {
            Form::SpecConstant => names.extend(["Spec".to_owned(), "OpSpecConstantOp".to_owned()]),
            Form::Extended(set) => names.extend([grammar.sets[set].name.clone(), "OpExtInst".to_owned()]),
            _ if names[0] == "OpExtInstWithForwardRefsKHR" => names = vec!["OpExtInst".to_owned()],
            _ => {}
        }
        names.into_iter().for_each(|name| members.entry(name).or_default().push(index));
    }
    members
}

fn ops_where(grammar: &Grammar, test: impl Fn(&Op) -> bool) -> OpSet {
    let ops = &grammar.ops;
    OpSet::new(ops.len(), (UNDEFINED_OP + 1..ops.len()).filter(|&index| test(&ops[index])))
}

/// The sets that checking needs most often.
pub struct Families {
    pub all: OpSet,
    pub core: OpSet,
    pub types: OpSet,
}

impl Families {
    pub fn of(grammar: &Grammar) -> Self {
        Self {
            all: ops_where(grammar, |_| true),
            core: ops_where(grammar, |op| !matches!(op.form, Form::Extended(_))),
            types: ops_where(grammar, Op::declares_type),
        }
    }
}

impl<'a> Checker<'a> {
    /// Adds the forms of these operations that OpSpecConstantOp embeds.
    pub(super) fn with_spec_constants(&self, ops: &OpSet) -> OpSet {
        let core: Vec<&Op> = ops.iter().map(|op| &self.grammar.ops[op]).filter(|op| op.form == Form::Core).collect();
        ops.union(&ops_where(self.grammar, |op| {
            op.form == Form::SpecConstant && core.iter().any(|own| own.number == op.number)
        }))
    }

    pub(super) fn named_ops(&self, name: &str) -> Option<OpSet> {
        Some(OpSet::new(self.grammar.ops.len(), self.ops.get(name)?.iter().copied()))
    }

    fn named_members(&mut self, name: &'a str) -> Option<Members> {
        let members = self.sets.get(name).filter(|_| self.scope.get(name).is_none())?.members.clone();
        self.used.insert(name);
        Some(members)
    }

    /// The operations that `ast` names, if that is all it does.
    pub(super) fn op_set(&mut self, ast: &Ast<'a>) -> Option<OpSet> {
        match &ast.shape {
            Shape::Name("instruction") if self.scope.get("instruction").is_none() => Some(self.families.all.clone()),
            Shape::Name(name) => self.named_ops(name).or_else(|| match self.named_members(name)? {
                Members::Ops(ops) => Some(ops),
                Members::Values(..) => None,
            }),
            Shape::Field(family, name) => self.named_ops(&format!("{}.{name}", family.name()?)),
            Shape::Binary("|", left, right) => Some(self.op_set(left)?.union(&self.op_set(right)?)),
            Shape::Binary("&", left, right) => Some(self.op_set(left)?.intersection(&self.op_set(right)?)),
            Shape::Not(inner) => Some(self.op_set(inner)?).map(|ops| self.families.all.without(&ops)),
            Shape::Call(function, arguments) if arguments.len() == 1 => self.op_family(function, &arguments[0]),
            _ => None,
        }
    }

    fn op_family(&mut self, function: &str, argument: &Ast<'a>) -> Option<OpSet> {
        let ops = match (function, &argument.shape) {
            ("with_spec", _) => self.op_set(argument).map(|ops| self.with_spec_constants(&ops))?,
            ("class", Shape::Text(parts)) => match parts[..] {
                [Part::Text(class)] => ops_where(self.grammar, |op| op.form == Form::Core && op.class == class),
                _ => return None,
            },
            ("named", Shape::Text(parts)) => match parts[..] {
                [Part::Text(start)] => {
                    ops_where(self.grammar, |op| op.form == Form::Core && op.names[0].starts_with(start))
                }
                _ => return None,
            },
            ("having", Shape::Name("result")) => ops_where(self.grammar, |op| op.has_result),
            ("having", Shape::Name("result_type")) => ops_where(self.grammar, |op| op.has_type),
            ("having", Shape::Name(name)) => match self.grammar.kind_named(name) {
                Some(kind) => ops_where(self.grammar, |op| op.operands.iter().any(|operand| operand.kind == kind)),
                None => self.ops_with_operand(name)?,
            },
            _ => return None,
        };
        Some(ops).filter(|ops| !ops.is_empty())
    }

    pub(super) fn required_op_set(&mut self, ast: &Ast<'a>) -> Checked<OpSet> {
        if let Some(ops) = self.op_set(ast) {
            return Ok(ops);
        }
        match &ast.shape {
            Shape::Binary("|" | "&", left, right) => {
                self.required_op_set(left).and_then(|_| self.required_op_set(right))
            }
            Shape::Not(inner) => self.required_op_set(inner),
            Shape::Call("with_spec", arguments) if arguments.len() == 1 => self.required_op_set(&arguments[0]),
            Shape::Call("class" | "having" | "named", _) => Err(self.mistake(ast.text, "no instruction matches this")),
            _ => Err(self.unknown_operation(ast.text)),
        }
    }

    pub(super) fn unknown_operation(&self, name: &str) -> Mistake {
        let known = self.ops.keys().map(String::as_str).chain(self.sets.names());
        self.mistake(name, format!("`{name}` is no opcode or set of opcodes")).nearest(name, known)
    }

    pub(super) fn enumerant(&self, name: &str, ty: &Ty) -> Option<i64> {
        self.enumerants.all(name).find(|(own, _)| own == ty).map(|(_, value)| *value)
    }

    /// The constants of type `ty` that `ast` lists, if that is all it does.
    pub(super) fn value_set(&mut self, ast: &Ast<'a>, ty: &Ty) -> Option<Vec<i64>> {
        if *ty == Ty::Opcode {
            return Some(self.op_set(ast)?.iter().map(|op| op as i64).collect());
        }
        match &ast.shape {
            Shape::Int(value) if *ty == Ty::Int => Some(vec![*value]),
            Shape::Version(value) if *ty == Ty::Version => Some(vec![*value]),
            Shape::Name(name) => {
                self.enumerant(name, ty).map(|value| vec![value]).or_else(|| match self.named_members(name)? {
                    Members::Values(own, values) if own == *ty => Some(values),
                    _ => None,
                })
            }
            Shape::Field(kind, name) if self.types.get(kind.name()?) == Some(ty) => {
                Some(vec![self.enumerant(name, ty)?])
            }
            Shape::Binary("|", left, right) => {
                let (mut left, right) = (self.value_set(left, ty)?, self.value_set(right, ty)?);
                let added: Vec<i64> = right.into_iter().filter(|value| !left.contains(value)).collect();
                left.extend(added);
                Some(left)
            }
            Shape::Binary("&", left, right) => {
                let Shape::Not(excluded) = &right.shape else { return None };
                let (left, excluded) = (self.value_set(left, ty)?, self.value_set(excluded, ty)?);
                Some(left.into_iter().filter(|value| !excluded.contains(value)).collect())
            }
            _ => None,
        }
    }

    pub(super) fn required_value_set(&mut self, ast: &Ast<'a>, ty: &Ty) -> Checked<Vec<i64>> {
        if *ty == Ty::Opcode {
            self.required_op_set(ast)?;
        }
        if let Some(values) = self.value_set(ast, ty) {
            return Ok(values);
        }
        let culprit = ast.chain("|").into_iter().find(|each| self.value_set(each, ty).is_none());
        Err(self.unknown_enumerant(culprit.unwrap_or(ast.clone()).text, ty))
    }

    pub(super) fn unknown_enumerant(&self, name: &str, ty: &Ty) -> Mistake {
        let members = self.enumerants.iter().filter(|(_, (own, _))| own == ty);
        let sets = self.sets.iter().filter(|(_, set)| matches!(&set.members, Members::Values(own, _) if own == ty));
        let known = members.map(|(name, _)| name).chain(sets.map(|(name, _)| name));
        self.mistake(name, format!("`{name}` is no {}", self.type_name(ty))).nearest(name, known)
    }

    pub(super) fn intern_ops(&mut self, ops: &OpSet) -> u32 {
        let next = (self.earlier.op_sets.count() + self.op_sets.len()) as u32;
        *self.op_sets.entry(ops.clone()).or_insert(next)
    }

    pub(super) fn in_ops(&mut self, subject: &Expr, ops: &OpSet) -> Expr {
        Expr::new(Node::InOps(subject.clone().into(), self.intern_ops(ops)), Ty::Bool)
    }
}
