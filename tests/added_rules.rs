//! Folders that add rules to the built-in ones: what they can use, and what they cannot change.
#![cfg(feature = "cli")]

mod support;

use std::path::Path;

use spirule::loader::{RuleSources, built_in_inputs};
use spirule::workbench::CaseFile;
use spirule::{Input, Options, Validator};
use support::Folder;

const MODULE: &str = "OpCapability Shader\n OpCapability Linkage\n OpMemoryModel Logical GLSL450
    %uint = OpTypeInt 32 0\n %float = OpTypeFloat 32\n %pair = OpTypeVector %float 2\n %one = OpConstant %float 1
    %short = OpConstantComposite %pair %one";

/// One name of each kind that the built-in files or the grammar have too.
const HIDING: &str = r#"[
Def(name: "vulkan() -> Int", is: "7"),
Def(name: "position(x: Id) -> Int", is: "8"),
Def(name: "part(t: Type, i: Int) -> Int", is: "9"),
Pattern(name: "float", is: "it is OpTypeInt", say: "no float at all"),
Set(name: "Holder", of: "Vector"),
Set(name: "Vector", of: "OpTypeFloat"),
Set(name: "Placed", of: "OpTypeInt"),
Enum(name: "Composite", of: ["Shader", "ScalarLayout"]),
Def(name: "own_width(t: Placed, c: Composite) -> Int", is: "t.width + c as Int"),
Rule(id: "own.meanings", on: "OpTypeVector", spec: "-", checks: [
  (require: "false", warning: true, say: "own: {vulkan} {position} {part(this, 0)} {element is float} {element is Holder}
     {own_width(every(Placed)[0], ScalarLayout)} {Shader}; built-in: {this is floats} {cap(Shader)}"),
]),
]"#;

#[test]
fn a_name_that_is_also_built_in_has_the_folders_meaning_there_and_nowhere_else() {
    let folder = Folder::new();
    folder.write("own/hiding.ron", HIDING).write("module.spvasm", MODULE);
    let built_in = folder.run("val --format short -q module.spvasm").all();
    assert!(built_in.contains("constant.composite"), "{built_in}");
    let meanings = "own: 7 8 9 false true 33 Shader; built-in: true true";
    folder.run("val --format short --rules own module.spvasm").expect(1, &[meanings, &built_in]);
    let warnings = ["vulkan", "position", "part", "float", "Vector", "Placed"].map(|name| format!("built-in `{name}`"));
    folder.run("rules check own").expect(0, &warnings.each_ref().map(String::as_str));
    folder.run("rules check --deny-warnings own").expect(1, &[]);
}

#[test]
fn a_whole_set_still_loads_when_a_fact_takes_one_of_its_names() {
    let folder = Folder::new();
    let rules = r#"[Def(name: "reachable(b: Id) -> Int", is: "5"),
        Rule(id: "own", on: "OpTypeInt", checks: [(require: "false", say: "it is {reachable}")])]"#;
    folder.write("own/WHOLE-SET", "").write("own/all.ron", rules).write("module.spvasm", MODULE);
    folder.run("val --rules own module.spvasm").expect(1, &["it is 5"]);
}

#[test]
fn an_added_rule_can_come_after_a_built_in_one_and_all_that_it_comes_after() {
    let folder = Folder::new();
    let rules =
        r#"[Rule(id: "own", on: "OpFunction", after: ["cfg.loop"], checks: [(require: "false", say: "mine")])]"#;
    let function = |end| {
        format!(
            "{MODULE} %one\n %void = OpTypeVoid\n %type = OpTypeFunction %void
        %main = OpFunction %void None %type\n %entry = OpLabel\n {end}\n OpFunctionEnd"
        )
    };
    folder.write("own/after.ron", rules);
    folder.write("sound.spvasm", function("OpReturn")).write("astray.spvasm", function("OpBranch %entry"));
    folder.run("val --rules own sound.spvasm").expect(1, &["mine"]);
    folder.run("val --rules own astray.spvasm").expect(1, &["cfg.label"]).lacks("mine");
}

/// Loading added files reads only the built-in declarations that they mention. A copy of a built-in file mentions many.
#[test]
fn added_files_mean_the_same_as_when_every_file_is_checked_with_them() {
    for name in ["core/layout/explicit", "core/operations/arithmetic", "vulkan/builtins/stages"] {
        let file = built_in_inputs().rules.into_iter().find(|file| file.name == format!("{name}.ron")).unwrap();
        let folder = Folder::new();
        folder.write("own/copy.ron", file.text.replace("(id: \"", "(id: \"copy."));
        let mut sources = RuleSources::with_folders(&[folder.path("own")]).unwrap();
        let quick = sources.rules().unwrap();
        sources.extends_built_in = false;
        let whole = sources.rules().unwrap();
        let own_copies = quick.program().defs.len() > whole.program().defs.len();
        assert!(own_copies, "{name} was checked with every file");
        let mut copied = 0;
        for case in CaseFile::find(Path::new("tests/cases").join(name).parent().unwrap()).unwrap() {
            for module in case.modules() {
                // With the originals allowed, no repeated message hides that of a copy.
                let allow = whole.program().ids.iter().filter_map(|id| Some(id.strip_prefix("copy.")?.to_owned()));
                let options = Options { allow: allow.collect(), ..case.options(module.clone()).unwrap() };
                let Ok(input) = Input::from_bytes(case.text[module].as_bytes(), options.environment) else { continue };
                let [found, expected] = [&quick, &whole]
                    .map(|rules| Validator::with_rules(rules.clone(), options.clone()).unwrap().validate_input(&input));
                assert_eq!(found.to_string(), expected.to_string(), "{:?}", case.path);
                copied += found.diagnostics.iter().filter(|each| each.rule.starts_with("copy.")).count();
            }
        }
        assert!(copied > 0, "no case fails a rule of {name}");
    }
}
