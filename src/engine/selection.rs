//! `--allow` and `--deny`.

use super::Rules;
use crate::{Options, SetupError, Severity};

const STRICT: &str = "strict";
const WARNINGS: &str = "warnings";

/// These say that a part of the module went unchecked, so allowing them would hide errors.
const NEVER_ALLOWED: [&str; 2] = ["limit.group-expansion", "limit.static-uses"];

pub(crate) struct Selection {
    allow: Vec<String>,
    deny: Vec<String>,
}

/// How closely a name picks out a failure: a VUID or the whole id most, then a longer start of the id, then a group.
fn closeness(name: &str, id: &str, vuids: &[String], strict: bool, warning: bool) -> Option<usize> {
    match id.strip_prefix(name) {
        Some("") => Some(usize::MAX - 1),
        Some(rest) if rest.starts_with('.') => Some(name.len()),
        _ if vuids.iter().any(|vuid| vuid == name) => Some(usize::MAX),
        _ => (strict && name == STRICT || warning && name == WARNINGS).then_some(0),
    }
}

impl Selection {
    pub fn new(options: &Options, rules: &Rules) -> Result<Self, SetupError> {
        if let Some(name) = options.allow.iter().find(|name| NEVER_ALLOWED.contains(&name.as_str())) {
            return Err(SetupError(format!(
                "{name:?} cannot be allowed: a module past this limit is not fully checked"
            )));
        }
        for name in
            options.allow.iter().chain(&options.deny).filter(|name| ![STRICT, WARNINGS].contains(&name.as_str()))
        {
            let program = rules.program();
            let ids = program.ids.iter().map(String::as_str);
            let vuids = program.catalog.vuids.iter().map(|(_, vuid)| vuid.as_str());
            let mut known = ids.chain(vuids).chain([STRICT, WARNINGS]);
            if !known.clone().any(|each| closeness(name, each, &[], false, false).is_some()) {
                let nearest =
                    known.by_ref().min_by_key(|each| strsim::damerau_levenshtein(name, each)).unwrap_or(STRICT);
                return Err(SetupError(format!("{name:?} is no rule id, group or VUID; the nearest is {nearest:?}")));
            }
        }
        Ok(Self { allow: options.allow.clone(), deny: options.deny.clone() })
    }

    /// Whether any strict check can be reported.
    pub fn runs_strict(&self) -> bool {
        !self.deny.is_empty() || !self.allow.iter().any(|name| name == STRICT)
    }

    /// How a failure is reported, if at all. The closest name decides, and `--deny` wins a tie.
    pub fn severity(&self, id: &str, vuids: &[String], strict: bool, warning: bool) -> Option<Severity> {
        let closest =
            |names: &[String]| names.iter().filter_map(|name| closeness(name, id, vuids, strict, warning)).max();
        match (closest(&self.allow), closest(&self.deny)) {
            _ if NEVER_ALLOWED.contains(&id) => Some(Severity::Error),
            (None, None) if warning => Some(Severity::Warning),
            (allowed, denied) => (denied >= allowed).then_some(Severity::Error),
        }
    }
}
