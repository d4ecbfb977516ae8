//! What the interpreter computes with.

use spirule_compiler::ir::Expr;

use crate::facts::{List, Scalar};

#[derive(Clone, Copy)]
#[repr(u64)]
pub(super) enum Value<'f> {
    Scalar(i64),
    List(List<'f>),
    /// A binding of a rule that nothing has read yet. One that only a message reads then costs nothing.
    Pending(&'f Expr),
}

/// What a fact takes or gives.
pub(super) trait Held<'f> {
    /// What the interpreter computes it as. A number comes back in a register, which a [`Value`] would not.
    type Computed: Held<'f> + Copy;

    fn wrap(self) -> Value<'f>;
    fn unwrap(value: Value<'f>) -> Self;
}

impl<'f, T: Scalar> Held<'f> for T {
    type Computed = i64;

    #[inline(always)]
    fn wrap(self) -> Value<'f> {
        Value::Scalar(self.raw())
    }

    #[inline(always)]
    fn unwrap(value: Value) -> Self {
        Self::from_raw(if let Value::Scalar(raw) = value { raw } else { T::ABSENT })
    }
}

impl<'f> Held<'f> for List<'f> {
    type Computed = Self;

    #[inline(always)]
    fn wrap(self) -> Value<'f> {
        Value::List(self)
    }

    #[inline(always)]
    fn unwrap(value: Value<'f>) -> Self {
        if let Value::List(list) = value { list } else { List::EMPTY }
    }
}

impl<'f> Value<'f> {
    #[inline(always)]
    pub fn of<T: Held<'f>>(held: T) -> Self {
        held.wrap()
    }

    #[inline(always)]
    pub fn get<T: Held<'f>>(self) -> T {
        T::unwrap(self)
    }
}
