//! The assembler and the disassembler.

use spirule::binary::{MAGIC, Malformed, Module};
use spirule::text::{AssembleOptions, DisassembleOptions, Names, assemble, disassemble, instruction_text};

const PRESERVE: AssembleOptions = AssembleOptions { environment: None, preserve_numeric_ids: true };

fn words(source: &str) -> Vec<u32> {
    assemble(source, &PRESERVE).unwrap_or_else(|error| panic!("{error} in {source}")).words
}

fn body(source: &str) -> Vec<u32> {
    words(source)[5..].to_vec()
}

fn bare() -> DisassembleOptions {
    DisassembleOptions { no_header: true, no_indent: true, ..Default::default() }
}

fn raw() -> DisassembleOptions {
    DisassembleOptions { raw_ids: true, ..bare() }
}

fn text(words: &[u32], options: DisassembleOptions) -> String {
    disassemble(&Module::decode(words), &options).unwrap()
}

fn lines(source: &str) -> Vec<String> {
    let words = words(source);
    let module = Module::decode(&words);
    let names = Names::friendly(&module);
    module.instructions().map(|instruction| instruction_text(instruction, &names)).collect()
}

#[test]
fn encodes_each_kind_of_operand() {
    assert_eq!(words("%9 = OpTypeVoid"), [MAGIC, 0x1_0600, 0, 10, 0, 2 << 16 | 19, 9]);
    assert_eq!(body(r#"OpName %1 "a\"\\;""#), [4 << 16 | 5, 1, 0x3b5c_2261, 0]);
    assert_eq!(body("OpStore %1 %2 MakePointerAvailable|Aligned 16 %3"), [6 << 16 | 62, 1, 2, 10, 16, 3]);
    assert_eq!(body("OpExecutionMode %1 LocalSize 010 0x10 +10"), [6 << 16 | 16, 1, 17, 8, 16, 10]);
    assert_eq!(body("%2 = OpSpecConstantOp %1 IAdd %3 %4"), [6 << 16 | 52, 1, 2, 128, 3, 4]);
    assert!(body(r#"%1 = OpExtInstImport "GLSL.std.450" %3 = OpExtInst %2 %1 Sqrt %4"#).ends_with(&[2, 3, 1, 31, 4]));
    assert!(body("%1 = OpTypeInt 64 1 %2 = OpUndef %1 OpSwitch %2 %3 -2 %4").ends_with(&[3, !1, !0, 4]));
    assert_eq!(body("%2 = OpConstant !7 1.0 -1 \"a\""), [6 << 16 | 43, 7, 2, 0x3f80_0000, !0, 97]);
    assert_eq!(body("OpUnknown(999, 3) %5 6 OpNop"), [3 << 16 | 999, 5, 6, 1 << 16]);
}

#[test]
fn numbers_ids_by_first_mention_or_around_preserved_ones() {
    let source = "OpGroupDecorate %a %2 %b %1 %a";
    let assembly = assemble(source, &AssembleOptions::default()).unwrap();
    assert_eq!(assembly.words[6..], [1, 2, 3, 4, 1]);
    assert_eq!(assembly.names().collect::<Vec<_>>(), [(1, "a"), (2, "2"), (3, "b"), (4, "1")]);
    assert_eq!(assembly.names().collect::<Names>().get(3), "b");
    assert_eq!(body(source)[1..], [3, 2, 4, 1, 3]);
    assert_eq!(words("%4000000000 = OpTypeVoid")[3], 4_000_000_001);
}

#[test]
fn each_instruction_has_its_span() {
    let source = "  %a = OpTypeInt 32\n 0 ; note\nOpNop !0x20011 1 !0x10000\nOpUnknown(0, 1)";
    let spans = assemble(source, &PRESERVE).unwrap().spans;
    let texts: Vec<_> = spans.into_iter().map(|span| &source[span]).collect();
    assert_eq!(texts, ["%a = OpTypeInt 32\n 0", "OpNop", "!0x20011 1", "!0x10000", "OpUnknown(0, 1)"]);
}

#[test]
fn the_version_comes_from_the_option_or_else_a_leading_comment() {
    let source = "; SPIR-V\n; Version: 1.3\nOpNop";
    assert_eq!(words(source)[1], 0x1_0300);
    assert_eq!(words("OpNop\n; Version: 1.3")[1], 0x1_0600);
    let options = AssembleOptions { environment: "vulkan1.0".parse().ok(), ..PRESERVE };
    assert_eq!(assemble(source, &options).unwrap().words[1], 0x1_0000);
}

#[test]
fn literals_have_the_bits_of_their_type() {
    for (ty, literal, bits, printed) in [
        ("Int 16 1", "0xffff", &[!0u32][..], "-1"),
        ("Int 16 0", "0xffff", &[0xffff], "65535"),
        ("Int 64 1", "-9223372036854775808", &[0, 1 << 31], "-9223372036854775808"),
        ("Float 32", "0.1", &[0x3dcc_cccd], "0.100000001"),
        ("Float 32", "1e10", &[0x5015_02f9], "1e+10"),
        ("Float 32", "-0", &[1 << 31], "-0"),
        ("Float 32", "0x1.8p+128", &[0x7fc0_0000], "0x1.8p+128"),
        ("Float 32", "0x.8p-148", &[1], "0x1p-149"),
        ("Float 32", "-0x1p-9999999999999999999999", &[1 << 31], "-0"),
        ("Float 64", "0.1", &[0x9999_999a, 0x3fb9_9999], "0.10000000000000001"),
        ("Float 16", "65535", &[0x7bff], "0x1.ffcp+15"),
        ("Float 16 BFloat16KHR", "3.14159", &[0x4049], "0x1.92p+1"),
        ("Float 8 Float8E4M3EXT", "-448", &[0xfe], "-0x1.cp+8"),
        ("Float 8 Float8E5M2EXT", "0x1p+16", &[0x7c], "0x1p+16"),
        ("Int 8 0", "!256", &[256], "!0x00000100"),
    ] {
        let words = words(&format!("%1 = OpType{ty} %2 = OpConstant %1 {literal}"));
        assert!(words.ends_with(bits), "{ty} {literal}: {words:x?}");
        assert_eq!(text(&words, raw()), format!("%1 = OpType{ty}\n%2 = OpConstant %1 {printed}\n"));
    }
}

#[test]
fn every_float_survives_a_round_trip() {
    let scattered = |n: u64| n.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    for (ty, width) in
        [("8 Float8E4M3EXT", 8), ("8 Float8E5M2EXT", 8), ("16", 16), ("16 BFloat16KHR", 16), ("32", 32), ("64", 64)]
    {
        let mut module = words(&format!("%1 = OpTypeFloat {ty}"));
        for n in 0..1u64 << width.min(13) {
            let bits = if width == 8 { n } else { scattered(n) >> (64 - width) };
            module.extend([(4 + width / 64) << 16 | 43, 1, n as u32 + 2, bits as u32]);
            module.extend((width == 64).then_some((bits >> 32) as u32));
        }
        let text = text(&module, raw());
        assert!(!text.contains('!'), "{ty}");
        assert!(body(&text) == module[5..], "{ty}");
    }
}

#[test]
fn errors_name_the_cause_and_point_at_it() {
    let too_long = format!("OpSourceExtension \"{}\"", "a".repeat(1 << 18));
    for (source, culprit, message) in [
        ("OpCapabilty Shader", "OpCapabilty", "did you mean `OpCapability`?"),
        ("OpCapability shader", "shader", "did you mean `Shader`?"),
        ("OpStore %a %b Volatile|Alinged", "Alinged", "did you mean `Aligned`?"),
        ("%a = OpExtInstImport \"GLSL.std.45\"", "GLSL.std.45", "did you mean `GLSL.std.450`?"),
        ("%a = OpExtInstImport \"GLSL.std.450\" %b = OpExtInst %t %a sqrt", "sqrt", "did you mean `Sqrt`?"),
        ("%b = OpExtInst %t %a Sqrt", "Sqrt", "not an earlier OpExtInstImport"),
        ("%a = OpSpecConstantOp %t OpIAdd", "OpIAdd", "without `Op`: `IAdd`"),
        ("OpStore %a\nOpReturn", "", "OpStore ends before its operand `object`"),
        ("OpReturn %a", "%a", "OpReturn takes no more operands"),
        ("%a=OpTypeVoid", "%a=OpTypeVoid", "a space on each side"),
        ("OpTypeVoid", "OpTypeVoid", "has a result"),
        ("%a = OpReturn", "%a", "has no result"),
        ("OpName %a.b \"\"", "%a.b", "is not an id"),
        ("OpName %a \"b\nOpNop", "\"", "does not end"),
        ("OpName %a \"b\\\"", "\"", "does not end"),
        ("%t = OpTypeInt 8 1 %a = OpConstant %t 128", "128", "-128 to 127"),
        ("%t = OpTypeInt 8 0 %a = OpConstant %t -1", "-1", "is unsigned"),
        ("%t = OpTypeFloat 16 %a = OpConstant %t 65536", "65536", "out of range"),
        ("%t = OpTypeFloat 32 %a = OpConstant %t inf", "inf", "not a literal"),
        ("%t = OpTypeFloat 8 BFloat16KHR", "OpTypeFloat", "16 bits wide, not 8"),
        ("%a = OpConstant %t 1", "1", "OpTypeInt or OpTypeFloat"),
        ("%t = OpTypeVoid %t = OpTypeBool", "%t", "already names a type"),
        ("OpMemoryModel !0 Simple", "Simple", "after a `!` word"),
        ("OpUnknown(1, 3) 5", "OpUnknown", "states 3 words, but has 2"),
        ("; Version: 1.0\nOpModuleProcessed \"\"", "OpModuleProcessed", "not in SPIR-V 1.0"),
        ("OpCapability \x1b[2J", "\x1b[2J", "`\\u{1b}[2J`"),
        (&too_long, "OpSourceExtension", "past the limit"),
    ] {
        let error = assemble(source, &PRESERVE).expect_err(source);
        assert!(error.message.contains(message), "{error}");
        assert_eq!(&source[error.span], culprit);
    }
}

#[test]
fn friendly_names_say_what_an_id_is_and_differ() {
    let source = r#"OpName %5 "a b" OpName %6 "a_b" OpName %7 "8" OpName %10 "99" OpDecorate %9 BuiltIn WorkgroupId
        %1 = OpTypeFloat 32  %2 = OpTypeVector %1 4  %3 = OpTypePointer Input %2  %4 = OpConstant %1 -1.5
        %5 = OpUndef %1  %6 = OpUndef %1  %7 = OpUndef %1  %8 = OpUndef %1  %9 = OpUndef %1  %10 = OpUndef %99"#;
    let words = words(source);
    let names = Names::friendly(&Module::decode(&words));
    let all = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 99].map(|id| names.get(id)).join(" ");
    assert_eq!(all, "float v4float _ptr_Input_v4float float_n1_5 a_b a_b_0 8 8_0 gl_WorkGroupID 99 99_0");
}

#[test]
fn names_stay_short_however_types_nest_or_names_repeat() {
    let repeated = (1..20_000).map(|id| format!("OpName %{} \"same\"\n", id + 20_000));
    let nested = (1..20_000).map(|id| format!("%{} = OpTypeArray %{id} %{id}\n", id + 1));
    let words = words(&repeated.chain(nested).collect::<String>());
    let names = Names::friendly(&Module::decode(&words));
    assert_eq!(names.get(39_999), "same_19997");
    assert!((1..20_000).all(|id| names.get(id).len() <= 256));
}

#[test]
fn one_line_shows_even_a_malformed_instruction() {
    let source = "OpUnknown(999, 2) 7  OpUnknown(17, 2) 99999  OpUnknown(62, 4) %1 %2 0x40000001  OpUnknown(61, 2) 1
        OpUnknown(253, 2) 1  OpUnknown(5, 3) %1 0x41414141  OpName %3 \"\n\x1b\u{9b}\u{202e}é\"";
    let expected = [
        "OpUnknown(999, 2) 7",
        "OpCapability !0x0001869f",
        "OpStore %AAAA %2 !0x40000001",
        "OpLoad !0x00000001",
        "OpReturn !0x00000001",
        "OpName %AAAA !0x41414141",
        r#"OpName %_________ "\n\u{1b}\u{9b}\u{202e}é""#,
    ];
    assert_eq!(lines(source), expected);
    let long = &lines(&format!("OpSourceExtension \"{}\"", "é".repeat(9000)))[0];
    assert!(long.len() <= 1003 && long.ends_with("é..."));
}

#[test]
fn any_string_survives_a_round_trip_but_is_escaped_for_a_terminal() {
    let source = "OpSourceExtension \"a\r\n\x1b\\\"\"\nOpDecorate %1 LinkageAttributes !0xff 0 OpName %1 !0x41000041";
    let module = words(source);
    let two = words("OpNop\nOpSourceExtension !1 \"\r\n\" \"\r\n\"");
    assert!(two.ends_with(&[0x0a0d, 0x0a0d]));
    assert_eq!(module[6..8], [0x1b0a_0d61, 0x22]);
    assert_eq!(words(&text(&module, raw())), module);
    let shown = text(&module, DisassembleOptions { escape_controls: true, ..raw() });
    assert!(shown.starts_with("OpSourceExtension \"a\\r\n\\u{1b}\\\"\"\n"), "{shown}");
}

#[test]
fn unknown_opcodes_fail_unless_asked_for() {
    let module = words("OpUnknown(9999, 3) 1 2 OpNop");
    assert_eq!(disassemble(&Module::decode(&module), &raw()).unwrap_err().cause, Malformed::UnknownOpcode(9999));
    assert_eq!(words(&text(&module, DisassembleOptions { handle_unknown_opcodes: true, ..raw() })), module);
}

#[test]
fn lays_out_headers_offsets_and_comments() {
    let mut module = words("OpName %1 \"n\" OpDecorate %1 ArrayStride 4 OpDecorate %1 Block %1 = OpTypeStruct");
    module[2] = 8 << 16 | 11;
    let expected = "\
; SPIR-V
; Version: 1.6
; Generator: Khronos Glslang Reference Front End; 11
; Bound: 2
; Schema: 0

               ; Debug Information
               OpName %n \"n\"                        ; 0x00000014, id %1

               ; Annotations
               OpDecorate %n ArrayStride 4          ; 0x00000020
               OpDecorate %n Block                  ; 0x00000030

               ; Types, variables and constants
          %n = OpTypeStruct                         ; 0x0000003c, ArrayStride 4, Block
";
    let options = DisassembleOptions { offsets: true, comments: true, ..Default::default() };
    assert_eq!(text(&module, options), expected);
    let colored = text(&module, DisassembleOptions { color: true, ..options });
    assert!(colored.contains("\x1b[34m%n\x1b[0m = "));
    let mut pieces = colored.split('\x1b');
    let start = pieces.next().unwrap().to_owned();
    assert_eq!(pieces.fold(start, |plain, piece| plain + piece.split_once('m').unwrap().1), expected);
}

#[test]
fn nests_and_reorders_blocks() {
    let source = "%1 = OpLabel OpSelectionMerge %2 None OpBranchConditional %9 %3 %2
        %4 = OpLabel OpBranch %77  %2 = OpLabel OpReturn  %3 = OpLabel OpBranch %2  OpFunctionEnd";
    let text = text(&words(source), DisassembleOptions { nested_indent: true, reorder_blocks: true, ..raw() });
    let expected = "\n%1 = OpLabel\n  OpSelectionMerge %2 None\n  OpBranchConditional %9 %3 %2\n\
        \n%3 =     OpLabel\n      OpBranch %2\n\n%2 = OpLabel\n  OpReturn\n\n%4 = OpLabel\n  OpBranch %77\nOpFunctionEnd\n";
    assert_eq!(text, expected);
}

const SAMPLE: &str = r#"%1 = OpExtInstImport "GLSL.std.450" OpEntryPoint Fragment %8 "maïn" %6 OpName %8 "main"
    OpDecorate %6 BuiltIn FragCoord  %2 = OpTypeInt 64 1  %3 = OpTypeFloat 16  %4 = OpConstant %2 -7
    %5 = OpConstant %3 0x1.8p+3  %6 = OpSpecConstantOp %2 IAdd %4 %4  %8 = OpFunction %2 Inline|Pure %7  %9 = OpLabel
    %10 = OpExtInst %3 %1 Pow %5 %5  OpStore %6 %4 Aligned 8  OpSelectionMerge %11 None  OpSwitch %4 %11 -1 %9
    %11 = OpLabel  OpUnknown(253, 1)  OpFunctionEnd"#;

#[test]
fn damaged_modules_never_panic_and_what_is_printed_reassembles() {
    let everything =
        DisassembleOptions { comments: true, nested_indent: true, reorder_blocks: true, color: true, ..bare() };
    let sound = words(SAMPLE);
    let mut reassembled = 0;
    for at in 5..sound.len() {
        let old = sound[at];
        for new in [0, 1, 9, 200, !0, old ^ 1, old ^ 0x80, old ^ 1 << 16, old ^ 2 << 16] {
            let mut damaged = sound.clone();
            damaged[at] = new;
            let module = Module::decode(&damaged);
            let names = Names::friendly(&module);
            assert!(module.instructions().all(|each| !instruction_text(each, &names).contains(char::is_control)));
            assert_eq!(disassemble(&module, &everything).is_ok(), module.errors().is_empty());
            if let Ok(Ok(assembly)) = disassemble(&module, &raw()).map(|text| assemble(&text, &PRESERVE)) {
                assert_eq!(assembly.words[5..], damaged[5..]);
                reassembled += 1;
            }
        }
    }
    assert!(reassembled > sound.len() * 3);
}

#[test]
fn damaged_text_never_panics_and_errors_lie_in_it() {
    // Suggestions for a damaged opcode are slow without optimisation, and the other tests cover them.
    let in_opcode = |at: usize| SAMPLE[..at].rsplit(' ').next().unwrap().starts_with("Op");
    for (at, old) in SAMPLE.char_indices().filter(|&(at, _)| !in_opcode(at)) {
        for new in ["", "\"", "\\", "é", " ", "!", "%", "(", "\0", " !1 "] {
            let source = [&SAMPLE[..at], new, &SAMPLE[at + old.len_utf8()..]].concat();
            for source in [&source[..], &source[..at + new.len()]] {
                if let Err(error) = assemble(source, &PRESERVE) {
                    assert!(source.get(error.span).is_some() && !error.message.contains(char::is_control), "{source}");
                }
            }
        }
    }
}
