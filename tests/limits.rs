//! Input past a limit is refused with the limit's name, and input within it is handled on a small stack.
#![cfg(feature = "load-rules")]

use spirule::{Input, MAX_DIAGNOSTICS, Options, Report, Validator};

const HEADER: &str = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450\n";

fn validate(options: Options, text: &str) -> Result<Report, String> {
    let work = || {
        let validator = Validator::new(options).map_err(|error| error.to_string())?;
        Ok(validator.validate_input(&Input::from_bytes(text.as_bytes(), None).unwrap()))
    };
    let thread = std::thread::Builder::new().stack_size(256 * 1024);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap())
}

/// Runs a rule that requires `condition`, beside these items.
fn with_rule(condition: &str, items: &str) -> Result<Report, String> {
    let folder = tempfile::tempdir().unwrap();
    let rule = format!(r#"Rule(id: "trial", on: "module", checks: [(require: "{condition}", say: "failed")])"#);
    std::fs::write(folder.path().join("trial.ron"), format!("[{rule},\n{items}]")).unwrap();
    validate(Options { rules: vec![folder.path().to_owned()], ..Options::default() }, HEADER)
}

fn lines(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|number| line(number, number + 1) + "\n").collect()
}

#[test]
fn a_rule_without_end_is_stopped_and_named() {
    let defs = r#"Def(name: "t_deep(n: Int) -> Bool", is: "t_deep(n + 1)", on_cycle: "true"),
        Def(name: "t_wide(n: Int) -> Bool", is: "n > 1 << 60 || t_wide(2 * n) && t_wide(2 * n + 1)")"#;
    for condition in [
        "t_deep(0)",
        "t_wide(1)",
        "all(n in 0..1 << 62: n >= 0)",
        "len(closure(n in [0]: [n + 1])) > 0",
        "len(fold(all = [1], n in 0..60: all + all)) > 0",
    ] {
        let report = with_rule(condition, defs).unwrap();
        let [only] = &report.diagnostics[..] else { panic!("{condition}: {report:?}") };
        assert_eq!(only.rule, "limit.runaway-rule");
        assert!(only.message.starts_with("the rule trial passed the limit") && !report.is_valid());
    }
}

#[test]
fn deep_rules_within_the_limits_run() {
    let chain = lines(1000, |n, next| format!(r#"Def(name: "t_{n}(x: Int) -> Int", is: "t_{next}(x) + 1"),"#));
    let defs = chain
        + r#"Def(name: "t_1000(x: Int) -> Int", is: "if x == 0 { 0 } else { t_down(x) }"),
        Def(name: "t_down(x: Int) -> Int", is: "if x == 0 { 0 } else { t_down(x - 1) + 1 }")"#;
    let report = with_rule(&format!("t_0(9000){} != 10240", " + 1".repeat(240)), &defs).unwrap();
    assert_eq!(report.errors().map(|error| &error.message[..]).collect::<Vec<_>>(), ["failed"]);
}

#[test]
fn rules_past_the_limits_do_not_load() {
    let doubling = lines(20, |n, next| {
        format!(r#"Pattern(name: "t_{n}(x: Int)", is: "it is t_{next}(x) & t_{next}(x)", say: "one"),"#)
    }) + r#"Pattern(name: "t_20(x: Int)", is: "it > x", say: "one")"#;
    let cases = lines(300, |n, _| format!(r#""{n}": "1","#));
    let cases = format!(r#"Def(name: "t_cases(n: Int) -> Int", cases: {{{cases}}})"#);
    for (condition, items, reason) in [
        ("1 + ".repeat(4000) + "1 > 0", "", "nest more than 256 deep"),
        ("!".repeat(16_000) + "true", "", "nest more than 256 deep"),
        ("let a = 1; ".repeat(1400) + "true", "", "nest more than 256 deep"),
        ("if ".repeat(5000), "", "error"),
        (format!("all({}n in 0..1: true)", "a = 1, ".repeat(300)), "", "nest more than 256 deep"),
        ("true".to_owned(), &cases, "nest more than 256 deep"),
        ("true && ".repeat(100_000) + "true", "", "more than 16384 bytes"),
        ("(".repeat(41), "", "more than 40 deep"),
        ("all(x in ".repeat(39), "", "expected"),
        ("let n = 1; n is t_0(n)".to_owned(), &doubling, "more than 20000 expressions"),
    ] {
        let error = with_rule(&condition, items).expect_err(reason);
        assert!(error.contains(reason), "{reason}: {error}");
    }
}

#[test]
fn a_limit_on_checking_cannot_be_allowed() {
    let allowing = |name: &str| Options { allow: vec![name.to_owned()], ..Options::default() };
    for (rule, case) in [
        ("limit.group-expansion", include_str!("cases/core/module/group-expansion.spvasm")),
        ("limit.static-uses", include_str!("cases/core/module/static-uses.spvasm")),
    ] {
        assert!(validate(allowing(rule), case).unwrap_err().contains("cannot be allowed"));
        assert!(validate(allowing("limit"), case).unwrap().errors().any(|error| error.rule == rule));
    }
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    // Pages that are never touched take no memory.
    let mut words = vec![0u32; spirule::binary::Module::MAX_WORDS + 1];
    assert!(Input::from_bytes(bytemuck::cast_slice(&words), None).unwrap_err().message.contains("limit of 1 GiB"));
    words[0] = spirule::binary::MAGIC;
    let report = Validator::new(Options::default()).unwrap().validate(&words);
    assert!(report.diagnostics[0].message.contains("past the limit"));
}

#[test]
fn errors_stop_at_their_limit() {
    let errors = lines(3 * MAX_DIAGNOSTICS, |n, _| format!("%t{n} = OpTypeVector %int 1"));
    let report = validate(Options::default(), &format!("{HEADER}%int = OpTypeInt 32 0\n{errors}")).unwrap();
    assert!(report.truncated && !report.is_valid() && report.diagnostics.len() <= MAX_DIAGNOSTICS);
}

#[test]
fn deep_modules_need_no_deep_stack() {
    const DEPTH: usize = 10_000;
    let types = lines(DEPTH, |n, next| format!("%t{next} = OpTypeArray %t{n} %one"));
    let copies =
        lines(DEPTH, |n, next| format!("OpBranch %b{n} %b{n} = OpLabel %p{next} = OpCopyObject %pointer %p{n}"));
    let calls = lines(DEPTH, |n, next| {
        format!(
            "%c{n} = OpFunctionCall %void %f{next} OpReturn OpFunctionEnd %f{next} = OpFunction %void None %fn %s{next} = OpLabel"
        )
    });
    let text = format!(
        "{HEADER}%void = OpTypeVoid %fn = OpTypeFunction %void %t0 = OpTypeInt 32 0 %one = OpConstant %t0 1 {types}
        %null = OpConstantNull %t{DEPTH} %pointer = OpTypePointer Function %t{DEPTH}
        %f0 = OpFunction %void None %fn %s0 = OpLabel %p0 = OpVariable %pointer Function {copies}
        OpStore %p{DEPTH} %null {calls} OpReturn OpFunctionEnd"
    );
    assert_eq!(validate(Options::default(), &text), Ok(Report::default()));
    let report = validate(Options::default(), &text.replace("%null %c0", "%one %c0")).unwrap();
    assert_eq!(report.errors().count(), 1);
}

#[test]
fn of_many_undecodable_instructions_the_earliest_are_reported() {
    // Two operations in turn, each with a word too many. The decoder goes through one operation at a time.
    let instructions = [[2 << 16 | 253, 0], [2 << 16 | 252, 0]].repeat(30_000);
    let words = [&[0x0723_0203, 0x1_0000, 0, 1, 0], instructions.as_flattened()].concat();
    let module = spirule::binary::Module::decode(&words);
    let reported: Vec<usize> = module.errors().iter().filter_map(|error| error.instruction).collect();
    assert_eq!(reported, Vec::from_iter(0..10_000));
}
