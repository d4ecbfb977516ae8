//! `spirule rules` and `val --trace`, through the real binary.
#![cfg(feature = "cli")]

mod support;

use std::io::{BufRead, BufReader};
use std::sync::mpsc;
use std::time::Duration;

use support::{Folder, HEADER, ROOT, as_saved};

const RULES: &str = r#"[
Vuids(names: ["Own-None-99001"]),
Table(name: "own_widths", columns: ["key: Int", "word: Text"], rows: [
  ["32", "'usual'"],
  ["64", "'wide'"],
]),
Rule(id: "own.int", on: "OpTypeInt", spec: "Own 1", doc: "Integers are <b>unsigned</b> & plain.", checks: [
  (when: "has(own_widths[width])", require: "!(signedness == 1)", vuid: "@99001",
   say: "a {own_widths[width].word} integer is signed"),
]),
Rule(id: "own.vulkan", on: "OpTypeBool", spec: "Own 2", when: "vulkan", strict: true, checks: [
  (require: "false", say: "<script>no Booleans</script>"),
]),
]"#;

const TEST: &str = "rules test --rules rules cases";

/// Its last instruction, on line 4, fails `own.int`.
fn case(comment: &str) -> String {
    format!("{HEADER}%int = OpTypeInt 32 1 {comment}\n")
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("rules/own.ron", RULES).write("cases/int.spvasm", case("; error[own.int]: usual integer"));
    folder
}

#[test]
fn check_warns_of_what_is_unused_cannot_fail_or_cites_nothing() {
    let folder = folder();
    folder.run("rules check rules --deny-warnings").expect(0, &["loaded 2 checks, with 0 warnings"]);
    let suspect = r#"[
Def(name: "idle() -> Int", is: "1"),
Table(name: "idle_rows", columns: ["key: Int"], rows: [["1"]]),
Rule(id: "own.sure", on: "OpLoad", spec: "Own", checks: [(require: "this is OpLoad | OpStore", say: "x")]),
Rule(id: "own.uncited", on: "OpLoad", checks: [(require: "has(aligned)", say: "x")]),
]"#;
    folder.write("rules/suspect.ron", suspect);
    let warnings = ["Def `idle`", ":2:", "Table `idle_rows`", ":3:", "never fail", ":4:", "no specification", ":5:"];
    folder.run("rules check rules").expect(0, &warnings);
    folder.run("rules check rules --deny-warnings").expect(1, &["4 warnings"]);
}

#[test]
fn a_mistake_stops_every_command_at_its_own_line() {
    let folder = folder();
    folder.write("rules/own.ron", RULES.replace("OpTypeBool", "OpTypeBol"));
    for (command, status) in [("rules check rules", 1), (TEST, 2), ("val --rules rules cases", 2)] {
        folder.run(command).expect(status, &["rules/own.ron:11:29", "`OpTypeBool`"]);
    }
}

#[test]
fn a_file_replaces_the_built_in_one_with_its_path() {
    let folder = Folder::new();
    folder.write("a.spvasm", format!("{HEADER}%float = OpTypeFloat 32\n%null = OpConstantComposite %float"));
    folder.write("rules/core/constants/composites.ron", "[");
    folder.run("rules check rules").expect(1, &["rules/core/constants/composites.ron:1"]);

    // In a whole set, a file that was moved does not meet its built-in twin.
    folder.copy("rules", "rules");
    std::fs::rename(folder.path("rules/core/constants/composites.ron"), folder.path("rules/moved.ron")).unwrap();
    folder.run("val --rules rules a.spvasm").expect(1, &["error[constant.composite]"]);
    std::fs::remove_file(folder.path("rules/WHOLE-SET")).unwrap();
    folder.run("rules check rules").expect(1, &["rules/moved.ron"]);
}

#[test]
fn test_tells_each_way_in_which_a_case_fails() {
    let folder = folder();
    folder.run(TEST).expect(0, &["1 passed, 0 failed\n"]);
    folder.run("rules test cases").expect(1, &["no rule has the id `own.int`", "built-in rules"]);
    for (text, problem) in [
        (case(""), ":4: unexpected error[own.int]: a usual integer is signed"),
        (case("; error[own.int]: odd"), ":4: expected \"odd\" in error[own.int]"),
        (case("; error[own.int]"), ":4: expected \"\" in error[own.int]"),
        (case("; warning[own.int]: usual"), ":4: missing warning[own.int]"),
        (case("; error[own.itn]: usual"), ":4: no rule has the id `own.itn`; the nearest is `own.int`"),
        (format!("{HEADER};error[own.int]: usual"), ":4: missing error[own.int]"),
        (format!("{HEADER}; ---\n; options: --nonsense\n{HEADER}"), ":4: unexpected argument '--nonsense'"),
        (format!("; options: --rules rules\n{HEADER}"), ":1: a case cannot load rules"),
        ("; nothing".to_owned(), ":1: the file holds no module"),
    ] {
        folder
            .write("cases/int.spvasm", text)
            .run(TEST)
            .expect(1, &["cases/int.spvasm", problem, "0 passed, 1 failed"]);
    }
}

#[test]
fn bless_changes_only_substrings_however_the_files_were_saved() {
    let folder = folder();
    let [before, after] = ["; error[own.int]: öld", "; error[own.int]: a usual integer is signed"].map(case);
    for ((before, after), rules) in as_saved(&before).iter().zip(as_saved(&after)).zip(as_saved(RULES)) {
        folder.write("rules/own.ron", rules).write("cases/int.spvasm", before);
        folder.run(&format!("{TEST} --bless")).expect(0, &["blessed"]);
        assert_eq!(std::fs::read(folder.path("cases/int.spvasm")).unwrap(), after);
    }
    let wrong_id = case("; error[own.vulkan]: old");
    folder.write("cases/int.spvasm", &wrong_id).run(&format!("{TEST} --bless")).expect(1, &["missing"]);
    assert_eq!(folder.read("cases/int.spvasm"), wrong_id);

    let latin1 = [b"; caf\xe9\n", before.as_bytes()].concat();
    folder.write("cases/int.spvasm", &latin1).run(&format!("{TEST} --bless")).expect(2, &["neither UTF-8 nor UTF-16"]);
    assert_eq!(std::fs::read(folder.path("cases/int.spvasm")).unwrap(), latin1);
}

#[test]
fn watch_runs_again_on_save_and_outlives_a_mistake() {
    let folder = folder();
    let mut child = folder.command(env!("CARGO_BIN_EXE_spirule"), &format!("{TEST} --watch")).spawn().unwrap();
    let (sender, lines) = mpsc::channel();
    let streams: [Box<dyn std::io::Read + Send>; 2] =
        [Box::new(child.stdout.take().unwrap()), Box::new(child.stderr.take().unwrap())];
    for (stream, sender) in streams.into_iter().zip([sender.clone(), sender]) {
        std::thread::spawn(move || {
            BufReader::new(stream).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
    }
    let prints = |wanted: &str| {
        std::iter::from_fn(|| lines.recv_timeout(Duration::from_secs(60)).ok()).any(|line| line.contains(wanted))
    };
    let save = |text: String| spirule::write_atomically(&folder.path("rules/own.ron"), text.as_bytes()).is_ok();
    let followed = prints("1 passed")
        && save(RULES.replace("signedness", "sign"))
        && prints("error: `sign`")
        && save(RULES.replace("usual", "plain"))
        && prints("0 passed, 1 failed");
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(followed);
}

#[test]
fn coverage_lists_checks_and_rows_until_each_has_failed() {
    let (folder, command) = (folder(), "rules coverage --rules rules cases");
    let gaps = [
        "own.ron:5: no case makes a row of the table own_widths fail",
        "own.ron:12: no case makes a check of own.vulkan",
    ];
    folder.run(command).expect(1, &gaps).lacks("own.ron:4:");
    let triangle = std::fs::read_to_string(format!("{ROOT}/examples/triangle.spvasm")).unwrap();
    let types =
        "%bool = OpTypeBool ; error[own.vulkan]: Booleans\n%long = OpTypeInt 64 1 ; error[own.int]: 99001\n%void =";
    let module = triangle.replace("%void =", types).replace("OpMemoryModel", "OpCapability Int64\nOpMemoryModel");
    folder.write("cases/rest.spvasm", format!("; options: --target-env vulkan1.3\n{module}"));
    folder.run(command).expect(0, &["no failing case: 0"]);
}

#[test]
fn list_filters_by_opcode_environment_group_and_vuid() {
    let folder = folder();
    let ids = |filters: &str| {
        let run = folder.run(&format!("rules list --rules rules {filters}"));
        run.out.lines().map(|line| line.split(' ').next().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(ids("--group own"), "own.int own.vulkan");
    assert_eq!(ids("--group own --opcode OpTypeBool"), "own.vulkan");
    assert_eq!(ids("--group own --target-env opencl2.2"), "own.int");
    assert_eq!(ids("--vuid 99001"), "own.int");
    let strict = ids("--group strict");
    assert!(strict.contains("own.vulkan") && !strict.contains("own.int"));
    folder.run("rules list --rules rules --vuids").expect(0, &["VUID-Own-None-99001: own.int"]);
    folder.run("rules list --opcode OpLod").expect(2, &["\"OpLoad\""]);
    folder.run("rules list --group constnat").expect(2, &["\"constant\""]);
}

#[test]
fn explain_gives_the_requirement_the_source_and_an_example() {
    let folder = folder();
    let explain = |name: &str| folder.run(&format!("rules explain {name} --rules rules --cases cases"));
    let requirement = "when `has(own_widths[width])`: `!(signedness == 1)` must hold (Own 1; VUID-Own-None-99001)";
    for name in ["own.int", "VUID-Own-None-99001", "OpTypeInt"] {
        explain(name).expect(0, &[requirement, "rules/own.ron:7\nRule(id: ", "fails at cases/int.spvasm:4\n%int ="]);
    }
    explain("own").expect(0, &["own is a group", "own.int", "own.vulkan"]);
    explain("own.itn").expect(2, &["\"own.int\""]);
    explain("OpFRem").expect(0, &["the result must be a float scalar or vector", "fails at tests/cases/"]);
    explain("4212").expect(0, &["VUID-FragCoord-FragCoord-04212 is cited at", "[\"FragCoord\""]);
}

#[test]
fn trace_shows_each_part_whether_the_rule_fails_or_not() {
    let folder = folder();
    folder.write("a.spvasm", case("\n%uint = OpTypeInt 32 0"));
    folder.run("val a.spvasm --rules rules --trace own.int").expect(
        1,
        &[
            "own.int FAILS on line 4: %int = OpTypeInt 32 1",
            "own.ron:8: signedness  =>  1",
            "!(signedness == 1)  =>  false",
            "own.int passes on line 5",
            "ran 2 times",
        ],
    );
    folder.run("val a.spvasm --rules rules --trace own.itn").expect(2, &["\"own.int\""]);
}

#[test]
fn the_pages_escape_their_text_and_link_only_to_each_other() {
    let folder = folder();
    folder.run("rules docs -o site --rules rules --cases cases").expect(0, &["site/index.html"]);
    assert!(folder.read("site/rules/own.int.html").contains("are &lt;b&gt;unsigned"));
    assert!(folder.read("site/rules/own.int.html").contains("%int = OpTypeInt 32 1"));
    assert!(folder.read("site/opcodes/OpTypeBool-20.html").contains("&lt;script&gt;no Booleans"));
    for page in
        walkdir::WalkDir::new(folder.path("site")).into_iter().flatten().filter(|page| page.file_type().is_file())
    {
        let text = std::fs::read_to_string(page.path()).unwrap();
        assert!(!text.contains("<b>") && !text.contains("<script>"), "{page:?}");
        for link in text.split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap()) {
            assert!(page.path().with_file_name(link).is_file(), "{page:?} links to {link}");
        }
    }
}

#[test]
fn the_house_rules_example_is_clean_passing_and_covered() {
    let folder = Folder::new();
    folder.copy("examples", ".");
    let readme = folder.read("house-rules/README.md");
    let commands: Vec<&str> = readme.lines().filter_map(|line| line.strip_prefix("spirule ")).collect();
    assert_eq!(commands.len(), 4);
    for arguments in commands {
        let mut command = folder.command(env!("CARGO_BIN_EXE_spirule"), arguments);
        command.current_dir(folder.path("house-rules"));
        support::Run::of(command, b"").expect(0, &[]).lacks("warning:");
    }
}

#[test]
fn the_page_of_facts_is_current() {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/facts.md")).unwrap();
    let current = Folder::new().run("rules facts").out;
    assert!(page.lines().eq(current.lines()), "docs/facts.md is stale; run `cargo run -- rules facts > docs/facts.md`");
}

/// A block whose first line is a comment with a path is that file. In a `console` block, `$` starts a command and
/// the rest is what it prints.
#[test]
fn the_tutorial_works_as_written() {
    let (folder, mut commands) = (Folder::new(), 0);
    let page = std::fs::read_to_string(format!("{ROOT}/docs/tutorial.md")).unwrap().replace('\r', "");
    for (language, block) in page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()) {
        if language != "console" {
            folder.write(block.lines().next().unwrap().trim_start_matches(['/', ';', ' ']), block);
            continue;
        }
        for (arguments, shown) in block.split("$ spirule ").skip(1).map(|step| step.split_once('\n').unwrap()) {
            assert_eq!(folder.run(arguments).all().trim_end(), shown.trim_end(), "spirule {arguments}");
            commands += 1;
        }
    }
    assert!(commands >= 6);
}
