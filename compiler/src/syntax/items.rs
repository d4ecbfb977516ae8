//! The forms of a rule file. Every string is a slice of the file, which gives its position; an empty one was left out.

use std::fmt;
use std::marker::PhantomData;

use ron::value::RawValue;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use crate::ir::Span;
use crate::source::{Mistake, Sources};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Item<'a> {
    Rule {
        id: &'a str,
        on: &'a str,
        #[serde(default)]
        doc: &'a str,
        #[serde(default)]
        spec: &'a str,
        #[serde(default, borrow, rename = "let")]
        bindings: Pairs<'a>,
        #[serde(default)]
        when: &'a str,
        #[serde(default)]
        each: &'a str,
        #[serde(default)]
        at: &'a str,
        #[serde(default)]
        poisons: &'a str,
        #[serde(default, borrow)]
        after: Vec<&'a str>,
        #[serde(default)]
        strict: bool,
        checks: Vec<Check<'a>>,
    },
    Signatures {
        id: &'a str,
        #[serde(default)]
        doc: &'a str,
        #[serde(default)]
        spec: &'a str,
        #[serde(default)]
        when: &'a str,
        #[serde(default)]
        strict: bool,
        #[serde(default)]
        also_in_spec_constant_op: bool,
        #[serde(default)]
        itself: bool,
        rows: Vec<(&'a str, &'a str, Pairs<'a>)>,
    },
    Table {
        name: &'a str,
        columns: Vec<&'a str>,
        rows: Vec<Vec<&'a str>>,
    },
    Def {
        name: &'a str,
        #[serde(default)]
        doc: &'a str,
        #[serde(default)]
        is: &'a str,
        #[serde(default)]
        cases: Pairs<'a>,
        #[serde(default)]
        on_cycle: &'a str,
        #[serde(default)]
        cached: bool,
        #[serde(default)]
        hides_operand: bool,
    },
    Pattern {
        name: &'a str,
        is: &'a str,
        say: &'a str,
        #[serde(default)]
        plural: &'a str,
    },
    Set {
        name: &'a str,
        of: &'a str,
        #[serde(default)]
        say: &'a str,
    },
    Enum {
        name: &'a str,
        of: Vec<&'a str>,
    },
    Record {
        name: &'a str,
    },
    Vuids {
        names: Vec<&'a str>,
    },
    Undecidable {
        vuids: Vec<&'a str>,
        because: &'a str,
    },
    /// A function that Rust provides, as a method of `Facts` named `rust` or after the fact.
    Fact {
        name: &'a str,
        doc: &'a str,
        #[serde(default)]
        rust: &'a str,
    },
    /// A type that only facts can look into.
    Opaque {
        name: &'a str,
        doc: &'a str,
    },
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check<'a> {
    pub require: &'a str,
    pub say: &'a str,
    #[serde(default)]
    pub when: &'a str,
    #[serde(default)]
    pub each: &'a str,
    #[serde(default)]
    pub help: &'a str,
    #[serde(default)]
    pub spec: &'a str,
    #[serde(default)]
    pub vuid: &'a str,
    #[serde(default)]
    pub at: &'a str,
    #[serde(default)]
    pub see: Vec<&'a str>,
    #[serde(default)]
    pub poisons: &'a str,
    #[serde(default)]
    pub strict: bool,
    #[serde(default)]
    pub strict_when: &'a str,
    #[serde(default)]
    pub warning: bool,
}

/// A map of strings, in the order written.
#[derive(Default)]
pub struct Pairs<'a>(pub Vec<(&'a str, &'a str)>);

impl<'de: 'a, 'a> Deserialize<'de> for Pairs<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct InOrder<'a>(PhantomData<&'a str>);

        impl<'de: 'a, 'a> Visitor<'de> for InOrder<'a> {
            type Value = Pairs<'a>;

            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a map of strings")
            }

            fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Pairs<'a>, M::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Pairs)
            }
        }

        deserializer.deserialize_map(InOrder(PhantomData))
    }
}

/// The text of each item of a file.
pub fn split(file: &str) -> ron::error::SpannedResult<Vec<&str>> {
    Ok(ron::from_str::<Vec<&RawValue>>(file)?.into_iter().map(|item| item.trim().get_ron()).collect())
}

/// Reads one of the files of `sources` as a list of [`Item`]s, or a part of one as a single item.
pub fn read<'a, T: Deserialize<'a>>(sources: &Sources, file: &'a str) -> Result<T, Mistake> {
    ron::from_str(file).map_err(|error| {
        let offset = |position: ron::error::Position| {
            let line: usize = file.split_inclusive('\n').take(position.line - 1).map(str::len).sum();
            let column: usize = file[line..].chars().take(position.col - 1).map(char::len_utf8).sum();
            sources.span(file).0 + (line + column) as u32
        };
        let (start, end) = (offset(error.span.start), offset(error.span.end));
        let mistake = Mistake::new(Span(start.min(end), end), error.code.to_string());
        match error.code {
            ron::Error::NoSuchStructField { expected, found, .. }
            | ron::Error::NoSuchEnumVariant { expected, found, .. } => mistake.nearest(&found, expected),
            ron::Error::InvalidValueForType { expected, .. } if expected.contains("borrowed") => {
                Mistake::new(mistake.span, "strings in rule files take no backslash escapes")
                    .help("quote text as 'text', or write a raw string: r#\"...\"#")
            }
            _ => mistake,
        }
    })
}
