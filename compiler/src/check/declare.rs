//! Gives every name its meaning before any body is checked, so that order and file do not matter.

use std::rc::Rc;

use super::calls::{Function, Target};
use super::defs::Body;
use super::directory::words;
use super::pattern::Pattern;
use super::sets::{Members, Set};
use super::{Checked, Checker, Declaration, Fact};
use crate::ir::{OpSet, Repr, Ty};
use crate::source::{Layer, Mistake};
use crate::syntax::items::Item;
use crate::syntax::{Ast, Head};

const BASIC_TYPES: [(&str, Ty); 9] = [
    ("Bool", Ty::Bool),
    ("Int", Ty::Int),
    ("Version", Ty::Version),
    ("Vuid", Ty::Vuid),
    ("Opcode", Ty::Opcode),
    ("Id", Ty::Id),
    ("Type", Ty::Type),
    ("Text", Ty::Text),
    ("T", Ty::Generic),
];

/// A `Set`, or a table's keys, whose members may be other sets.
pub struct PendingSet<'a> {
    pub name: &'a str,
    pub ty: Ty,
    pub members: Vec<Ast<'a>>,
    pub say: &'a str,
}

impl<'a> Checker<'a> {
    pub(super) fn declare(&mut self, items: &'a [Item<'a>]) -> Vec<Body<'a>> {
        BASIC_TYPES.into_iter().for_each(|(name, ty)| self.types.add(name, ty));
        for (index, kind) in self.grammar.kinds.iter().enumerate().filter(|(_, kind)| !kind.enumerants.is_empty()) {
            let ty = Ty::Enum(index as u16);
            self.types.add(&kind.name, ty.clone());
            for enumerant in &kind.enumerants {
                for name in &enumerant.names {
                    self.enumerants.add(name, (ty.clone(), enumerant.value.into()));
                }
            }
        }
        items.iter().for_each(|item| self.attempt(|checker| checker.declare_type(item)));
        self.catalog.vuids.sort();
        let (mut sets, mut bodies) = (Vec::new(), Vec::new());
        items.iter().for_each(|item| self.attempt(|checker| checker.declare_set(item, &mut sets)));
        self.resolve_sets(sets);
        items.iter().for_each(|item| self.attempt(|checker| checker.declare_function(item, &mut bodies)));
        bodies
    }

    fn record_declaration(&mut self, form: &'static str, name: &str, head: &str, doc: &str) {
        let span = self.sources.span(head);
        self.declarations.push(Declaration { form, name: name.to_owned(), span, doc: doc.to_owned(), used: false });
    }

    pub(super) fn taken(&self, name: &str) -> Mistake {
        let mistake = self.mistake(name, format!("the name `{name}` is taken"));
        let layer = self.sources.layer(name);
        let is_beside = |other: &&Declaration| self.sources.layer(self.sources.text(other.span)) == layer;
        let mut others = self.declarations.iter().filter(|other| other.name == name && other.span.0 != mistake.span.0);
        match others.find(is_beside) {
            Some(earlier) => mistake.related(earlier.span, "by this"),
            None => mistake.help("the grammar or the language uses it"),
        }
    }

    /// Types and sets share their names, since a set can stand as a type.
    fn claim_type_name(&mut self, name: &str) -> Checked<()> {
        if BASIC_TYPES.iter().any(|(basic, _)| *basic == name) {
            return Err(self.taken(name));
        }
        self.claim(name, self.types.owner(name, |_| true))
    }

    /// `owner` is the layer of a declaration that this one cannot stand beside.
    fn claim(&mut self, name: &str, owner: Option<Layer>) -> Checked<()> {
        match owner {
            Some(layer) if layer == self.sources.layer(name) => return Err(self.taken(name)),
            Some(_) => {
                let warning = self.mistake(name, format!("this hides the built-in `{name}`"));
                self.hiding.push(warning.help("built-in files keep the built-in meaning; rename this to use both"));
            }
            None => {}
        }
        Ok(())
    }

    fn name_type(&mut self, form: &'static str, name: &'a str, head: &str, doc: &str, ty: Ty) -> Checked<()> {
        self.claim_type_name(name)?;
        self.types.add(name, ty);
        self.sets.reserve(name);
        self.record_declaration(form, name, head, doc);
        Ok(())
    }

    fn declare_type(&mut self, item: &'a Item<'a>) -> Checked<()> {
        match item {
            Item::Enum { name, of } => {
                let ty = Ty::Enum(self.catalog.first_enum + self.catalog.enums.len() as u16);
                self.catalog.enums.push((name.to_string(), of.iter().map(ToString::to_string).collect()));
                for (value, member) in (0..).zip(of) {
                    self.enumerants.add(member, (ty.clone(), value));
                }
                self.name_type("Enum", name, name, "", ty)
            }
            Item::Opaque { name, doc } => {
                self.catalog.opaques.push(name.to_string());
                self.name_type("Opaque", name, name, doc, Ty::Opaque(self.catalog.opaques.len() as u16 - 1))
            }
            Item::Record { name: head } => {
                let name = self.parser.head(head)?.name;
                self.catalog.records.push((name.to_owned(), Vec::new()));
                self.name_type("Record", name, head, "", Ty::Record(self.catalog.records.len() as u16 - 1))
            }
            Item::Table { name, columns, rows } => {
                let ty = self.add_table(name, columns, rows)?;
                self.name_type("Table", name, name, "", ty)
            }
            Item::Vuids { names } => names.iter().try_for_each(|name| {
                let number = name.rsplit('-').next().and_then(|digits| digits.parse().ok());
                let number = number.ok_or_else(|| self.mistake(name, "a VUID ends in its number"))?;
                self.catalog.vuids.push((number, format!("VUID-{name}")));
                Ok(())
            }),
            _ => Ok(()),
        }
    }

    fn declare_set(&mut self, item: &'a Item<'a>, pending: &mut Vec<PendingSet<'a>>) -> Checked<()> {
        let set = match item {
            Item::Set { name: written, of, say } => {
                let head = self.parser.head(written)?;
                let ty = head.result.map_or(Ok(Ty::Opcode), |name| self.named_type(name))?;
                self.claim_type_name(head.name)?;
                self.types.reserve(head.name);
                self.sets.reserve(head.name);
                self.record_declaration("Set", head.name, written, say);
                PendingSet { name: head.name, ty, members: vec![self.parser.expression(of)?], say }
            }
            Item::Table { name, .. } => self.table_keys(name)?,
            _ => return Ok(()),
        };
        if self.enumerant(set.name, &set.ty).is_some() || self.ops.contains_key(set.name) {
            return Err(self.taken(set.name));
        }
        pending.push(set);
        Ok(())
    }

    fn resolve_sets(&mut self, mut pending: Vec<PendingSet<'a>>) {
        while !pending.is_empty() {
            let before = pending.len();
            pending.retain(|set| {
                let parts: Option<Vec<_>> = set.members.iter().map(|ast| self.value_set(ast, &set.ty)).collect();
                parts.map(|parts| self.add_set(set, parts.concat())).is_none()
            });
            if pending.len() == before {
                // Blame a set that waits for no other, and let its users see the part that makes sense.
                let waits = |set: &PendingSet| {
                    let mut mentioned = set.members.iter().flat_map(|ast| words(ast.text));
                    mentioned.any(|word| pending.iter().any(|other| other.name == word))
                };
                let set = pending.remove(pending.iter().position(|set| !waits(set)).unwrap_or(0));
                for ast in &set.members {
                    self.attempt(|checker| checker.required_value_set(ast, &set.ty).map(drop));
                }
                let parts = set.members.iter().flat_map(|ast| ast.chain("|"));
                let values: Vec<_> = parts.filter_map(|ast| self.value_set(&ast, &set.ty)).collect();
                self.add_set(&set, values.concat());
            }
        }
    }

    fn add_set(&mut self, set: &PendingSet<'a>, values: Vec<i64>) {
        let members = match &set.ty {
            Ty::Opcode => Members::Ops(OpSet::new(self.grammar.ops.len(), values.into_iter().map(|op| op as usize))),
            ty => Members::Values(ty.clone(), values),
        };
        self.sets.add(set.name, Set { members, say: set.say });
    }

    fn declare_function(&mut self, item: &'a Item<'a>, bodies: &mut Vec<Body<'a>>) -> Checked<()> {
        match item {
            Item::Fact { name, .. } if self.sources.layer(name) != Layer::Facts => {
                let mistake = self.mistake(name, "a fact is computed in Rust, so only facts/ can declare one");
                return Err(mistake.help("write a `Def`"));
            }
            Item::Fact { name: written, doc, rust } => {
                let head = self.parser.head(written)?;
                let Function { parameters, result, .. } =
                    self.add_function(&head, Target::Fact(self.facts.len() as u16))?;
                let rust = if rust.is_empty() {
                    head.name.trim_start_matches('_').replace('.', "_")
                } else {
                    rust.to_string()
                };
                self.facts.push(Fact { rust, parameters, result });
                self.record_declaration("Fact", head.name, written, doc);
            }
            Item::Def { name: written, doc, hides_operand, .. } => {
                let head = self.parser.head(written)?;
                let def = self.reserve_def(head.name, written);
                let function = self.add_function(&head, Target::Def(def))?;
                let on_id = matches!(&function.parameters[..], [only] if only.repr() == Repr::Id);
                self.record_declaration("Def", head.name, written, doc);
                bodies.push(Body::Def { def, head: head.clone(), function, item });
                if on_id && !hides_operand && self.operands.contains_key(head.name) {
                    let message = format!("this would change the meaning of `x.{}`, which is an operand", head.name);
                    return Err(self
                        .mistake(head.name, message)
                        .help("choose another name, or add `hides_operand: true`"));
                }
            }
            Item::Record { name } => {
                let head = self.parser.head(name)?;
                let Some(&Ty::Record(record)) = self.types.get(head.name) else { return Ok(()) };
                let function = self.add_function(&Head { result: Some(head.name), ..head.clone() }, Target::Record)?;
                if function.parameters.iter().any(|ty| ty.repr() == Repr::List) {
                    return Err(self.mistake(name, "a record cannot hold a list or text"));
                }
                let names = head.parameters.iter().map(|(name, _)| name.to_string());
                self.catalog.records[usize::from(record)].1 = names.zip(function.parameters).collect();
            }
            Item::Pattern { name: written, is, say, plural } => {
                let head = self.parser.head(written)?;
                let mut parameters = Vec::new();
                for &(name, ty) in &head.parameters {
                    parameters.push((name, if ty == "Pattern" { None } else { Some(self.named_type(ty)?) }));
                }
                let plural = (!plural.is_empty()).then(|| self.parser.message(plural)).transpose()?;
                let pattern =
                    Pattern { test: self.parser.expression(is)?, say: self.parser.message(say)?, plural, parameters };
                let is_alike = |other: &Rc<Pattern>| other.parameters.len() == head.parameters.len();
                self.claim(head.name, self.patterns.owner(head.name, is_alike))?;
                self.patterns.add(head.name, Rc::new(pattern));
                self.record_declaration("Pattern", head.name, written, say);
            }
            Item::Table { name, .. } => bodies.extend(self.declare_columns(name)?),
            Item::Undecidable { vuids, because } => {
                for vuid in vuids {
                    let ast = self.parser.expression(vuid)?;
                    let number = self.typed(&ast, &Ty::Vuid)?.constant().unwrap_or_default();
                    self.catalog
                        .undecidable
                        .push((number as u32, because.split_whitespace().collect::<Vec<_>>().join(" ")));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_function(&mut self, head: &Head<'a>, target: Target) -> Checked<Function> {
        let result =
            head.result.ok_or_else(|| self.mistake(head.name, "the result type is missing, as in `-> Bool`"))?;
        let parameters: Vec<Ty> = head.parameters.iter().map(|(_, ty)| self.named_type(ty)).collect::<Checked<_>>()?;
        let function = Function { parameters, result: self.named_type(result)?, target };
        self.claim(head.name, self.functions.owner(head.name, |other| function.clashes_with(other)))?;
        self.functions.add(head.name, function.clone());
        Ok(function)
    }

    /// The operations that a type's name stands for, when it is an opcode or a set.
    pub(super) fn ops_of_type(&self, name: &str) -> Option<OpSet> {
        match self.sets.get(name).filter(|_| self.types.get(name).is_none()) {
            Some(Set { members: Members::Ops(ops), .. }) => Some(ops.clone()),
            _ => self.named_ops(name),
        }
    }

    pub(super) fn named_type(&mut self, name: &'a str) -> Checked<Ty> {
        if let Some((outer, element)) = name.strip_suffix(']').and_then(|name| name.split_once('[')) {
            let element = Box::new(self.named_type(element)?);
            return match outer {
                _ if element.repr() == Repr::List => Err(self.mistake(name, "a list cannot hold lists or text")),
                "" => Ok(Ty::List(element)),
                "Index" => Ok(Ty::Index(element)),
                _ => Err(self.mistake(outer, "expected `[T]` or `Index[T]`")),
            };
        }
        self.used.insert(name);
        let of_ops = |ops: OpSet| if ops.without(&self.families.types).is_empty() { Ty::Type } else { Ty::Id };
        let ty = self.types.get(name).cloned().or_else(|| self.ops_of_type(name).map(of_ops));
        ty.ok_or_else(|| self.mistake(name, format!("`{name}` is no type")).nearest(name, self.types.names()))
    }

    pub(super) fn type_name(&self, ty: &Ty) -> String {
        match ty {
            Ty::List(element) => format!("[{}]", self.type_name(element)),
            Ty::Index(element) => format!("Index[{}]", self.type_name(element)),
            _ => self.types.iter().find(|(_, own)| *own == ty).map_or("?", |(name, _)| name).to_owned(),
        }
    }
}
