//! `spirule rules list`, `explain`, `docs` and `facts`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use spirule::grammar::Op;
use spirule::workbench::{CaseFile, Example, Reference, RuleEntry, pages};
use spirule::{Environment, escaped};

use spirule_compiler::ir::is_in_group;

use super::{Failure, Outcome, files};

static BUILT_IN_CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/tests/cases");

#[derive(clap::Args)]
pub struct Folders {
    /// Load the rule files in this folder
    #[arg(long, value_name = "DIR")]
    rules: Vec<PathBuf>,
    /// Take examples from these cases before the built-in ones
    #[arg(long, value_name = "DIR")]
    cases: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct ListArguments {
    /// Only rules on this opcode, such as OpLoad or GLSL.Sqrt
    #[arg(long)]
    opcode: Option<String>,
    /// Only rules that can fail in this environment
    #[arg(long, value_name = "ENV")]
    target_env: Option<Environment>,
    /// Only rules in this group: strict, warnings, or the start of an id
    #[arg(long)]
    group: Option<String>,
    /// Only rules with this VUID, by name or number
    #[arg(long)]
    vuid: Option<String>,
    /// List each VUID instead, with its rules or the reason that it has none
    #[arg(long, conflicts_with_all = ["opcode", "target_env", "group", "vuid"])]
    vuids: bool,
    #[command(flatten)]
    folders: Folders,
}

#[derive(clap::Args)]
pub struct ExplainArguments {
    /// A rule id, a VUID or its number, or an opcode
    name: String,
    #[command(flatten)]
    folders: Folders,
}

#[derive(clap::Args)]
pub struct DocsArguments {
    /// Where to write the pages
    #[arg(short, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    folders: Folders,
}

impl Folders {
    fn reference(&self) -> Result<Reference, Failure> {
        let loaded = super::load(&self.rules)?;
        Ok(Reference::new(&super::compile(&loaded)?, &loaded.sources))
    }

    fn examples(&self) -> Result<BTreeMap<String, Vec<Example>>, Failure> {
        let (mut cases, mut pending) = (super::test::read_cases(&self.cases)?, vec![&BUILT_IN_CASES]);
        while let Some(folder) = pending.pop() {
            pending.extend(folder.dirs());
            let texts = folder.files().filter_map(|file| Some((file.path(), file.contents_utf8()?)));
            cases.extend(
                texts.map(|(path, text)| CaseFile { path: Path::new("tests/cases").join(path), text: text.to_owned() }),
            );
        }
        Ok(Example::collect(&cases))
    }
}

fn opcode(name: &str) -> Option<Op> {
    Op::from_name(name).or_else(|| Op::all().find(|op| format!("{op:?}") == name))
}

fn unknown(name: &str, what: &str, known: impl Iterator<Item = String>) -> Failure {
    let nearest = known.min_by_key(|each| strsim::damerau_levenshtein(name, each));
    Failure::because(format!("{name:?} is no {what}; the nearest name is {:?}", nearest.unwrap_or_default()))
}

fn opcodes() -> impl Iterator<Item = String> {
    Op::all().map(|op| format!("{op:?}"))
}

/// Each rule id, and each start of one.
fn groups(reference: &Reference) -> impl Iterator<Item = String> {
    let ids = reference.rules.iter().map(|rule| rule.id.as_str());
    ids.flat_map(|id| id.match_indices('.').map(move |(end, _)| &id[..end]).chain([id])).map(str::to_owned)
}

pub fn list(arguments: &ListArguments) -> Outcome {
    let reference = arguments.folders.reference()?;
    if arguments.vuids {
        return list_vuids(&reference);
    }
    let op = arguments
        .opcode
        .as_ref()
        .map(|name| opcode(name).ok_or_else(|| unknown(name, "opcode", opcodes())))
        .transpose()?;
    let vuid = arguments
        .vuid
        .as_ref()
        .map(|name| reference.vuid(name).ok_or_else(|| unknown(name, "VUID", reference.vuids.keys().cloned())))
        .transpose()?;
    if let Some(group) =
        arguments.group.as_ref().filter(|group| !reference.rules.iter().any(|rule| rule.is_in_group(group)))
    {
        return Err(unknown(group, "group", groups(&reference).chain(["strict", "warnings"].map(str::to_owned))));
    }
    let chosen = |rule: &&RuleEntry| {
        op.is_none_or(|op| rule.ops.contains(&op))
            && vuid.is_none_or(|vuid| rule.vuids().any(|own| own == vuid))
            && arguments.target_env.is_none_or(|environment| rule.environments.contains(&environment))
            && arguments.group.as_ref().is_none_or(|group| rule.is_in_group(group))
    };
    let rules = reference.by_id().filter_map(|entries| entries.iter().find(chosen));
    files::print_lines(rules.map(|rule| {
        format!("{:48} {:6} {}", rule.id, if rule.is_in_group("strict") { "strict" } else { "" }, rule.place)
    }))
}

fn list_vuids(reference: &Reference) -> Outcome {
    let checked = reference.rules_by_vuid();
    let (mut lines, mut undecidable) = (Vec::new(), 0);
    for (vuid, reason) in &reference.vuids {
        lines.push(match (checked.get(vuid.as_str()), reason) {
            (Some(rules), _) => format!("{vuid}: {}", rules.iter().copied().collect::<Vec<_>>().join(", ")),
            (None, Some(reason)) => {
                undecidable += 1;
                format!("{vuid}: undecidable: {reason}")
            }
            (None, None) => format!("{vuid}: MISSING"),
        });
    }
    let (all, checked) = (reference.vuids.len(), checked.len());
    lines.push(format!(
        "{all} VUIDs: {checked} checked, {undecidable} undecidable, {} missing",
        all - checked - undecidable
    ));
    files::print_lines(lines)
}

pub fn explain(ExplainArguments { name, folders }: &ExplainArguments) -> Outcome {
    let reference = folders.reference()?;
    let (op, vuid) = (opcode(name), reference.vuid(name));
    let chosen = |rule: &&RuleEntry| {
        rule.id == *name || op.is_some_and(|op| rule.ops.contains(&op)) || rule.vuids().any(|own| Some(own) == vuid)
    };
    let rules: Vec<&RuleEntry> = reference.rules.iter().filter(chosen).collect();
    if rules.is_empty() {
        return files::print_lines([match (op, vuid.map(|vuid| (vuid, &reference.vuids[vuid]))) {
            (Some(op), _) => format!("only the rules on instructions in general apply to {op:?}"),
            (_, Some((vuid, Some(reason)))) => format!("{vuid} cannot be decided from a module: {reason}"),
            (_, Some((vuid, None))) => format!("{vuid} has no rule"),
            (None, None) if groups(&reference).any(|group| group == *name) => {
                let ids = reference.by_id().map(|entries| &entries[0]).filter(|rule| is_in_group(&rule.id, name));
                format!(
                    "{name} is a group of these rules:{}",
                    ids.map(|rule| format!("\n  {}", rule.id)).collect::<String>()
                )
            }
            (None, None) => {
                let known = groups(&reference).chain(reference.vuids.keys().cloned()).chain(opcodes());
                return Err(unknown(name, "rule id, VUID or opcode", known));
            }
        }]);
    }
    let examples = folders.examples()?;
    let number = vuid.and_then(|vuid| vuid.rsplit('-').next()).map(|digits| digits.trim_start_matches('0'));
    let mut sections = Vec::new();
    if let Some((vuid, number)) = vuid.zip(number) {
        // A table's row says more about one of its VUIDs than the rule that reads the table does.
        let sources = super::load(&folders.rules)?.sources;
        let cited = |span| {
            format!("{vuid} is cited at {}\n{}\n", escaped(&sources.cite(span)), escaped(sources.line(span).trim()))
        };
        sections.extend(sources.mentions(&format!("@{number}")).map(cited));
        sections.dedup();
    }
    sections.extend(rules.iter().map(ToString::to_string));
    let asked_about = number.or(op.map(Op::name)).unwrap_or_default();
    for id in rules.iter().map(|rule| &rule.id).collect::<BTreeSet<_>>() {
        let own = examples.get(id).map_or(&[][..], Vec::as_slice);
        let example = own.iter().find(|example| example.culprit.contains(asked_about)).or(own.first());
        sections.extend(example.map(|example| format!("{id} fails at {}\n{}\n", example.place, example.text)));
    }
    files::print_lines(sections)
}

pub fn docs(DocsArguments { output, folders }: &DocsArguments) -> Outcome {
    for (name, contents) in pages(&folders.reference()?, &folders.examples()?) {
        let path = output.join(name);
        let folder = path.parent().unwrap_or(output);
        std::fs::create_dir_all(folder)
            .map_err(|error| Failure::because(format!("cannot create {folder:?}: {error}")))?;
        files::write(&path, contents.as_bytes())?;
    }
    files::print_lines([format!("wrote {:?}", output.join("index.html"))])
}

/// The text of docs/facts.md.
pub fn facts() -> Outcome {
    let loaded = super::load(&[])?;
    let mut lines = vec![
        "# Facts and the prelude\n\nWhat [rules](language.md) can ask about a module. Rust computes those under `facts/`, and the \
         rule language defines\nthose under `rules/prelude/`. `spirule rules facts > docs/facts.md` writes this page."
            .to_owned(),
    ];
    let mut declarations = super::compile(&loaded)?.declarations;
    declarations.sort_by_key(|declaration| declaration.span);
    let mut file = "";
    for declaration in declarations.iter().filter(|declaration| !declaration.name.starts_with('_')) {
        let place = loaded.sources.locate(declaration.span);
        let Some(place) = place.filter(|place| place.path.starts_with("facts") || place.path.contains("prelude"))
        else {
            continue;
        };
        if std::mem::replace(&mut file, place.path) != place.path {
            lines.push(format!("\n## {}\n\n| Form | Name | Meaning |\n|---|---|---|", file.replace('\\', "/")));
        }
        let cell = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
        // Without a description, the strings after the name are shown: the definition, or the members.
        let strings = loaded.sources.item(declaration.span).split('"').skip(3).step_by(2);
        let definition = &strings.collect::<Vec<_>>().join(", ");
        let meaning =
            if declaration.doc.is_empty() { format!("`{}`", cell(definition)) } else { cell(&declaration.doc) };
        lines.push(format!("| {} | `{}` | {meaning} |", declaration.form, cell(loaded.sources.text(declaration.span))));
    }
    files::print_lines(lines)
}
