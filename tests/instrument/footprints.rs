//! The bytes that each kind of access is tested for.

use spirule::analysis::integer_constant;
use spirule::binary::{Instruction, Module};
use spirule::grammar::Op;
use spirule::instrument::{Error, Obstacle, Options, instrument};

use crate::shader::{COMPUTE, COPY_WORD, Shader, checks};

/// Computes a value of the instrumented code, with every converted pointer at address 0.
fn evaluate(value: Instruction) -> u64 {
    let operand = |index| evaluate(value.operand_definition(index).unwrap());
    match value.op() {
        Op::ConvertPtrToU | Op::ConstantFalse => 0,
        Op::ConstantTrue => 1,
        Op::Constant => integer_constant(value).unwrap(),
        Op::SpecConstant => value.operand_words()[0].into(),
        Op::UConvert => operand(0),
        Op::SConvert => operand(0) as i32 as u64,
        Op::IAdd => operand(0).wrapping_add(operand(1)),
        Op::ISub => operand(0).wrapping_sub(operand(1)),
        Op::IMul => operand(0).wrapping_mul(operand(1)),
        Op::IEqual => (operand(0) == operand(1)).into(),
        Op::ULessThan => (operand(0) < operand(1)).into(),
        Op::Select => operand(if operand(0) == 1 { 1 } else { 2 }),
        op => panic!("{op:?} is not constant"),
    }
}

/// The offset from the last converted pointer, the length and the alignment of each test.
fn footprints(shader: Shader) -> Vec<[u64; 3]> {
    let words = shader.instrumented(&Options::default()).words;
    let module = Module::decode(&words);
    checks(&module)
        .iter()
        .map(|call| [1, 2, 3].map(|index| evaluate(call.operand_definition(index).unwrap())))
        .collect()
}

/// The length of a load of the type `%T`.
fn length(annotations: &str, types: &str) -> u64 {
    let globals = &format!("{types} %to_T = OpTypePointer PhysicalStorageBuffer %T");
    let body = "%p = OpConvertUToPtr %to_T %a  %v = OpLoad %T %p Aligned 16";
    footprints(Shader { annotations, globals, body, ..COMPUTE })[0][1]
}

fn obstacles(shader: Shader) -> Vec<(Op, Obstacle)> {
    let Err(Error::Unguarded(found)) = instrument(&shader.words(), &Options::default()) else { panic!("accepted") };
    assert_eq!(shader.instrumented(&Options { allow_unguarded: true, ..Options::default() }).unguarded, found);
    found.iter().map(|each| (each.op, each.obstacle)).collect()
}

#[test]
fn lengths_follow_the_explicit_layout() {
    assert_eq!(length("", "%T = OpTypeVector %uint 3"), 12);
    assert_eq!(length("OpDecorate %T ArrayStride 16", "%T = OpTypeArray %vec3 %u3"), 44);
    let reversed = "OpMemberDecorate %T 0 Offset 32  OpMemberDecorate %T 1 Offset 0";
    assert_eq!(length(reversed, "%T = OpTypeStruct %vec3 %vec4"), 44);

    let member = "OpMemberDecorate %T 0 Offset 0  OpMemberDecorate %T 0 MatrixStride 16  OpMemberDecorate %T 0";
    let matrix = "%M = OpTypeMatrix %vec3 2  %T = OpTypeStruct %M";
    assert_eq!(length(&format!("{member} ColMajor"), matrix), 16 + 12);
    assert_eq!(length(&format!("{member} RowMajor"), matrix), 2 * 16 + 8);
    let matrices = "%M = OpTypeMatrix %vec3 2  %Ms = OpTypeArray %M %u2  %T = OpTypeStruct %Ms";
    assert_eq!(length(&format!("{member} RowMajor  OpDecorate %Ms ArrayStride 64"), matrices), 64 + 40);
}

#[test]
fn a_specialized_array_length_is_computed_by_the_shader() {
    let annotations = "OpDecorate %n SpecId 0  OpDecorate %A ArrayStride 16
        OpMemberDecorate %T 0 Offset 16  OpMemberDecorate %T 1 Offset 0";
    let types = "%n = OpSpecConstant %uint 5  %A = OpTypeArray %vec3 %n  %T = OpTypeStruct %A %uint";
    assert_eq!(length(annotations, types), 16 + 4 * 16 + 12);
}

fn with_matrices<T>(order: &str, body: &str, run: impl Fn(Shader) -> T) -> T {
    let annotations = &format!(
        "OpDecorate %Ms ArrayStride 128  OpDecorate %to_S ArrayStride 512  OpMemberDecorate %S 0 Offset 32
        OpMemberDecorate %S 0 MatrixStride 32  OpMemberDecorate %S 0 {order}"
    );
    let globals = "%M = OpTypeMatrix %vec3 2  %Ms = OpTypeArray %M %u2  %S = OpTypeStruct %Ms
        %to_S = OpTypePointer PhysicalStorageBuffer %S  %to_M = OpTypePointer PhysicalStorageBuffer %M
        %to_vec3 = OpTypePointer PhysicalStorageBuffer %vec3  %to_float = OpTypePointer PhysicalStorageBuffer %float
        %back = OpConstant %int -1";
    run(Shader { annotations, globals, body: &format!("%s = OpConvertUToPtr %to_S %a  {body}"), ..COMPUTE })
}

#[test]
fn pointers_into_matrices_keep_their_layout() {
    let body = "%m = OpAccessChain %to_M %s %u0 %u1  %1 = OpLoad %M %m Aligned 4
        %c = OpInBoundsAccessChain %to_vec3 %m %u1  %copy = OpCopyObject %to_vec3 %c  %2 = OpLoad %vec3 %copy Aligned 4
        %e = OpPtrAccessChain %to_float %s %back %u0 %u0 %u1 %u2  %3 = OpLoad %float %e Aligned 4";
    let before = |offset: u64| offset.wrapping_sub(512);
    assert_eq!(with_matrices("ColMajor", body, footprints), [[160, 44, 4], [192, 12, 4], [before(72), 4, 4]]);
    assert_eq!(with_matrices("RowMajor", body, footprints), [[160, 72, 4], [164, 68, 4], [before(100), 4, 4]]);
}

#[test]
fn a_pointer_that_loses_its_matrix_layout_is_reported() {
    let body = "%c = OpAccessChain %to_vec3 %s %u0 %u0 %u1  %either = OpSelect %to_vec3 %true %c %c
        %1 = OpLoad %vec3 %either Aligned 4";
    assert_eq!(with_matrices("RowMajor", body, obstacles), [(Op::Select, Obstacle::MatrixPointerEscapes)]);
}

#[test]
fn atomics_need_their_natural_alignment() {
    let globals = "%to_ulong = OpTypePointer PhysicalStorageBuffer %ulong";
    let body = "%1 = OpAtomicIAdd %uint %pa %u1 %u0 %u1  OpAtomicStore %pa %u1 %u0 %u1
        %wide = OpConvertUToPtr %to_ulong %a  %2 = OpAtomicCompareExchange %ulong %wide %u1 %u0 %u0 %a %b";
    let shader = Shader { features: "OpCapability Int64Atomics", globals, body, ..COMPUTE };
    assert_eq!(footprints(shader), [[0, 4, 4], [0, 4, 4], [0, 8, 8]]);
}

#[test]
fn a_copy_tests_each_address_with_its_own_alignment() {
    let (globals, variables) = ("%local = OpTypePointer Function %uint", "%v = OpVariable %local Function");
    let body = "OpCopyMemory %pa %pb Aligned 16 Volatile|Aligned 8  OpCopyMemory %pa %pb Aligned 32
        OpCopyMemory %v %pb Aligned 4  OpCopyMemory %pa %v Aligned 64";
    let alignments: Vec<u64> =
        footprints(Shader { globals, variables, body, ..COMPUTE }).iter().map(|each| each[2]).collect();
    assert_eq!(alignments, [16, 8, 32, 32, 4, 64]);
}

const VULKAN_MODEL: Shader = Shader { environment: "vulkan1.3", memory_model: "Vulkan", ..COMPUTE };

#[test]
fn a_failed_copy_clears_its_target_without_the_operands_for_reading() {
    let body = "OpCopyMemory %pa %pb Aligned|MakePointerAvailable|MakePointerVisible|NonPrivatePointer 4 %u5 %u2";
    let words = Shader { features: "OpCapability VulkanMemoryModel", body, ..VULKAN_MODEL }.guarded(1);
    let module = Module::decode(&words);
    let store = module.every(Op::Store)[0];
    assert_eq!(store.operand_words()[2..4], [0x2a, 4]);
    assert_eq!(store.operand_definition(4).and_then(integer_constant), Some(5));
}

#[test]
fn untyped_pointers_take_the_type_of_the_access() {
    let features = r#"OpCapability UntypedPointersKHR  OpExtension "SPV_KHR_untyped_pointers""#;
    let annotations =
        "OpMemberDecorate %S 0 Offset 16  OpMemberDecorate %S 0 MatrixStride 16  OpMemberDecorate %S 0 RowMajor";
    let globals =
        "%any = OpTypeUntypedPointerKHR PhysicalStorageBuffer  %M = OpTypeMatrix %vec3 2  %S = OpTypeStruct %M";
    let body = "%p = OpConvertUToPtr %any %a  %v = OpLoad %vec3 %p Aligned 4
        %c = OpUntypedAccessChainKHR %any %S %p %u0 %u1  OpStore %c %v Aligned 4
        OpCopyMemorySized %p %pb %u12 Aligned 4";
    let found = footprints(Shader { features, annotations, globals, body, ..COMPUTE });
    assert_eq!(found, [[0, 12, 4], [20, 36, 4], [0, 12, 4], [0, 12, 4]]);
}

#[test]
fn frexp_writes_through_its_pointer() {
    let globals = "%to_int = OpTypePointer PhysicalStorageBuffer %int  %half = OpConstant %float 0.5";
    let body = "%p = OpConvertUToPtr %to_int %a  %1 = OpExtInst %float %glsl Frexp %half %p";
    let features = r#"%glsl = OpExtInstImport "GLSL.std.450""#;
    assert_eq!(footprints(Shader { features, globals, body, ..COMPUTE }), [[0, 4, 1]]);
}

const COOPERATIVE: Shader = Shader {
    features: r#"OpCapability VulkanMemoryModel  OpCapability CooperativeMatrixKHR  OpCapability Float16
        OpCapability CooperativeMatrixTensorAddressingNV  OpCapability TensorAddressingNV
        OpCapability CooperativeMatrixBlockLoadsNV  OpExtension "SPV_KHR_cooperative_matrix"
        OpExtension "SPV_NV_cooperative_matrix2"  OpExtension "SPV_NV_tensor_addressing""#,
    annotations: "OpDecorate %Words ArrayStride 4",
    globals: "%half = OpTypeFloat 16  %rows = OpSpecConstant %uint 8
        %M = OpTypeCooperativeMatrixKHR %half %u3 %rows %u16 %u0
        %blank = OpConstantNull %M  %Layout = OpTypeTensorLayoutNV %u2 %u0  %huge = OpConstant %ulong 0x4000000000000000
        %Words = OpTypeRuntimeArray %uint  %to_Words = OpTypePointer PhysicalStorageBuffer %Words",
    ..VULKAN_MODEL
};

#[test]
fn cooperative_matrices_span_their_stride() {
    let body = "%m = OpCooperativeMatrixLoadKHR %M %pa %u0 %u10 Aligned 16
        OpCooperativeMatrixStoreKHR %pb %m %u1 %u6 Aligned 16
        OpCooperativeMatrixStoreKHR %pb %m %u1 %huge Aligned 16";
    let found = footprints(Shader { body, ..COOPERATIVE });
    assert_eq!(found[..2], [[0, 7 * 10 * 4 + 16 * 2, 16], [0, 15 * 6 * 4 + 8 * 2, 16]]);
    assert!(found[2][1] > 1 << 42, "the length wrapped");
}

#[test]
fn older_cooperative_matrices_and_cooperative_vectors_are_guarded() {
    let features = r#"OpCapability VulkanMemoryModel  OpCapability CooperativeMatrixNV  OpCapability CooperativeVectorNV
        OpExtension "SPV_NV_cooperative_matrix"  OpExtension "SPV_NV_cooperative_vector""#;
    let globals = "%M = OpTypeCooperativeMatrixNV %float %u3 %u8 %u16  %V = OpTypeCooperativeVectorNV %float %u5
        %Words = OpTypeRuntimeArray %uint  %to_Words = OpTypePointer PhysicalStorageBuffer %Words";
    let body = "%m = OpCooperativeMatrixLoadNV %M %pa %u10 %true Aligned 16  %words = OpConvertUToPtr %to_Words %a
        %v = OpCooperativeVectorLoadNV %V %words %u16 Aligned 16";
    assert_eq!(footprints(Shader { features, globals, body, ..COOPERATIVE }), [[0, 15 * 40 + 32, 16], [16, 20, 16]]);
}

#[test]
fn a_tensor_load_is_reported() {
    let body = &format!(
        "{COPY_WORD}  %words = OpConvertUToPtr %to_Words %a  %layout = OpCreateTensorLayoutNV %Layout
        %m = OpCooperativeMatrixLoadTensorNV %M %words %blank %layout Aligned 16 None"
    );
    let expected = (Op::CooperativeMatrixLoadTensorNV, Obstacle::UnknownFootprint);
    assert_eq!(obstacles(Shader { body, ..COOPERATIVE }), [expected]);
}

#[test]
fn pointers_in_an_array_of_unknown_length_are_reported() {
    let globals =
        "%n = OpSpecConstant %uint 2  %T = OpTypeArray %to_uint %n  %to_T = OpTypePointer PhysicalStorageBuffer %T";
    let body = "%p = OpConvertUToPtr %to_T %a  %v = OpLoad %T %p Aligned 8";
    let shader = Shader { annotations: "OpDecorate %T ArrayStride 8", globals, body, ..COMPUTE };
    assert_eq!(obstacles(shader), [(Op::Load, Obstacle::NoZero)]);
}
