//! Reads rule files: RON on the outside, and the expression language inside its strings.

mod ast;
pub mod items;
mod parse;

pub use ast::{Ast, AstClause, Cell, Head, Part, Shape, Tree};
pub use parse::{MAX_DEPTH, Parser};
