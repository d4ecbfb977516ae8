//! Each built-in pass alone.

use spirule::reduce::{Reducer, Settings};

use super::*;

/// Runs the passes with these names on the shader, as far as the test allows.
fn only(names: &[&str], test: impl Fn(&[u32]) -> bool + Sync) -> Vec<u32> {
    let validator = validator();
    let mut reducer = Reducer::new(&validator, Settings::default());
    reducer.passes.retain(|pass| names.contains(&pass.name()));
    let reduced = reducer.run(&words(SHADER), &test).unwrap().words;
    assert!(validator.is_valid(&reduced));
    reduced
}

#[test]
fn each_pass_removes_its_own_kind() {
    let expectations = [
        ("remove entry points with their code", Op::Function, 2),
        ("remove entry points", Op::EntryPoint, 1),
        ("remove what is unused", Op::Name, 0),
        ("remove instructions", Op::Load, 0),
        ("remove all control flow", Op::Label, 3),
        ("inline functions", Op::FunctionCall, 0),
        ("remove parameters", Op::FunctionParameter, 0),
        ("remove declarations", Op::Extension, 0),
        ("collapse constructs", Op::Switch, 0),
        ("fold branches", Op::BranchConditional, 0),
        ("turn loops into selections", Op::LoopMerge, 0),
        ("return early", Op::Branch, 0),
        ("remove switch cases", Op::FMul, 0),
        ("remove calls", Op::FunctionCall, 0),
        ("remove instructions with their users", Op::AccessChain, 0),
        ("bypass instructions", Op::FNegate, 0),
    ];
    for (pass, op, left) in expectations {
        assert!(count(&words(SHADER), op) > left);
        let reduced = only(&[pass], |words| pass != "remove entry points with their code" || has(Op::FDiv)(words));
        assert_eq!(count(&reduced, op), left, "{pass}");
    }
}

#[test]
fn blocks_merge_once_their_branches_are_folded() {
    let reduced = only(&["collapse constructs", "merge blocks"], |_| true);
    assert_eq!((count(&reduced, Op::Label), count(&reduced, Op::Phi)), (3, 0));
}

#[test]
fn later_members_move_up() {
    let (data, scale) = (id("Data"), id("scale"));
    let passes = ["remove instructions", "remove struct members"];
    let reduced = only(&passes, |words| Module::decode(words).definition(scale).is_some());
    let module = Module::decode(&reduced);
    assert_eq!(module.definition(data).unwrap().operand_words(), [id("float")]);
    assert_eq!(module.definition(id("scale_at")).unwrap().operand_words(), [id("data"), id("zero")]);
    let offsets: Vec<_> = module.every(Op::MemberDecorate).iter().map(|each| each.operand_words()).collect();
    assert_eq!(offsets, [[data, 0, spirule::grammar::values::Decoration::Offset, 8]]);
}

#[test]
fn operands_become_constants_or_earlier_values() {
    let operands = |pass| Module::decode(&only(&[pass], |_| true)).every(Op::FMul)[0].operand_words().to_vec();
    assert_eq!(operands("replace operands with constants"), [id("half"); 2]);
    assert_eq!(operands("replace operands with earlier values"), [id("scale"); 2]);
}
