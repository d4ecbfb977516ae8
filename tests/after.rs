//! The `after` field of a rule.
#![cfg(feature = "load-rules")]

use spirule::text::{AssembleOptions, assemble};
use spirule::{Options, Rules, SetupError, Validator};

fn load(rules: &[(&str, &str)]) -> Result<Rules, SetupError> {
    let rule = |(id, after): &(&str, &str)| {
        format!(r#"Rule(id: "{id}", on: "OpReturn", after: [{after}], checks: [(require: "false", say: "{id}")]),"#)
    };
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("trial.ron"), format!("[{}]", String::from_iter(rules.iter().map(rule))))
        .unwrap();
    Rules::load(&[folder.path().to_owned()])
}

#[test]
fn a_misspelt_name_is_refused() {
    let error = load(&[("trial.first", ""), ("trial.second", r#""trial.frist""#)]).err().unwrap().to_string();
    assert!(error.contains("`trial.frist` is no rule id or group") && error.contains("`trial.first`"), "{error}");
}

#[test]
fn rules_that_come_after_each_other_leave_one_error() {
    let rules = load(&[("trial.first", r#""trial.second""#), ("trial.second", r#""trial.first""#)]).unwrap();
    let text = "OpCapability Shader\n OpCapability Linkage\n OpMemoryModel Logical GLSL450
        %void = OpTypeVoid\n %type = OpTypeFunction %void
        %f = OpFunction %void None %type\n %entry = OpLabel\n OpReturn\n OpFunctionEnd";
    let words = assemble(text, &AssembleOptions { environment: None, preserve_numeric_ids: false }).unwrap().words;
    let report = Validator::with_rules(rules, Options::default()).unwrap().validate(&words);
    assert_eq!(report.diagnostics.len(), 1);
    assert!(report.diagnostics[0].rule.starts_with("trial."));
}
