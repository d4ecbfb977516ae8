//! Tables. Each column becomes a few definitions that take a row.

use foldhash::HashMap;

use super::declare::PendingSet;
use super::defs::Body;
use super::expression::constant_list;
use super::message::format;
use super::{Checked, Checker};
use crate::ir::{self, Expr, Node, Repr, Ty};
use crate::syntax::{Ast, Cell, Head, Shape};

pub struct Table<'a> {
    heads: Vec<Head<'a>>,
    rows: &'a [Vec<&'a str>],
    key_type: Ty,
    /// The definition that finds the row for a key.
    lookup: u32,
    columns: Vec<Column<'a>>,
}

/// The definitions behind one column.
#[derive(Clone)]
pub struct Column<'a> {
    name: &'a str,
    /// None for a column of patterns, whose `value` also takes the instruction to test.
    ty: Option<Ty>,
    pub value: u32,
    pub present: u32,
    pub described: u32,
    vuid: u32,
    strict: u32,
}

impl<'a> Table<'a> {
    pub fn column_names(&self) -> Vec<&'a str> {
        self.columns.iter().map(|column| column.name).collect()
    }
}

impl<'a> Checker<'a> {
    pub(super) fn add_table(&mut self, name: &'a str, columns: &[&'a str], rows: &'a [Vec<&'a str>]) -> Checked<Ty> {
        let heads: Vec<Head> = columns.iter().map(|column| self.parser.head(column)).collect::<Checked<_>>()?;
        if let Some(untyped) =
            heads.iter().find(|head| head.result.is_none()).map(|head| head.name).or(heads.is_empty().then_some(name))
        {
            return Err(self.mistake(untyped, "each column is written `name: Type`, and the first is the key"));
        }
        if let Some(row) = rows.iter().find(|row| row.is_empty() || row.len() > heads.len()) {
            let message = format!("this row has {} cells, but the table has {} columns", row.len(), heads.len());
            return Err(self.mistake(row.first().unwrap_or(&name), message));
        }
        let keys = rows.iter().map(|row| (row[0].to_owned(), self.sources.span(row[0]))).collect();
        self.catalog.tables.push(ir::Table { name: name.to_owned(), rows: keys });
        let (number, lookup) = (self.catalog.tables.len() - 1, self.reserve_def(name, name));
        self.tables.insert(number, Table { heads, rows, key_type: Ty::Int, lookup, columns: Vec::new() });
        Ok(Ty::Row(number as u16))
    }

    fn table_mut(&mut self, table: usize) -> &mut Table<'a> {
        self.tables.get_mut(&table).expect("it has been declared")
    }

    pub(super) fn table_named(&mut self, name: &'a str) -> Option<usize> {
        let &Ty::Row(table) = self.types.get(name).filter(|_| self.scope.get(name).is_none())? else { return None };
        self.used.insert(name);
        Some(table.into())
    }

    fn declared_table(&self, name: &'a str) -> Checked<usize> {
        match self.types.get(name) {
            Some(&Ty::Row(table)) => Ok(table.into()),
            _ => Err(self.mistake(name, "this table could not be declared")),
        }
    }

    /// A table's name is also the set of its keys.
    pub(super) fn table_keys(&mut self, name: &'a str) -> Checked<PendingSet<'a>> {
        let table = self.declared_table(name)?;
        let written = self.tables[&table].heads[0].result.unwrap_or_default();
        let ty = self.named_type(written)?;
        if ty.repr() != Repr::Int {
            return Err(self.mistake(written, "a key is an Opcode, an enumerant or a number"));
        }
        self.table_mut(table).key_type = ty.clone();
        let members =
            self.tables[&table].rows.iter().map(|row| self.parser.expression(row[0])).collect::<Checked<_>>()?;
        Ok(PendingSet { name, ty, members, say: "" })
    }

    pub(super) fn declare_columns(&mut self, name: &'a str) -> Checked<Vec<Body<'a>>> {
        let table = self.declared_table(name)?;
        let mut bodies = vec![Body::Keys { table }];
        for head in self.tables[&table].heads.clone().into_iter().skip(1) {
            let ty = head.result.filter(|ty| *ty != "Pattern").map(|ty| self.named_type(ty)).transpose()?;
            let [value, present, described, vuid, strict] =
                [(); 5].map(|()| self.reserve_def(&format!("{name}.{}", head.name), head.name));
            bodies.push(Body::Column { table, column: self.tables[&table].columns.len() });
            self.table_mut(table).columns.push(Column { name: head.name, ty, value, present, described, vuid, strict });
        }
        Ok(bodies)
    }

    pub(super) fn define_keys(&mut self, table: usize) -> Checked<()> {
        let Table { rows, key_type, lookup, .. } = &self.tables[&table];
        let (rows, ty, lookup) = (*rows, key_type.clone(), *lookup);
        let mut owners: HashMap<i64, &str> = HashMap::default();
        let mut groups = Vec::new();
        for row in rows {
            let keys = self.value_set(&self.parser.expression(row[0])?, &ty).unwrap_or_default();
            if let Some(earlier) = keys.iter().find_map(|&key| owners.insert(key, row[0])) {
                let mistake = self.mistake(row[0], "this row is unreachable for one of its keys");
                return Err(mistake.related(self.sources.span(earlier), "this row has it too"));
            }
            groups.push(keys);
        }
        let key = Expr::new(Node::Local(0), ty.clone());
        self.fill_def(lookup, vec![ty], (Expr::new(Node::Among(key.into(), groups), Ty::Row(table as u16)), 1));
        Ok(())
    }

    pub(super) fn define_column(&mut self, table: usize, position: usize) -> Checked<()> {
        let (rows, column) = (self.tables[&table].rows, self.tables[&table].columns[position].clone());
        // Empty cells at the end of a row may be left out.
        let cell = |row: &Vec<&'a str>| self.parser.cell(row.get(position + 1).copied().unwrap_or_default());
        let cells: Vec<Cell> = rows.iter().map(cell).collect::<Checked<_>>()?;
        let row_type = Ty::Row(table as u16);
        let mut define =
            |def: u32, ty: &Ty, tests: bool, value: &dyn Fn(&mut Self, &Cell<'a>) -> Option<Checked<Expr>>| {
                let parameters = if tests { vec![row_type.clone(), Ty::Type] } else { vec![row_type.clone()] };
                let body = self.in_frame(|checker| {
                    checker.slots = parameters.len() as u16;
                    let mut values = vec![Expr::new(Node::Local(0), row_type.clone()), Expr::absent(ty.clone())];
                    for cell in &cells {
                        let checked = value(checker, cell).transpose().unwrap_or_else(|mistake| {
                            checker.mistakes.push(mistake);
                            None
                        });
                        values.push(checked.unwrap_or(Expr::absent(ty.clone())));
                    }
                    Ok(Expr::new(Node::Cell(values), ty.clone()))
                })?;
                self.fill_def(def, parameters, body);
                Ok(())
            };
        define(column.vuid, &Ty::Vuid, false, &|checker, cell| Some(checker.typed(cell.vuid.as_ref()?, &Ty::Vuid)))?;
        define(column.strict, &Ty::Bool, false, &|_, cell| Some(Ok(Expr::boolean(cell.strict))))?;
        if let Some(ty) = &column.ty {
            return define(column.value, ty, false, &|checker, cell| Some(checker.typed(cell.value.as_ref()?, ty)));
        }
        let tested = Expr::new(Node::Local(1), Ty::Type);
        define(column.present, &Ty::Bool, false, &|_, cell| Some(Ok(Expr::boolean(cell.value.is_some()))))?;
        define(column.described, &Ty::Text, false, &|checker, cell| {
            Some(checker.describe(cell.value.as_ref()?).map(format))
        })?;
        define(column.value, &Ty::Bool, true, &|checker, cell| {
            Some(checker.pattern(cell.value.as_ref()?, &tested).map(|test| test.expr))
        })
    }

    pub(super) fn rows(&self, table: usize) -> Expr {
        constant_list(&(1..=self.tables[&table].rows.len() as i64).collect::<Vec<_>>(), &Ty::Row(table as u16))
    }

    pub(super) fn row_for(&mut self, table: usize, key: &Ast<'a>) -> Checked<Expr> {
        let key = self.typed(key, &self.tables[&table].key_type.clone())?;
        Ok(Expr::new(Node::Call(self.tables[&table].lookup, vec![key]), Ty::Row(table as u16)))
    }

    pub(super) fn call_on_row(&self, def: u32, row: &Expr, ty: Ty) -> Expr {
        Expr::new(Node::Call(def, vec![row.clone()]), ty)
    }

    fn column(&self, row: &Expr, name: &str) -> Option<&Column<'a>> {
        let Ty::Row(table) = row.ty else { return None };
        self.tables[&usize::from(table)].columns.iter().find(|column| column.name == name)
    }

    pub(super) fn cell(&self, row: &Expr, name: &str) -> Checked<Option<Expr>> {
        let Some(column) = self.column(row, name) else { return Ok(None) };
        let ty = column
            .ty
            .clone()
            .ok_or_else(|| self.mistake(name, "this column holds patterns, so it can only follow `is`"))?;
        Ok(Some(self.call_on_row(column.value, row, ty)))
    }

    /// `row.column.vuid` and `row.column.strict`.
    pub(super) fn cell_note(&self, row: &Expr, column: &str, note: &str) -> Option<Expr> {
        let column = self.column(row, column)?;
        Some(if note == "vuid" {
            self.call_on_row(column.vuid, row, Ty::Vuid)
        } else {
            self.call_on_row(column.strict, row, Ty::Bool)
        })
    }

    /// The row and column, if `ast` is a cell that holds a pattern.
    pub(super) fn pattern_cell(&mut self, ast: &Ast<'a>) -> Option<(Expr, Column<'a>)> {
        let Shape::Field(row, name) = &ast.shape else { return None };
        let holds_patterns = |column: &Column| column.name == *name && column.ty.is_none();
        self.tables.values().flat_map(|table| &table.columns).find(|column| holds_patterns(column))?;
        let row = self.expression(row, None).ok()?;
        let column = self.column(&row, name).filter(|column| holds_patterns(column))?.clone();
        Some((row, column))
    }
}
