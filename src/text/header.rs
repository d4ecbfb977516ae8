//! The comments that stand for a module's header.

use super::generators;
use crate::binary::Header;
use crate::{Api, Environment};

const VERSION_COMMENT: &str = "; Version: ";
const SCHEMA_COMMENT: &str = "; Schema: ";

pub fn comments(Header { version, generator, bound, schema }: Header) -> String {
    let [_, minor, major, _] = version.to_le_bytes();
    let (tool, revision) = (generator >> 16, generator & 0xffff);
    let tool = generators::name(tool).map_or_else(|| format!("Unknown({tool})"), str::to_owned);
    format!(
        "; SPIR-V\n{VERSION_COMMENT}{major}.{minor}\n; Generator: {tool}; {revision}\n; Bound: {bound}\n{SCHEMA_COMMENT}{schema}\n"
    )
}

/// The universal environment that a `; Version: 1.3` among the leading comments names.
pub fn stated_environment(source: &str) -> Option<Environment> {
    leading_comments(source).filter_map(|line| line.strip_prefix(VERSION_COMMENT)).find_map(|stated| {
        let names_it = |each: &Environment| {
            let rest = each.name().strip_prefix("spv").and_then(|version| stated.strip_prefix(version));
            each.api() == Api::Universal && rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        Environment::ALL.into_iter().find(names_it)
    })
}

/// The header's reserved word, as a `; Schema: 0` among the leading comments gives it.
pub fn stated_schema(source: &str) -> Option<u32> {
    leading_comments(source).find_map(|line| line.strip_prefix(SCHEMA_COMMENT)?.parse().ok())
}

fn leading_comments(source: &str) -> impl Iterator<Item = &str> {
    source.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with(';'))
}
