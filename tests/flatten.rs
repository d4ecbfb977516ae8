//! Replacing decoration groups, and the editable form underneath.

use std::assert_matches;
use std::borrow::Cow;

use spirule::edit::{Additions, Instruction, Module, TooLarge, Word};
use spirule::grammar::Op;
use spirule::text::{AssembleOptions, assemble};
use spirule::{FlattenError, flatten};

fn module(annotations: &str) -> Vec<u32> {
    let source = format!(
        "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
        {annotations}
        %1 = OpTypeFloat 32  %2 = OpTypeStruct %1 %1  %3 = OpTypeStruct %1  %4 = OpTypeInt 32 0  %20 = OpConstant %4 8"
    );
    assemble(&source, &AssembleOptions { environment: None, preserve_numeric_ids: true }).unwrap().words
}

const GROUPED: &str = r#"OpName %10 "group"
    OpDecorate %10 RelaxedPrecision  OpDecorateString %10 UserSemantic "a"  %10 = OpDecorationGroup
    OpGroupMemberDecorate %10 %2 1
    OpDecorate %11 Block  %11 = OpDecorationGroup  OpGroupDecorate %11 %2 %3"#;

const FLAT: &str = r#"OpMemberDecorate %2 1 RelaxedPrecision  OpMemberDecorateString %2 1 UserSemantic "a"
    OpDecorate %2 Block  OpDecorate %3 Block"#;

#[test]
fn groups_become_direct_decorations() {
    assert_eq!(flatten(&module(GROUPED)).unwrap(), module(FLAT));
    let swapped: Vec<u32> = module(GROUPED).iter().map(|word| word.swap_bytes()).collect();
    assert_eq!(flatten(&swapped).unwrap(), module(FLAT));
}

#[test]
fn repeats_and_unused_groups_leave_nothing() {
    let words = module(
        "OpDecorate %2 Block  OpDecorate %10 Block  %10 = OpDecorationGroup  OpGroupDecorate %10 %2 %3 %3
        OpDecorate %11 Flat  %11 = OpDecorationGroup",
    );
    assert_eq!(flatten(&words).unwrap(), module("OpDecorate %2 Block  OpDecorate %3 Block"));
}

#[test]
fn ids_go_to_targets_but_not_to_members() {
    let group = "OpDecorateId %10 AlignmentId %20  %10 = OpDecorationGroup";
    let words = module(&format!("{group} OpGroupDecorate %10 %3"));
    assert_eq!(flatten(&words).unwrap(), module("OpDecorateId %3 AlignmentId %20"));
    let words = module(&format!("{group} OpGroupMemberDecorate %10 %3 0"));
    assert_matches!(flatten(&words), Err(FlattenError::IdOnMember(10)));
}

#[test]
fn a_module_without_groups_is_not_copied_or_read_to_its_end() {
    let mut words = module(FLAT);
    words.extend([5 << 16 | Op::Function.number(), 0, 0, 0, 0, 0]);
    assert_matches!(flatten(&words), Ok(Cow::Borrowed(same)) if std::ptr::eq(same, &words[..]));
}

#[test]
fn damage_is_an_error() {
    let words = module(FLAT);
    for damaged in [&[][..], &words[..3], &words[..words.len() - 1], &[&words[..], &[0]].concat()] {
        assert_matches!(flatten(damaged), Err(FlattenError::Malformed(_)));
    }
}

#[test]
fn the_editable_form_gives_back_any_layout() {
    let words = module(&format!("%30 = OpLabel {GROUPED} OpCapability Int8 OpStore %98 %99"));
    assert_eq!(Module::parse(&words).unwrap().to_words().unwrap(), words);
}

#[test]
fn additions_share_only_what_is_undecorated() {
    let module = Module::parse(&module("OpDecorate %3 Block")).unwrap();
    let mut additions = Additions::new(&module);
    assert_eq!(additions.type_id(Op::TypeStruct, [Word::Id(1), Word::Id(1)]), 2);
    assert_eq!(additions.type_id(Op::TypeStruct, [Word::Id(1)]), 21);
}

#[test]
fn edits_past_the_binary_form_are_errors() {
    let mut module = Module::parse(&module("")).unwrap();
    module.header.bound = u32::MAX;
    let mut additions = Additions::new(&module);
    additions.fresh_id();
    assert_eq!(additions.apply(&mut module), Err(TooLarge::Bound));
    module.instructions.push(Instruction::new(Op::Nop, vec![Word::Literal(0); 65535]));
    assert_eq!(module.to_words(), Err(TooLarge::Instruction(Op::Nop)));
}

#[test]
#[cfg(feature = "cli")]
fn the_command_writes_only_for_valid_input() {
    let folder = tempfile::tempdir().unwrap();
    let run = |words: &[u32]| {
        std::fs::write(folder.path().join("in"), bytemuck::cast_slice(words)).unwrap();
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_spirule"));
        let output = command.current_dir(&folder).args(["flatten", "in", "-o", "out"]).output().unwrap();
        (output.status.code(), std::fs::read(folder.path().join("out")).ok())
    };
    assert_eq!(run(&module("%30 = OpTypeSampler %31 = OpConstantNull %30")), (Some(1), None));
    let valid = module("OpDecorate %11 Block  %11 = OpDecorationGroup  OpGroupDecorate %11 %3");
    assert_eq!(run(&valid), (Some(0), Some(bytemuck::cast_slice(&module("OpDecorate %3 Block")).to_vec())));
}
