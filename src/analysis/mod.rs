//! What can be computed from a module. Each analysis tolerates invalid input and judges nothing.

mod decorations;

pub use decorations::{Applied, Decorations};
