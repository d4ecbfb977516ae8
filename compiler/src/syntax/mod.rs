//! Reads rule files: RON on the outside, and the expression language inside its strings.

mod ast;
pub mod items;
mod parse;
mod tokens;

pub use ast::{Ast, AstClause, Cell, Head, Part, Shape, Tree};
pub use parse::{MAX_DEPTH, Parser};
pub use tokens::Parses;
