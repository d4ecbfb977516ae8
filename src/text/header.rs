//! The comments that stand for a module's header.

use crate::binary::Header;
use crate::{Api, Environment};

/// Khronos's registry of the tools that write modules.
const GENERATORS: &str = include_str!("../../grammar/spir-v.xml");

const VERSION_COMMENT: &str = "; Version: ";

pub fn comments(Header { version, generator, bound, schema }: Header) -> String {
    let [_, minor, major, _] = version.to_le_bytes();
    let (tool, revision) = (generator >> 16, generator & 0xffff);
    let tool = generator_name(tool).unwrap_or_else(|| format!("Unknown({tool})"));
    format!(
        "; SPIR-V\n{VERSION_COMMENT}{major}.{minor}\n; Generator: {tool}; {revision}\n; Bound: {bound}\n; Schema: {schema}\n"
    )
}

fn generator_name(tool: u32) -> Option<String> {
    let (_, rest) = GENERATORS.split_once(&format!("<id value=\"{tool}\""))?;
    let (element, _) = rest.split_once("/>")?;
    let attribute = |start: &str| element.split_once(start)?.1.split('"').next();
    let vendor = attribute("vendor=\"")?;
    Some(attribute("tool=\"").map_or_else(|| vendor.to_owned(), |tool| format!("{vendor} {tool}")))
}

/// The universal environment that a `; Version: 1.3` among the leading comments names.
pub fn stated_environment(source: &str) -> Option<Environment> {
    let comments = source.lines().map(str::trim).take_while(|line| line.is_empty() || line.starts_with(';'));
    comments.filter_map(|line| line.strip_prefix(VERSION_COMMENT)).find_map(|stated| {
        let names_it = |each: &Environment| {
            let rest = each.name().strip_prefix("spv").and_then(|version| stated.strip_prefix(version));
            each.api() == Api::Universal && rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        Environment::ALL.into_iter().find(names_it)
    })
}
