//! Moving to a new revision of the grammar, rehearsed with a made-up extension.
#![cfg(feature = "cli")]

mod support;

use serde_json::{Value, json};
use support::{Folder, ROOT, Run};

const CORE: &str = "spirv.core.grammar.json";

const RULE: &str = r#"[
Signatures(id: "sparkle.types", spec: "SPV_TEST_sparkle", rows: [
  ("OpTypeSparkleTEST", "", {"glitter_type itself": "float"}),
]),
]"#;

const CASE: &str = r#"OpCapability Shader
OpCapability Linkage
OpCapability SparkleTEST
OpExtension "SPV_TEST_sparkle"
OpMemoryModel Logical GLSL450
%float = OpTypeFloat 32
%bool = OpTypeBool
%zero = OpConstantZeroTEST %float
%shiny = OpTypeSparkleTEST %float
%dull = OpTypeSparkleTEST %bool   ; error[sparkle.types]: expected a float
; --- Built-in rules that use the old name apply to both.
OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
%void = OpTypeVoid
%old = OpConstantNull %void       ; error[constant.null]: void
%new = OpConstantZeroTEST %void   ; error[constant.null]: void
; --- What the grammar says needs no rule.
OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
%float = OpTypeFloat 32
%shiny = OpTypeSparkleTEST %float   ; error[grammar.opcode]: SparkleTEST
"#;

fn entry<'v>(list: &'v mut Value, key: &str, name: &str) -> &'v mut Value {
    list.as_array_mut().unwrap().iter_mut().find(|each| each[key] == name).unwrap()
}

/// A folder whose `next` is the vendored grammar with the extension, a rename, and whatever `edit` does.
fn revision(edit: impl FnOnce(&mut Value)) -> Folder {
    let folder = Folder::new();
    folder.copy("grammar", "next");
    std::fs::remove_file(folder.path("next/overlay.ron")).unwrap();
    let mut core: Value = serde_json::from_str(&folder.read(&format!("next/{CORE}"))).unwrap();
    let capability =
        json!({"enumerant": "SparkleTEST", "value": 65000, "extensions": ["SPV_TEST_sparkle"], "version": "None"});
    entry(&mut core["operand_kinds"], "kind", "Capability")["enumerants"].as_array_mut().unwrap().push(capability);
    // OpExecutionMode has a `mode` of another type.
    let operands = json!([
        {"kind": "IdResult"}, {"kind": "IdRef", "name": "Glitter Type"}, {"kind": "IdRef", "name": "Mode", "quantifier": "?"},
    ]);
    core["instructions"].as_array_mut().unwrap().push(json!({
        "opname": "OpTypeSparkleTEST", "class": "Type-Declaration", "opcode": 65000, "operands": operands,
        "capabilities": ["SparkleTEST"], "version": "None",
    }));
    let renamed = entry(&mut core["instructions"], "opname", "OpConstantNull");
    (renamed["opname"], renamed["aliases"]) = (json!("OpConstantZeroTEST"), json!(["OpConstantNull"]));
    edit(&mut core);
    folder.write(&format!("next/{CORE}"), core.to_string());
    folder
}

#[test]
fn the_vendored_grammar_does_not_differ_from_itself() {
    let folder = Folder::new();
    folder.copy("grammar", "checkout/include/spirv/unified1");
    assert_eq!(folder.run("grammar diff checkout").all(), "0 changes; 0 new instructions with no rule\n");
}

#[test]
fn diff_lists_additions_and_renames_with_the_rules_that_they_touch() {
    let parts = [
        "renamed OpConstantNull",
        "to OpConstantZeroTEST; the old name still works",
        "constant.null",
        "named at: rules/",
        "added   OpTypeSparkleTEST",
        "added   Capability.SparkleTEST",
        "added   Extension.SPV_TEST_sparkle",
    ];
    let folder = revision(|core| {
        let lone = json!({"opname": "OpGlowTEST", "class": "Reserved", "opcode": 65001, "version": "None"});
        core["instructions"].as_array_mut().unwrap().push(lone);
    });
    folder.run("grammar diff next").expect(0, &parts).expect(0, &["no rule OpGlowTEST"]);
}

#[test]
fn a_rule_that_names_a_lost_operand_fails_at_its_own_line() {
    let folder = revision(|core| {
        entry(&mut core["instructions"], "opname", "OpLifetimeStart")["operands"][1]["name"] = json!("Sizes");
    });
    let rule = "[\nRule(id: \"own\", on: \"OpLifetimeStart\", checks: [(require: \"size > 0\", say: \"no\")])\n]";
    folder.write("rules/own.ron", rule);
    folder
        .run("grammar diff next --rules rules")
        .expect(1, &["rules/own.ron:2:60", "`sizes`", "changed OpLifetimeStart"]);
}

#[test]
fn update_replaces_the_files_and_keeps_the_overlay() {
    let folder = revision(|_| ());
    folder.copy("grammar", "grammar");
    let (overlay, gone) = (folder.read("grammar/overlay.ron"), "extinst.nonsemantic.debugbreak.grammar.json");
    std::fs::remove_file(folder.path(&format!("next/{gone}"))).unwrap();
    folder.run("grammar update next --revision test-2").expect(0, &["build again"]);
    assert_eq!(folder.read(&format!("grammar/{CORE}")), folder.read(&format!("next/{CORE}")));
    assert_eq!((folder.read("grammar/overlay.ron"), &folder.read("grammar/VERSION")[..]), (overlay, "test-2\n"));
    assert!(!folder.path(&format!("grammar/{gone}")).exists());

    folder.write(&format!("next/{CORE}"), "{").run("grammar update next --revision test-3").expect(2, &[CORE]);
    assert_eq!(folder.read("grammar/VERSION"), "test-2\n");
}

#[test]
#[ignore = "builds spirule again; run with `cargo test --test upgrade -- --ignored`"]
fn a_build_with_the_new_grammar_runs_a_new_rule_and_its_case() {
    let folder = revision(|_| ());
    let target = concat!(env!("CARGO_TARGET_TMPDIR"), "/upgrade");
    let mut build = folder.command(env!("CARGO"), "build --quiet --offline --bin spirule");
    build.current_dir(ROOT).env("CARGO_TARGET_DIR", target).env("SPIRULE_GRAMMAR", folder.path("next"));
    Run::of(build, b"").expect(0, &[]);

    folder.write("rules/sparkle.ron", RULE).write("cases/sparkle.spvasm", CASE);
    let upgraded = |arguments: &str| Run::of(folder.command(format!("{target}/debug/spirule"), arguments), b"");
    upgraded("rules test --rules rules cases").expect(0, &["1 passed"]);
    upgraded("rules coverage --rules rules cases").expect(0, &[]);
    folder.run("rules check rules").expect(1, &["`OpTypeSparkleTEST` is no opcode"]);
}
