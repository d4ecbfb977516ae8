//! The module stays valid wherever the access is, in every stage and version.

use std::assert_matches;

use spirule::analysis::{Decorations, SourceLines};
use spirule::binary::{Module, string_bytes};
use spirule::grammar::Op;
use spirule::grammar::values::Decoration;
use spirule::instrument::{Error, Options, TEST_FUNCTION, instrument};

use crate::shader::{COMPUTE, COPY_WORD, Shader, checks};

#[test]
fn a_module_without_a_reached_access_is_unchanged() {
    let functions = "%unused = OpFunction %void None %action  %start = OpLabel
        %p = OpConvertUToPtr %to_uint %null  OpStore %p %u0 Aligned 4  OpReturn  OpFunctionEnd";
    let body = "%bits = OpConvertPtrToU %ulong %pa";
    let shader = Shader { globals: "%null = OpConstant %ulong 0", body, functions, ..COMPUTE };
    assert_eq!(shader.guarded(0), shader.words());
}

#[test]
fn every_version_is_served() {
    for environment in ["vulkan1.0", "vulkan1.1", "vulkan1.1spv1.4", "vulkan1.2", "vulkan1.3"] {
        Shader { environment, body: COPY_WORD, ..COMPUTE }.guarded(2);
    }
}

#[test]
fn pointers_may_come_from_anywhere() {
    let annotations = "OpDecorate %parameter Aliased";
    let globals = "%to_pointer = OpTypePointer PhysicalStorageBuffer %to_uint  %takes = OpTypeFunction %void %to_uint";
    let body = "%pp = OpBitcast %to_pointer %pa  %loaded = OpLoad %to_uint %pp Aligned 8  OpStore %loaded %u1 Aligned 4
        OpBranch %next  %next = OpLabel  %joined = OpPhi %to_uint %pb %entry  OpStore %joined %u2 Aligned 4
        %call = OpFunctionCall %void %callee %joined";
    let functions =
        "%callee = OpFunction %void None %takes  %parameter = OpFunctionParameter %to_uint  %start = OpLabel
        OpStore %parameter %u3 Aligned 4  OpReturn  OpFunctionEnd";
    Shader { annotations, globals, body, functions, ..COMPUTE }.guarded(4);
}

#[test]
fn loops_keep_their_shape() {
    let header = "OpBranch %header  %header = OpLabel  %i = OpPhi %uint %u0 %entry %next";
    let work = "%next = OpLoad %uint %pa Aligned 4  %more = OpULessThan %bool %i %next";
    let store = "OpStore %pb %i Aligned 4";
    let single_block =
        format!("{header} %header {work} OpLoopMerge %end %header None  OpBranchConditional %more %header %end");
    let with_continue = format!(
        "{header} %latch {work} OpLoopMerge %end %latch None  OpBranchConditional %more %latch %end
        %latch = OpLabel {store} OpBranch %header"
    );
    let skipping = format!(
        "{header} %latch {work} OpLoopMerge %end %latch None  OpBranchConditional %more %work %latch
        %work = OpLabel  %from = OpPhi %uint %next %header  OpBranch %latch
        %latch = OpLabel {store} OpBranchConditional %more %header %end"
    );
    for (blocks, count) in [(single_block, 1), (with_continue, 2), (skipping, 2)] {
        Shader { body: &format!("{blocks} %end = OpLabel"), ..COMPUTE }.guarded(count);
    }
}

#[test]
fn phis_follow_the_edges_of_a_switch() {
    let body =
        "%selector = OpLoad %uint %pa Aligned 4  OpSelectionMerge %end None  OpSwitch %selector %end 1 %one 2 %two
        %one = OpLabel  %first = OpLoad %uint %pb Aligned 4  OpBranch %two
        %two = OpLabel  %second = OpPhi %uint %u0 %entry %first %one  OpStore %pa %second Aligned 4  OpBranch %end
        %end = OpLabel  %result = OpPhi %uint %selector %entry %second %two";
    Shader { body, ..COMPUTE }.guarded(3);
}

#[test]
fn images_are_made_again_in_the_block_of_their_use() {
    let annotations = "OpDecorate %texture DescriptorSet 0  OpDecorate %texture Binding 0
        OpDecorate %filter DescriptorSet 0  OpDecorate %filter Binding 1  OpDecorate %both RelaxedPrecision";
    let globals =
        "%Image = OpTypeImage %float 2D 0 0 0 1 Unknown  %Sampler = OpTypeSampler  %Both = OpTypeSampledImage %Image
        %to_Image = OpTypePointer UniformConstant %Image  %texture = OpVariable %to_Image UniformConstant
        %to_Sampler = OpTypePointer UniformConstant %Sampler  %filter = OpVariable %to_Sampler UniformConstant
        %origin = OpConstantNull %vec2  %level = OpConstant %float 0";
    let body = "%image = OpLoad %Image %texture  %sampler = OpLoad %Sampler %filter
        %both = OpSampledImage %Both %image %sampler
        OpStore %pa %u0 Aligned 4  %1 = OpImageSampleExplicitLod %vec4 %both %origin Lod %level
        OpStore %pa %u1 Aligned 4  %2 = OpImageSampleExplicitLod %vec4 %both %origin Lod %level";
    let words = Shader { environment: "vulkan1.1", annotations, globals, body, ..COMPUTE }.guarded(2);
    let module = Module::decode(&words);
    for sample in module.every(Op::ImageSampleExplicitLod) {
        let both = sample.operand_definition(0).unwrap();
        assert!(Decorations::new(&module).find(both.id(), None, Decoration::RelaxedPrecision).is_some());
        for part in [both, both.operand_definition(0).unwrap(), both.operand_definition(1).unwrap()] {
            assert_eq!(part.block().unwrap().id(), sample.block().unwrap().id());
        }
    }
}

#[test]
fn an_access_keeps_its_decorations_operands_and_line() {
    let annotations = r#"%file = OpString "a.comp"  OpDecorate %word RelaxedPrecision"#;
    let body = "OpLine %file 12 3  %word = OpLoad %uint %pa Volatile|Aligned 8  %sum = OpISub %uint %word %word";
    let words = Shader { annotations, body, ..COMPUTE }.guarded(1);
    let module = Module::decode(&words);
    let load = module.every(Op::Phi)[0].operand_definition(0).unwrap();
    assert_eq!((load.op(), &load.operand_words()[1..]), (Op::Load, &[3, 8][..]));
    assert!(Decorations::new(&module).find(load.id(), None, Decoration::RelaxedPrecision).is_some());
    let lines = SourceLines::new(&module);
    for instruction in [load, module.every(Op::ISub)[0]] {
        assert_eq!(lines.locate(&module, instruction.id()).unwrap().line, 12);
    }
}

#[test]
fn shader_debug_information_survives() {
    let features =
        r#"OpExtension "SPV_KHR_non_semantic_info"  %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100""#;
    let annotations = "%file = OpString \"a.hlsl\"  %start = OpString \"// preamble\r\n#line 1\r\none\r\ntw\"
        %rest = OpString \"o\r\n\"";
    let globals = "%source = OpExtInst %void %debug DebugSource %file %start
        %more = OpExtInst %void %debug DebugSourceContinued %rest
        %unit = OpExtInst %void %debug DebugCompilationUnit %u1 %u4 %source %u5
        %type = OpExtInst %void %debug DebugTypeFunction %u0 %void
        %function = OpExtInst %void %debug DebugFunction %file %type %source %u1 %u1 %unit %file %u0 %u1";
    let body = "%1 = OpExtInst %void %debug DebugScope %function
        %2 = OpExtInst %void %debug DebugLine %source %u2 %u2 %u3 %u3
        OpStore %pa %u0 Aligned 4  %3 = OpExtInst %void %debug DebugFunctionDefinition %function %main";
    let words = Shader { features, annotations, globals, body, ..COMPUTE }.guarded(1);
    let module = Module::decode(&words);
    let lines = SourceLines::new(&module);
    let found = lines.locate(&module, module.every(Op::Store)[0].id()).unwrap();
    assert_eq!((&*found.file, found.line, found.column, found.text), ("a.hlsl", 2, 3, Some("two")));
    assert_eq!(lines.locate(&module, module.every(Op::Store)[1].id()), None);
    let definition = module.instructions().find(|each| each.op().name() == "DebugFunctionDefinition").unwrap();
    assert_eq!(definition.block().unwrap().id(), module.every(Op::Label)[0].id());
}

#[test]
fn zeros_are_built_for_pointers_and_storage_only_types() {
    let annotations =
        "OpDecorate %Links ArrayStride 8  OpMemberDecorate %Node 0 Offset 0  OpMemberDecorate %Node 1 Offset 16";
    let globals = "OpTypeForwardPointer %to_Node PhysicalStorageBuffer  %Links = OpTypeArray %to_Node %u2
        %Node = OpTypeStruct %Links %vec3  %to_Node = OpTypePointer PhysicalStorageBuffer %Node
        %half = OpTypeFloat 16  %to_half = OpTypePointer PhysicalStorageBuffer %half";
    let body = "%p = OpConvertUToPtr %to_Node %a  %node = OpLoad %Node %p Aligned 16
        %q = OpConvertUToPtr %to_half %b  %small = OpLoad %half %q Aligned 2";
    Shader { features: "OpCapability StorageBuffer16BitAccess", annotations, globals, body, ..COMPUTE }.guarded(2);
}

#[test]
fn every_stage_identifies_its_invocations() {
    let rays = r#"OpCapability RayTracingKHR  OpExtension "SPV_KHR_ray_tracing""#;
    let meshes = r#"OpCapability MeshShadingEXT  OpExtension "SPV_EXT_mesh_shader""#;
    let older_meshes = r#"OpCapability MeshShadingNV  OpExtension "SPV_NV_mesh_shader""#;
    let mesh_modes = "LocalSize 1 1 1,OutputPoints,OutputVertices 1,OutputPrimitivesEXT 1";
    let ray_stages = ["RayGenerationKHR", "IntersectionKHR", "AnyHitKHR", "ClosestHitKHR", "MissKHR", "CallableKHR"];
    let stages = [
        ("Vertex", "", "", "VertexIndex InstanceIndex"),
        ("TessellationControl", "OpCapability Tessellation", "OutputVertices 3", "PrimitiveId InvocationId"),
        ("TessellationEvaluation", "OpCapability Tessellation", "Triangles", "PrimitiveId TessCoord"),
        ("Geometry", "OpCapability Geometry", "InputPoints,OutputPoints,OutputVertices 1", "PrimitiveId InvocationId"),
        ("Fragment", "", "OriginUpperLeft", "FragCoord"),
        ("TaskEXT", meshes, "LocalSize 1 1 1", "GlobalInvocationId"),
        ("MeshEXT", meshes, mesh_modes, "GlobalInvocationId"),
        ("TaskNV", older_meshes, "LocalSize 1 1 1", "GlobalInvocationId"),
        ("MeshNV", older_meshes, mesh_modes, "GlobalInvocationId"),
    ];
    for (stage, features, modes, built_ins) in
        stages.into_iter().chain(ray_stages.map(|stage| (stage, rays, "", "LaunchId")))
    {
        let modes: String = modes.split_terminator(',').map(|mode| format!(" OpExecutionMode %main {mode}")).collect();
        let entries = &format!(r#"OpEntryPoint {stage} %main "main" $INTERFACE {modes}"#);
        let end = if stage == "TaskEXT" { "OpEmitMeshTasksEXT %u1 %u1 %u1" } else { "OpReturn" };
        let words = Shader { features, entries, body: COPY_WORD, end, ..COMPUTE }.guarded(2);
        let text = spirule::text::disassemble(&Module::decode(&words), &Default::default()).unwrap();
        assert!(built_ins.split(' ').all(|name| text.contains(&format!("BuiltIn {name}"))), "{stage}: {text}");
    }
}

#[test]
fn a_built_in_of_the_module_is_not_declared_twice() {
    let entries = r#"OpEntryPoint Vertex %main "main" $INTERFACE %vertex %block"#;
    let annotations = "OpDecorate %vertex BuiltIn VertexIndex  OpDecorate %Block Block
        OpMemberDecorate %Block 0 BuiltIn InstanceIndex";
    let globals = "%in_int = OpTypePointer Input %int  %vertex = OpVariable %in_int Input
        %Block = OpTypeStruct %int  %in_Block = OpTypePointer Input %Block  %block = OpVariable %in_Block Input";
    let words = Shader { entries, annotations, globals, body: COPY_WORD, ..COMPUTE }.guarded(2);
    let built_ins =
        Decorations::new(&Module::decode(&words)).all().iter().filter(|each| each.kind == Decoration::BuiltIn).count();
    assert_eq!(built_ins, 2);
}

#[test]
fn entry_points_may_share_a_function() {
    let entries = r#"OpEntryPoint Vertex %main "v" $INTERFACE  OpEntryPoint RayGenerationKHR %main "r" $INTERFACE
        OpExecutionMode %main DenormPreserve 32"#;
    let features = r#"OpCapability DenormPreserve  OpCapability RayTracingKHR  OpExtension "SPV_KHR_ray_tracing""#;
    let words = Shader { features, entries, body: COPY_WORD, ..COMPUTE }.guarded(2);
    assert_eq!(Module::decode(&words).every(Op::ExecutionMode).len(), 2);
}

#[test]
fn a_clash_of_bindings_is_refused() {
    let annotations = "OpDecorate %filter DescriptorSet 2  OpDecorate %filter Binding 5";
    let globals = "%Sampler = OpTypeSampler  %to_Sampler = OpTypePointer UniformConstant %Sampler
        %filter = OpVariable %to_Sampler UniformConstant";
    let words = Shader { annotations, globals, body: COPY_WORD, ..COMPUTE }.words();
    let run = |descriptor_set, table_binding, record_binding, import| {
        instrument(&words, &Options { descriptor_set, table_binding, record_binding, import, ..Options::default() })
    };
    assert_matches!(run(2, 5, 6, false), Err(Error::BindingInUse(2, 5)));
    assert_matches!(run(2, 4, 5, true), Err(Error::BindingInUse(2, 5)));
    assert_matches!(run(2, 4, 4, false), Err(Error::SameBinding(4)));
    assert!(run(2, 5, 6, true).is_ok() && run(1, 5, 6, false).is_ok() && run(2, 3, 4, false).is_ok());
}

#[test]
fn import_declares_the_test_function_and_no_table() {
    let words =
        Shader { body: COPY_WORD, ..COMPUTE }.instrumented(&Options { import: true, ..Options::default() }).words;
    let module = Module::decode(&words);
    let decorations = Decorations::new(&module);
    let linkage = decorations.find(module.every(Op::Function)[0].id(), None, Decoration::LinkageAttributes).unwrap();
    assert_eq!(string_bytes(linkage.parameters(&module)), TEST_FUNCTION.as_bytes());
    assert_eq!(decorations.all().iter().filter(|each| each.kind == Decoration::Binding).count(), 1);
}

#[test]
fn deep_types_need_no_deep_stack() {
    let depth = 20_000;
    let annotations: String = (1..=depth).map(|level| format!("OpDecorate %t{level} ArrayStride 8\n")).collect();
    let arrays: String = (1..=depth).map(|level| format!("%t{level} = OpTypeArray %t{} %u1\n", level - 1)).collect();
    let globals = &format!(
        "%t0 = OpTypePointer PhysicalStorageBuffer %float {arrays} %to_deep = OpTypePointer PhysicalStorageBuffer %t{depth}"
    );
    let body = &format!("%p = OpConvertUToPtr %to_deep %a  %v = OpLoad %t{depth} %p Aligned 8");
    let text = Shader { annotations: &annotations, globals, body, ..COMPUTE }.text();
    let words = spirule::text::assemble(&text, &Default::default()).unwrap().words;
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    let result = small_stack.spawn(move || instrument(&words, &Options::default())).unwrap().join().unwrap().unwrap();
    assert_eq!(checks(&Module::decode(&result.words)).len(), 1);
}
