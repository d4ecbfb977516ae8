//! `spirule val`, through the real binary.
#![cfg(feature = "cli")]

mod support;

use serde_json::{Value, json};
use support::{Folder, HEADER, as_saved};

const CONSTANTS: &str = "%float = OpTypeFloat 32\n%vec2 = OpTypeVector %float 2\n%one = OpConstant %float 1\n";

/// One error, on line 7 and instruction 6.
fn broken() -> String {
    format!("{HEADER}{CONSTANTS}  %pair = OpConstantComposite %vec2 %one\n")
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("good.spvasm", HEADER).write("bad.spvasm", broken());
    folder.run("as bad.spvasm -o bad.spv").expect(0, &[]);
    folder
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_examples_are_what_they_claim() {
    let folder = Folder::new();
    folder.copy("examples", ".");
    for environment in ["vulkan1.0", "vulkan1.3"] {
        let run = folder.run(&format!("val triangle.spvasm --target-env {environment}"));
        assert_eq!((run.status, run.all()), (0, format!("valid for {environment}\n")));
    }
    let run = folder.run("val broken-triangle.spvasm --target-env vulkan1.3 --format short");
    run.expect(1, &["error[constant.composite]", "error[location.assignment]: [VUID-", "error[memory.store]"]);
    assert_eq!(run.err.lines().count(), 3);
}

#[test]
fn the_human_format_marks_the_culprit_and_what_is_related() {
    let run = folder().run("val bad.spvasm --quiet");
    let expected = "\
error[constant.composite]: vec2<f32> takes 2 constituents, not 1
 --> bad.spvasm:7:3
  |
5 | %vec2 = OpTypeVector %float 2
  | ----- related instruction
  |
7 |   %pair = OpConstantComposite %vec2 %one
  |   ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  |
  = note: required by SPIR-V 3.3.7

";
    assert_eq!((run.status, &run.out[..], &run.err[..]), (1, "", expected));
}

#[test]
fn a_binary_is_shown_by_instruction_with_friendly_names() {
    let folder = folder();
    folder.run("val bad.spv").expect(1, &["--> bad.spv, instruction 6\n  |\n4 | %v2float = OpTypeVector %float 2"]);
    assert_eq!(
        folder.run("val bad.spv --format short").all(),
        "bad.spv: error[constant.composite]: vec2<f32> takes 2 constituents, not 1 \
         (instruction 6: %4 = OpConstantComposite %v2float %float_1)\n"
    );
}

#[test]
fn the_short_format_starts_with_a_place_that_an_editor_can_open() {
    let folder = folder();
    folder.run("val bad.spvasm --format short").expect(1, &["bad.spvasm:7:3: error[constant.composite]: "]);
    let lined = broken().replace("%float =", "%file = OpString \"a.frag\"\nOpLine %file 12 5\n%float =");
    folder.pipe("as -o lined.spv", lined.as_bytes()).expect(0, &[]);
    let run = folder.run("val lined.spv --format short");
    assert!(run.err.starts_with("a.frag:12:5: error[") && run.err.contains("(lined.spv, instruction 8: "), "{run:?}");
}

#[test]
fn the_column_is_right_far_along_a_line() {
    let line = broken().replace('\n', &" ".repeat(200));
    let place = format!("<stdin>:1:{}", line.find("%pair").unwrap() + 1);
    Folder::new().pipe("val", line.as_bytes()).expect(1, &[&place, "%pair = OpConstantComposite", "^^^^^"]);
}

#[test]
fn a_mark_lies_under_its_text_after_wide_characters_and_on_a_long_line() {
    let marked = |before: &str, after: &str| {
        let line = format!("{before}%f = OpTypeFloat 32 %pair = OpConstantTrue %f{after}");
        let run = Folder::new().pipe("val", format!("{HEADER}{line}\n").as_bytes());
        let mut lines = run.err.lines().skip_while(|line| !line.contains("%pair ="));
        [lines.next(), lines.next()].map(|line| line.unwrap().split_once("| ").unwrap().1.to_owned())
    };
    let [_, mark] = marked("OpName %f \"\u{4e2d}\u{6587}\" ", "");
    assert_eq!(mark, format!("{}{}", " ".repeat(37), "^".repeat(25)));
    let [text, mark] = marked(&" ".repeat(150), &format!(" ; {}", "\u{e9}".repeat(100)));
    assert!(text.starts_with("...") && text.ends_with("...") && text.len() < 145, "{text}");
    assert_eq!(mark.find('^'), text.find("%pair"));
}

#[test]
fn json_has_one_line_for_each_module() {
    let run = folder().run("val good.spvasm bad.spvasm --format json");
    let diagnostic = json!({
        "rule": "constant.composite", "severity": "error", "strict": false, "spec": "SPIR-V 3.3.7", "vuids": [],
        "message": "vec2<f32> takes 2 constituents, not 1", "instructions": [6, 4], "line": 7, "column": 3,
        "excerpts": ["%pair = OpConstantComposite %vec2 %one", "%vec2 = OpTypeVector %float 2"],
    });
    let expected = [
        json!({"path": "good.spvasm", "valid": true, "diagnostics": []}),
        json!({"path": "bad.spvasm", "valid": false, "diagnostics": [diagnostic]}),
    ];
    assert_eq!((run.status, &run.err[..], json_lines(&run.out)), (1, "", expected.into()));
}

#[test]
fn the_summary_names_the_environment_and_what_it_left_out() {
    let folder = folder();
    folder.run("val good.spvasm").expect(0, &["valid for spv1.6; Vulkan's rules were left out"]);
    folder.run("val good.spvasm --target-env vulkan1.2").expect(1, &["invalid for vulkan1.2\n"]).lacks("left out");
    folder.run("val good.spvasm good.spvasm").expect(0, &["all 2 modules are valid"]);
    folder.run("val .").expect(1, &["2 of 3 modules are invalid"]);
    assert_eq!(folder.run("val good.spvasm -q").all(), "");
}

#[test]
fn allow_and_deny_take_ids_groups_and_vuids() {
    let folder = Folder::new();
    folder.copy("examples", ".");
    let rules = |options: &str| {
        let run = folder.run(&format!("val broken-triangle.spvasm --target-env vulkan1.3 --format json {options}"));
        let diagnostics = json_lines(&run.out)[0]["diagnostics"].as_array().unwrap().clone();
        assert_eq!(run.status, i32::from(!diagnostics.is_empty()));
        diagnostics.iter().map(|each| each["rule"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(rules("--allow memory.store"), "constant.composite location.assignment");
    assert_eq!(rules("--allow VUID-StandaloneSpirv-Location-04916"), "constant.composite memory.store");
    assert_eq!(rules("--allow memory --allow constant --allow location"), "");
    assert_eq!(rules("--allow memory --allow constant --deny memory.store"), "location.assignment memory.store");
    folder.run("val triangle.spvasm --allow memory.stor").expect(2, &["\"memory.stor\" is no", "\"memory.store\""]);
    folder.run("val triangle.spvasm --deny memor").expect(2, &["\"memor\" is no rule id, group or VUID"]);
}

#[test]
fn warnings_pass_unless_denied_and_strict_errors_fail_unless_allowed() {
    let folder = folder();
    let rule = |mark: &str| {
        format!(r#"[Rule(id: "own.rule", on: "OpMemoryModel", checks: [(require: "false", say: "no", {mark}: true)])]"#)
    };
    folder.write("warning/own.ron", rule("warning")).write("strict/own.ron", rule("strict"));
    folder.run("val good.spvasm --rules warning").expect(0, &["warning[own.rule]: no"]);
    folder.run("val good.spvasm --rules warning --deny warnings").expect(1, &["error[own.rule]: no"]);
    folder.run("val good.spvasm --rules warning --allow own").expect(0, &[]).lacks("own.rule");
    folder.run("val good.spvasm --rules strict").expect(1, &["error[own.rule]", "spirv-val does not check this"]);
    folder.run("val good.spvasm --rules strict --allow strict").expect(0, &[]);
    folder.run("val good.spvasm --rules strict --allow strict --deny own").expect(1, &["error[own.rule]"]);
}

#[test]
fn folders_come_out_in_order_whatever_the_number_of_jobs() {
    let folder = Folder::new();
    // More than are printed at once.
    let names: Vec<String> = (0..1100).map(|n| format!("all/{}/{n:04}.spvasm", n / 400)).collect();
    for (n, name) in names.iter().enumerate().rev() {
        folder.write(name, if n % 7 == 0 { broken() } else { HEADER.to_owned() });
    }
    folder.write("all/notes.txt", "no module");
    let run = folder.run("val all --format json --jobs 4");
    assert_eq!(json_lines(&run.out).iter().map(|module| module["path"].as_str().unwrap()).collect::<Vec<_>>(), names);
    assert_eq!(folder.run("val all --format json --jobs 1"), run);
}

#[test]
fn files_that_are_read_together_get_the_reports_that_they_get_alone() {
    let folder = folder();
    let binary = std::fs::read(folder.path("bad.spv")).unwrap();
    let mut names = Vec::new();
    // Odd sizes, on both sides of the first read and of how far the command reads ahead.
    for padding in [0, 1, 8000, 8190, 3, 30_000, 2, 100_001, 5] {
        let text = format!("{};{}", broken(), "x".repeat(padding));
        for contents in [text.as_bytes(), &binary, &[], &binary[..binary.len() - 1]] {
            names.push(format!("all/{:02}.spv", names.len()));
            folder.write(names.last().unwrap(), contents);
        }
    }
    let alone: String = names.iter().map(|name| folder.run(&format!("val {name} --format json")).out).collect();
    assert_eq!(json_lines(&alone).len(), names.len());
    assert_eq!(folder.run("val all --format json --jobs 1").out, alone);
}

#[test]
fn bad_files_name_their_cause_and_the_others_are_still_checked() {
    let folder = folder();
    let binary = std::fs::read(folder.path("bad.spv")).unwrap();
    folder.write("all/1.spv", "").write("all/2.spv", "#version 450\nvoid main() {}\n").write("all/3.spv", b"DXBC\0\0");
    folder.write("all/4.spv", &binary[..binary.len() - 4]).write("all/5.spv", &binary[..binary.len() - 1]);
    folder.write("all/6.spvasm", "OpCapability Shadr").write("all/7.spvasm", HEADER).write("all/8.SPV", &binary);
    let causes = ["empty", "GLSL source", "DXIL", "truncated", "not a multiple of 4", "6.spvasm:1:14", "8.SPV"];
    folder.run("val all").expect(1, &causes).expect(1, &["7 of 8 modules are invalid"]);
}

#[test]
fn what_stops_the_command_exits_with_2() {
    let folder = folder();
    folder.write("none/notes.txt", "");
    folder.run("val missing.spv bad.spv").expect(2, &["cannot read \"missing.spv\"", "constant.composite", "1 path "]);
    folder.run("val none").expect(2, &["holds no .spv or .spvasm file"]);
    folder.run("val good.spvasm --target-env vulkan9").expect(2, &["vulkan9"]);
    folder.run("val good.spvasm --rules none").expect(2, &["holds no .ron files"]);
}

#[test]
fn assembly_gives_the_same_report_however_it_was_saved() {
    let folder = Folder::new();
    let clean = folder.pipe("val", broken().as_bytes());
    clean.expect(1, &["<stdin>:7:3"]);
    as_saved(&broken()).iter().for_each(|bytes| assert_eq!(folder.pipe("val -", bytes), clean));
}

#[test]
fn a_hex_dump_is_checked_like_its_binary() {
    let folder = folder();
    let binary = std::fs::read(folder.path("bad.spv")).unwrap();
    let words = binary.chunks(4).map(|word| format!("{:#010x}, ", u32::from_le_bytes(word.try_into().unwrap())));
    assert_eq!(folder.pipe("val", words.collect::<String>().as_bytes()), folder.pipe("val", &binary));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let (folder, hostile) = (Folder::new(), "\x1b]0;x\x07\u{9b}\u{202e}");
    let name = if cfg!(unix) { hostile } else { "plain" };
    let text = format!(
        "{HEADER}OpEntryPoint Vertex %float \"{hostile}\" ; {hostile}\n%file = OpString \"{hostile}\"\n\
         OpSource GLSL 450 %file \"{hostile}\"\nOpLine %file 1 1\n{CONSTANTS}%pair = OpConstantComposite %vec2 %one\n"
    );
    folder.write(&format!("all/{name}.spvasm"), &text).write("all/word.spvasm", format!("OpCapability {hostile}"));
    folder.pipe("as -o all/binary.spv", text.as_bytes()).expect(0, &[]);
    for format in ["human", "short", "json"] {
        // Without colours, escape sequences would be stripped on the way out.
        let mut command = folder.command(env!("CARGO_BIN_EXE_spirule"), &format!("val all --format {format}"));
        command.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR");
        support::Run::of(command, b"")
            .expect(1, &["u{1b}"])
            .lacks("\x1b]")
            .lacks("\x07")
            .lacks("\u{9b}")
            .lacks("\u{202e}");
    }
}

#[test]
fn a_flood_of_errors_stops_at_the_limit() {
    let pairs: String = (0..1200).map(|n| format!("%pair{n} = OpConstantComposite %vec2 %one\n")).collect();
    let folder = Folder::new();
    folder.write("flood.spvasm", format!("{HEADER}{CONSTANTS}{pairs}"));
    folder.run("val flood.spvasm --format short").expect(1, &["stopped at the limit of 1000 errors"]);
    let module = &json_lines(&folder.run("val flood.spvasm --format json").out)[0];
    assert_eq!((&module["truncated"], module["diagnostics"].as_array().unwrap().len()), (&json!(true), 1000));
}
