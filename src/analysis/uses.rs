//! Which instructions refer to each definition.

use super::lists::Lists;
use crate::binary::{Id, Module};
use crate::grammar::{Form, Op};

/// The users of either the types and imports, or of all other definitions. Most questions are about the latter, and
/// those need no pass over the instructions.
pub struct Uses(Lists);

impl Uses {
    /// Whether a definition can be used other than as an operand: as a result type, or as an instruction's set.
    pub fn has_implicit_users(op: Op) -> bool {
        op.declares_type() || op == Op::ExtInstImport
    }

    /// Indexes every operand, and with `implicit` every result type and set too.
    pub fn new(module: &Module, implicit: bool) -> Self {
        let (records, resolved) = (&module.index.records, &module.index.resolved);
        let (mut pairs, mut latest_user) = (Vec::with_capacity(2 * records.len()), vec![0; records.len()]);
        for (user, record) in (1..).zip(&records[1..=module.count]) {
            let mut note = |used: u32| {
                if used != 0 && std::mem::replace(&mut latest_user[used as usize], user) != user {
                    pairs.push((used, user));
                }
            };
            resolved[record.operand_range()].iter().copied().for_each(&mut note);
            if implicit {
                note(record.result_type.0);
                // The word before an extended instruction's number is its set.
                if let Form::Extended(_) = record.op.form() {
                    note(resolved[record.operands as usize - 2]);
                }
            }
        }
        Self(Lists::group(records.len(), &pairs))
    }

    /// The instructions that refer to a definition, in order, as [`Id::from_number`] counts them.
    pub fn users(&self, definition: Id) -> &[u32] {
        self.0.get(definition.0)
    }
}
