//! grammar/overlay.ron, and the operand names that it yields.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

type Renames = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overlay {
    pub sets: BTreeMap<String, SetNames>,
    pub extensions: Vec<String>,
    pub spec_constant_operations: Vec<String>,
    rename: Renames,
    operands: BTreeMap<String, Renames>,
    #[serde(skip)]
    applied: RefCell<BTreeSet<(String, String)>>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetNames {
    pub name: String,
    pub import: String,
}

impl Overlay {
    /// What rules call the operand `default` of the opcode or enumerant that has these spellings.
    pub fn operand_name(&self, spellings: &[String], default: &str) -> String {
        for owner in spellings {
            if let Some(name) = self.operands.get(owner).and_then(|renames| renames.get(default)) {
                self.applied.borrow_mut().insert((owner.clone(), default.to_owned()));
                return name.clone();
            }
        }
        self.rename.get(default).map_or(default, String::as_str).to_owned()
    }

    /// A rename that nothing in the grammar asked for.
    pub fn stale_rename(&self) -> Option<(String, String)> {
        let applied = self.applied.borrow();
        let entries = self.operands.iter().flat_map(|(owner, renames)| renames.keys().map(move |old| (owner, old)));
        entries.map(|(owner, old)| (owner.clone(), old.clone())).find(|entry| !applied.contains(entry))
    }
}

/// "Result Type" and "ResultType" become result_type; "Vector 1" becomes vector1; "FPEncoding" becomes fp_encoding.
pub fn snake_case(text: &str) -> String {
    let mut name = String::new();
    for word in text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        let letters = word.as_bytes();
        for (at, &letter) in letters.iter().enumerate() {
            let starts_word = match at {
                0 => !letter.is_ascii_digit(),
                _ => {
                    let lower_follows = letters.get(at + 1).is_some_and(u8::is_ascii_lowercase);
                    letter.is_ascii_uppercase() && (letters[at - 1].is_ascii_lowercase() || lower_follows)
                }
            };
            if starts_word && !name.is_empty() {
                name.push('_');
            }
            name.push(letter.to_ascii_lowercase().into());
        }
    }
    name
}

/// "nonsemantic.graph-info" becomes NonsemanticGraphInfo.
pub fn camel_case(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect()
}
