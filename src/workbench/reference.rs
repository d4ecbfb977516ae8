//! The rules as a reader wants them: by id, in words, with their source and an example.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use spirule_compiler::check::Compiled;
use spirule_compiler::ir::{Check, Clause, Expr, Node, Rule, Span, Subject};
use spirule_compiler::source::Sources;

use super::certainty::Certainty;
use super::{CaseFile, GENERAL_RULE_OPS};
use crate::binary::string_bytes;
use crate::engine::escaped;
use crate::grammar::{Kind, Op};
use crate::{Environment, Severity};

/// Every rule, and Vulkan's VUIDs.
pub struct Reference {
    /// By id. The rows of one `Signatures` are one entry each, so an id can occur more than once.
    pub rules: Vec<RuleEntry>,
    /// Each VUID, with the reason if it cannot be decided from a module.
    pub vuids: BTreeMap<String, Option<String>>,
}

/// One rule, or one row of signatures.
pub struct RuleEntry {
    /// Its id.
    pub id: String,
    /// Its `doc`.
    pub doc: String,
    /// What it runs on, in words.
    pub subject: String,
    /// The operations that it runs on. It is empty for a rule about instructions in general.
    pub ops: Vec<Op>,
    /// The environments in which it can fail.
    pub environments: Vec<Environment>,
    /// When it applies, and what it goes through. It is empty if it applies once to every subject.
    pub scope: String,
    /// Its checks.
    pub checks: Vec<CheckEntry>,
    /// `path:line`.
    pub place: String,
    /// Its text in that file.
    pub source: String,
}

/// One check of a rule.
pub struct CheckEntry {
    /// What must hold, and when.
    pub requirement: String,
    /// Its message, with `{}` around what the module fills in.
    pub message: String,
    /// Where a specification states it.
    pub spec: String,
    /// Each VUID that it can report.
    pub vuids: Vec<String>,
    /// Whether spirv-val lets some or all of its failures through.
    pub strict: bool,
    /// Whether it lets all of them through.
    pub always_strict: bool,
    /// How a failure is reported.
    pub severity: Severity,
}

/// A line of a case on which a rule fails.
pub struct Example {
    /// `path:line`.
    pub place: String,
    /// The line, after the options and the definitions of the ids that it uses.
    pub text: String,
    /// The instruction and the expected substring, to search in.
    pub culprit: String,
}

/// Line breaks stay, tabs become spaces, and other control characters are escaped.
fn printable(text: &str) -> String {
    text.lines().map(|line| escaped(&line.replace('\t', "    "))).collect::<Vec<_>>().join("\n")
}

fn one_line(text: &str) -> String {
    escaped(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

impl Reference {
    /// Describes rules that were compiled from these sources.
    pub fn new(compiled: &Compiled, sources: &Sources) -> Self {
        let catalog = &compiled.program.catalog;
        let mut rules: Vec<RuleEntry> =
            compiled.program.rules.iter().map(|rule| RuleEntry::new(compiled, sources, rule)).collect();
        rules.sort_by(|a, b| a.id.cmp(&b.id));
        let reason = |number: u32| {
            catalog.undecidable.iter().find(|(own, _)| *own == number).map(|(_, reason)| one_line(reason))
        };
        Self { rules, vuids: catalog.vuids.iter().map(|(number, name)| (escaped(name), reason(*number))).collect() }
    }

    /// The entries of each id.
    pub fn by_id(&self) -> impl Iterator<Item = &[RuleEntry]> {
        self.rules.chunk_by(|a, b| a.id == b.id)
    }

    /// The full name of the VUID that is given by that, or by its number.
    pub fn vuid(&self, name: &str) -> Option<&str> {
        let number = |text: &str| text.trim_start_matches('@').parse::<u32>().ok();
        let matches = |vuid: &&String| {
            *vuid == name || number(name).is_some_and(|n| vuid.rsplit('-').next().and_then(number) == Some(n))
        };
        self.vuids.keys().find(matches).map(String::as_str)
    }

    /// The ids of the rules that can report each VUID.
    pub fn rules_by_vuid(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let mut found: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for rule in &self.rules {
            rule.vuids().for_each(|vuid| _ = found.entry(vuid).or_default().insert(&rule.id));
        }
        found
    }
}

impl RuleEntry {
    fn new(compiled: &Compiled, sources: &Sources, rule: &Rule) -> Self {
        let (mut ops, mut subject) = (Vec::new(), "the module".to_owned());
        match &rule.subject {
            Subject::Module => {}
            Subject::Decorations(kinds) => {
                let names: Vec<&str> =
                    kinds.iter().filter_map(|&kind| Some(Kind::Decoration.enumerant(kind)?.name())).collect();
                subject = format!("each decoration {}", names.join(", ")).trim_end().to_owned();
                ops = vec![Op::Decorate, Op::MemberDecorate];
            }
            Subject::Instructions(set) => {
                ops = compiled.program.op_sets.get(*set).iter().map(|op| Op(op as u16)).collect();
                subject = abridged(ops.iter().map(|op| format!("{op:?}")).collect());
                if ops.len() >= GENERAL_RULE_OPS {
                    subject = format!("instructions in general ({} opcodes)", std::mem::take(&mut ops).len());
                }
            }
        }
        let can_fail = |environment: &Environment| {
            let certainty = Certainty { compiled, rule, environment: Some(*environment) };
            !certainty.blocks(&rule.clauses) && !rule.checks.iter().all(|check| certainty.blocks(&check.clauses))
        };
        Self {
            id: rule.id.clone(),
            doc: one_line(&rule.doc),
            subject,
            ops,
            environments: Environment::ALL.into_iter().filter(can_fail).collect(),
            scope: clauses_in_words(sources, &rule.clauses),
            checks: rule.checks.iter().map(|check| CheckEntry::new(compiled, sources, rule, check)).collect(),
            place: escaped(&sources.cite(rule.span)),
            source: printable(sources.item(rule.span)),
        }
    }

    /// Each VUID that it can report.
    pub fn vuids(&self) -> impl Iterator<Item = &str> {
        self.checks.iter().flat_map(|check| &check.vuids).map(String::as_str)
    }

    /// Whether `--allow` with this group would cover any of its checks.
    pub fn is_in_group(&self, group: &str) -> bool {
        let by_id = self.id.strip_prefix(group).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let by_check = |check: &CheckEntry| match group {
            "strict" => check.strict,
            "warnings" => check.severity == Severity::Warning,
            _ => false,
        };
        by_id || self.checks.iter().any(by_check)
    }
}

impl CheckEntry {
    fn new(compiled: &Compiled, sources: &Sources, rule: &Rule, check: &Check) -> Self {
        let message = template(compiled, sources, &check.message);
        let mut requirement = if rule.is_signature { String::new() } else { clauses_in_words(sources, &check.clauses) };
        if !requirement.is_empty() {
            requirement += ": ";
        }
        let _ = match message.split_once("; expected ").filter(|_| rule.is_signature) {
            Some((found, expected)) => {
                let operand = found.split('`').nth(1).map(|name| format!("`{name}`"));
                let what = operand.unwrap_or_else(|| {
                    if found.contains(" operand ") { "each operand" } else { "the result" }.to_owned()
                });
                write!(requirement, "{what} must be {expected}")
            }
            None => write!(requirement, "`{}` must hold", one_line(sources.text(check.require.span))),
        };
        let catalog = &compiled.program.catalog;
        Self {
            requirement,
            message,
            spec: one_line(&check.spec),
            vuids: check.vuids.iter().filter_map(|&number| catalog.vuid(number)).map(escaped).collect(),
            strict: check.strict.constant() != Some(0),
            always_strict: check.strict.constant() == Some(1),
            severity: if check.warning { Severity::Warning } else { Severity::Error },
        }
    }

    /// Its specification, VUIDs and group.
    pub fn notes(&self) -> String {
        let group = match (self.always_strict, self.strict) {
            (true, _) => "strict",
            (_, true) => "strict in some cases",
            _ => "",
        };
        let vuids =
            if self.vuids.len() > 3 { format!("one of {} VUIDs", self.vuids.len()) } else { self.vuids.join(", ") };
        let notes = [&self.spec, &vuids, group];
        notes.into_iter().filter(|note| !note.is_empty()).collect::<Vec<_>>().join("; ")
    }
}

/// A list of names, cut short where it would bury what follows.
fn abridged(names: Vec<String>) -> String {
    const SHOWN: usize = 6;
    match names.len().saturating_sub(SHOWN) {
        0 | 1 => names.join(", "),
        more => format!("{} and {more} more", names[..SHOWN].join(", ")),
    }
}

/// "when `a` and `b`, for each `x in list`".
fn clauses_in_words(sources: &Sources, clauses: &[Clause]) -> String {
    // The compiled clause keeps no name for its variable, but the name stands just before the list.
    let variable = |list: &Expr| {
        let before = sources.text(Span(0, list.span.0)).trim_end_matches(['(', ' ']).strip_suffix("in");
        before
            .and_then(|before| before.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next())
            .unwrap_or("_")
    };
    let written = |expr: &Expr| one_line(sources.text(expr.span));
    let (mut words, mut after_condition) = (String::new(), false);
    for clause in clauses {
        let _ = match clause {
            Clause::If(test) if written(test).is_empty() => continue,
            Clause::Let(..) => continue,
            Clause::If(test) => {
                write!(words, "{} `{}`", if after_condition { " and" } else { ", when" }, written(test))
            }
            Clause::For { list, .. } => write!(words, ", for each `{} in {}`", variable(list), written(list)),
            Clause::Range { start, end, .. } => {
                write!(words, ", for each `{} in {}..{}`", variable(start), written(start), written(end))
            }
        };
        after_condition = matches!(clause, Clause::If(_));
    }
    words.trim_start_matches(", ").to_owned()
}

fn template(compiled: &Compiled, sources: &Sources, text: &Expr) -> String {
    match &text.node {
        Node::Format(parts) => parts.iter().map(|(part, _)| template(compiled, sources, part)).collect(),
        Node::Words(words) if text.ty == spirule_compiler::ir::Ty::Text => {
            escaped(&String::from_utf8_lossy(string_bytes(words)))
        }
        _ => match one_line(sources.text(text.span)) {
            // Only the messages of signatures have parts that nobody wrote.
            made_up if made_up.is_empty() => match &text.node {
                Node::Fact(fact, _) => {
                    format!("{{{}}}", compiled.facts[usize::from(*fact)].rust.replace("result_", ""))
                }
                _ => "{operand}".to_owned(),
            },
            number if text.constant().is_some() => number,
            written => format!("{{{written}}}"),
        },
    }
}

impl fmt::Display for RuleEntry {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            out,
            "{}: on {}{}{}",
            self.id,
            self.subject,
            if self.scope.is_empty() { "" } else { ", " },
            self.scope
        )?;
        if !self.doc.is_empty() {
            writeln!(out, "{}", self.doc)?;
        }
        for check in &self.checks {
            writeln!(out, "  - {} ({})\n    {}: {}", check.requirement, check.notes(), check.severity, check.message)?;
        }
        writeln!(out, "\n{}\n{}", self.place, self.source)
    }
}

impl Example {
    /// Each line of these files on which a rule is expected to fail, by the rule's id.
    pub fn collect(files: &[CaseFile]) -> BTreeMap<String, Vec<Self>> {
        let mut found: BTreeMap<String, Vec<Self>> = BTreeMap::new();
        for (file, module) in files.iter().flat_map(|file| file.modules().into_iter().map(move |module| (file, module)))
        {
            let (first_line, lines) =
                (file.line_at(module.start), file.text[module.clone()].lines().collect::<Vec<_>>());
            for expectation in file.expectations(module) {
                let comment = file.line_at(expectation.substring.start);
                let culprit = expectation.line.unwrap_or(comment);
                let code = |line: &str| line.split(';').next().unwrap_or_default().trim().to_owned();
                let used = code(lines[culprit - first_line]);
                let defines_used = |line: &str| {
                    line.split_once(" =").is_some_and(|(id, _)| used.split(' ').any(|word| word == id.trim()))
                };
                let shown = (first_line..).zip(&lines).filter_map(|(number, line)| match number {
                    _ if number == comment || line.starts_with("; options:") => Some(line.to_string()),
                    _ => (number == culprit || defines_used(line)).then(|| code(line)),
                });
                let text = printable(&shown.collect::<Vec<_>>().join("\n"));
                found.entry(expectation.rule).or_default().push(Self {
                    place: escaped(&format!("{}:{culprit}", file.path.display())),
                    text,
                    culprit: used + &file.text[expectation.substring],
                });
            }
        }
        found
    }
}
