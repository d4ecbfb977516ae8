//! The reference as static pages.

use std::collections::BTreeMap;

use html_escape::encode_safe as escape;

use super::{Example, Reference, RuleEntry};
use crate::grammar::{Kind, Op, Quantifier};

/// A rule's page shows this many of its cases.
const EXAMPLES: usize = 3;

/// Each page's path and contents: the index, and one page for each rule id and each operation.
pub fn pages(reference: &Reference, examples: &BTreeMap<String, Vec<Example>>) -> Vec<(String, String)> {
    let mut pages = vec![
        ("index.html".to_owned(), index(reference)),
        ("style.css".to_owned(), include_str!("html/style.css").to_owned()),
        ("search.js".to_owned(), include_str!("html/search.js").to_owned()),
    ];
    for entries in reference.by_id() {
        let id = &entries[0].id;
        let mut body: String = entries.iter().map(rule_section).collect();
        for example in examples.get(id).into_iter().flatten().take(EXAMPLES) {
            body += &format!("<h2>A failing case</h2>{}", listing(&example.place, &example.text));
        }
        pages.push((format!("rules/{id}.html"), page("../", id, &body)));
    }
    pages.extend(Op::all().map(|op| (op_path(op), op_page(reference, op))));
    pages
}

/// Names differ only in case in places, which some file systems ignore, so the number is part of the path.
fn op_path(op: Op) -> String {
    let name: String =
        format!("{op:?}").chars().filter(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_')).collect();
    format!("opcodes/{name}-{}.html", op.number())
}

fn page(root: &str, title: &str, body: &str) -> String {
    let title = escape(title);
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\
         <title>{title}</title><link rel=\"stylesheet\" href=\"{root}style.css\">\n\
         <nav><a href=\"{root}index.html\">spirule reference</a></nav><main><h1>{title}</h1>\n{body}</main></html>\n"
    )
}

fn link(path: &str, text: &str) -> String {
    format!("<a href=\"{path}\">{}</a>", escape(text))
}

fn listing(place: &str, text: &str) -> String {
    format!("<figure><figcaption>{}</figcaption><pre>{}</pre></figure>\n", escape(place), escape(text))
}

/// Text in which backquotes mark code.
fn prose(text: &str) -> String {
    let part = |(at, part): (usize, &str)| {
        if at % 2 == 1 { format!("<code>{}</code>", escape(part)) } else { escape(part).into_owned() }
    };
    text.split('`').enumerate().map(part).collect()
}

fn checks(rule: &RuleEntry) -> String {
    let item = |check: &super::CheckEntry| {
        let (requirement, message, notes) = (prose(&check.requirement), escape(&check.message), check.notes());
        let vuids = match check.vuids.iter().all(|vuid| notes.contains(vuid)) {
            true => String::new(),
            false => format!("<details><summary>All VUIDs</summary>{}</details>", escape(&check.vuids.join(", "))),
        };
        format!(
            "<li>{requirement}<br><samp>{}: {message}</samp><br><small>{}{vuids}</small></li>\n",
            check.severity,
            escape(&notes)
        )
    };
    let scope =
        if rule.scope.is_empty() { String::new() } else { format!("<p>It applies {}.</p>", prose(&rule.scope)) };
    format!(
        "<p>{}</p>{scope}<ul class=\"checks\">{}</ul>",
        prose(&rule.doc),
        rule.checks.iter().map(item).collect::<String>()
    )
}

fn rule_section(rule: &RuleEntry) -> String {
    let ops: Vec<String> =
        rule.ops.iter().map(|&op| link(&format!("../{}", op_path(op)), &format!("{op:?}"))).collect();
    let subject =
        if rule.subject.starts_with(char::is_lowercase) { escape(&rule.subject).into_owned() } else { ops.join(", ") };
    format!("<section><p>On {subject}</p>{}{}</section>\n", checks(rule), listing(&rule.place, &rule.source))
}

fn op_page(reference: &Reference, op: Op) -> String {
    let names = |kind: Kind, values: &[u32]| {
        values.iter().filter_map(|&value| Some(kind.enumerant(value)?.name())).collect::<Vec<_>>().join(", ")
    };
    let operand = |spec: &crate::grammar::OperandSpec| {
        let repeats = match spec.quantifier {
            Quantifier::One => "",
            Quantifier::Optional => "?",
            Quantifier::Many => "*",
        };
        format!("{}: {}{repeats}", spec.name(), spec.kind.name())
    };
    let needs = op.needs();
    let rows = [
        ("Number", op.number().to_string()),
        ("Aliases", op.names().skip(1).collect::<Vec<_>>().join(", ")),
        ("Operands", op.operands().iter().map(operand).collect::<Vec<_>>().join("; ")),
        (
            "Since",
            needs.version.map_or(String::new(), |version| format!("SPIR-V {}.{}", version >> 16, version >> 8 & 0xff)),
        ),
        ("Capabilities", names(Kind::Capability, needs.capabilities())),
        ("Extensions", names(Kind::Extension, needs.extensions())),
    ];
    let known = rows.iter().filter(|(_, value)| !value.is_empty());
    let mut body = format!(
        "<dl>{}</dl>",
        known.map(|(term, value)| format!("<dt>{term}</dt><dd>{}</dd>", escape(value))).collect::<String>()
    );
    for rule in reference.rules.iter().filter(|rule| rule.ops.contains(&op)) {
        body += &format!("<h2>{}</h2>{}", link(&format!("../rules/{}.html", rule.id), &rule.id), checks(rule));
    }
    page("../", &format!("{op:?}"), &(body + "<p>The rules on instructions in general apply as well.</p>"))
}

fn index(reference: &Reference) -> String {
    let rule = |entries: &[RuleEntry]| {
        let words = |rule: &RuleEntry| {
            let checks =
                rule.checks.iter().map(|check| format!("{} {} {} ", check.message, check.spec, check.vuids.join(" ")));
            let ops: String = rule.ops.iter().map(|op| format!("{op:?} ")).collect();
            format!("{ops}{} {} {}", rule.subject, rule.doc, checks.collect::<String>())
        };
        let (id, words) = (&entries[0].id, entries.iter().map(words).collect::<String>());
        format!("<li data-words=\"{}\">{}</li>\n", escape(&words), link(&format!("rules/{id}.html"), id))
    };
    let op = |op: Op| {
        let aliases = op.names().collect::<Vec<_>>().join(" ");
        format!("<li data-words=\"{}\">{}</li>\n", escape(&aliases), link(&op_path(op), &format!("{op:?}")))
    };
    let body = format!(
        "<input type=\"search\" aria-label=\"Search\" placeholder=\"Search by rule id, opcode, VUID or message\" autofocus>\
         <p role=\"status\"></p>\
         <h2>Rules</h2><ul class=\"names\">{}</ul><h2>Opcodes</h2><ul class=\"names\">{}</ul><script src=\"search.js\"></script>",
        reference.by_id().map(rule).collect::<String>(),
        Op::all().map(op).collect::<String>(),
    );
    page("", "Rules and opcodes", &body)
}
