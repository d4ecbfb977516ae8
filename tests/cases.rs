//! Runs each file under tests/cases through the compiled checkers and through the interpreter.

use std::path::Path;
use std::sync::LazyLock;

use spirule::Rules;
use spirule::workbench::CaseFile;

fn run(path: &Path, rules: &Rules) -> datatest_stable::Result<()> {
    let file = CaseFile::read(path)?;
    let mismatches: Vec<String> = file.run(rules).mismatches.iter().map(|each| file.describe(each)).collect();
    assert!(mismatches.is_empty(), "\n{}", mismatches.join("\n"));
    Ok(())
}

fn compiled(path: &Path) -> datatest_stable::Result<()> {
    run(path, &Rules::default())
}

fn interpreted(path: &Path) -> datatest_stable::Result<()> {
    static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::load(&["rules".into()]).unwrap());
    run(path, &RULES)
}

datatest_stable::harness! {
    { test = compiled, root = "tests/cases", pattern = r"\.spvasm$" },
    { test = interpreted, root = "tests/cases", pattern = r"\.spvasm$" },
}
