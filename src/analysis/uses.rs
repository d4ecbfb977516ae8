//! Which instructions refer to each definition.

use crate::binary::{Id, Module};
use crate::grammar::Form;

/// The users of every definition.
pub struct Uses {
    users: Vec<u32>,
    /// Where each [`Id`]'s users start.
    starts: Vec<u32>,
}

impl Uses {
    /// Indexes every operand and result type, in two passes.
    pub fn new(module: &Module) -> Self {
        let mut starts = vec![0u32; module.index.records.len() + 1];
        Self::each_use(module, |used, _| starts[used] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut users = vec![0; total as usize];
        Self::each_use(module, |used, user| {
            starts[used] -= 1;
            users[starts[used] as usize] = user;
        });
        Self { users, starts }
    }

    /// Visits each pair of a definition and a user once, last user first.
    fn each_use(module: &Module, mut visit: impl FnMut(usize, u32)) {
        let mut latest_user = vec![0u32; module.index.records.len()];
        let (records, resolved) = (&module.index.records, &module.index.resolved);
        for user in (1..=module.count).rev() {
            let record = &records[user];
            // The word before an extended instruction's number is its set.
            let set = matches!(record.op.form(), Form::Extended(_)).then(|| resolved[record.operands as usize - 2]);
            for used in resolved[record.operand_range()].iter().copied().chain(set).chain([record.result_type.0]) {
                if used != 0 && std::mem::replace(&mut latest_user[used as usize], user as u32) != user as u32 {
                    visit(used as usize, user as u32);
                }
            }
        }
    }

    /// The instructions that refer to a definition, in order, as [`Id::from_number`] counts them.
    pub fn users(&self, definition: Id) -> &[u32] {
        let at = definition.0 as usize;
        &self.users[self.starts[at] as usize..self.starts[at + 1] as usize]
    }
}
