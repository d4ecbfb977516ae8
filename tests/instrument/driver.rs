//! Runs instrumented shaders on a Vulkan driver. Without one, these tests fail.

use std::assert_matches;

#[path = "../../examples/overrun/gpu.rs"]
mod gpu;

use gpu::{Buffer, Gpu};
use spirule::binary::Module;
use spirule::grammar::Op;
use spirule::grammar::values::ExecutionModel;
use spirule::instrument::{AccessKind, BufferRange, Options, Record, Records, range_table};

use crate::shader::{COMPUTE, COPY_WORD, Shader};

const SIZE: usize = 4096;
/// Where tests put their source and their target in the memory.
const A: u64 = 256;
const B: u64 = 1024;

/// No byte is zero, and every aligned word is an ordinary float.
fn pattern() -> Vec<u8> {
    (0..SIZE).map(|index| (index % 113 + 1) as u8).collect()
}

fn patched(offset: u64, bytes: &[u8]) -> Vec<u8> {
    let mut expected = pattern();
    expected[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    expected
}

fn options(shader_id: u32) -> Options {
    Options { shader_id, descriptor_set: 0, ..Options::default() }
}

/// One run over a fresh memory that holds the pattern. Buffers are parts of it, so all other bytes are guard bytes.
struct Run<'g> {
    gpu: &'g Gpu,
    memory: Buffer,
    record_buffer: Vec<u8>,
    count: u32,
}

impl<'g> Run<'g> {
    fn new(gpu: &'g Gpu) -> Self {
        let memory = gpu.buffer(&pattern()).unwrap();
        assert_eq!(memory.address % 16, 0, "{}", gpu.name);
        Self { gpu, memory, record_buffer: vec![0; Records::buffer_size(64)], count: 1 }
    }

    fn at(&self, offset: u64) -> u64 {
        self.memory.address + offset
    }

    /// The memory and the records afterwards. `buffers` are offsets and sizes.
    fn go(&self, shaders: &[&[u32]], buffers: &[(u64, u64)], addresses: [u64; 2]) -> (Vec<u8>, Records) {
        let table = range_table(buffers.iter().map(|&(offset, size)| BufferRange { address: self.at(offset), size }));
        let records = self.gpu.buffer(&self.record_buffer).unwrap();
        self.gpu.bind(self.gpu.buffer(&table.unwrap()).unwrap(), records);
        self.gpu.run(self.gpu.pipeline(shaders).unwrap(), &addresses, self.count).unwrap();
        (self.gpu.read(self.memory).unwrap(), Records::decode(&self.gpu.read(records).unwrap()).unwrap())
    }
}

fn number_of_last(op: Op, shader: Shader) -> u32 {
    Module::decode(&shader.words()).every(op).last().unwrap().id().number() as u32
}

/// With `length` bytes at A and at B, the shader must do what the original does. With one byte less, the read from A
/// must fail, and leave zeros wherever the original wrote.
fn assert_exact_fit(gpu: &Gpu, shader: Shader, length: u64) {
    let instrumented = shader.instrumented(&options(0)).words;
    let run = |words: &[u32], size| {
        let run = Run::new(gpu);
        run.go(&[words], &[(A, size), (B, length)], [run.at(A), run.at(B)])
    };
    let (original, _) = run(&shader.words(), length);
    assert_ne!(original, pattern());
    assert_eq!(run(&instrumented, length), (original.clone(), Records::default()));

    let (memory, found) = run(&instrumented, length - 1);
    let zeroed: Vec<u8> = original.iter().zip(pattern()).map(|(&new, old)| if new == old { old } else { 0 }).collect();
    assert_eq!(memory, zeroed);
    assert_matches!(found.records[..], [Record { kind: AccessKind::Read, out_of_bounds: true, .. }], "{found:?}");
}

#[test]
fn each_kind_of_fault_is_recorded_and_harmless() {
    let gpu = Gpu::open().unwrap();
    let shader = Shader { body: COPY_WORD, ..COMPUTE };
    let words = shader.instrumented(&options(42)).words;
    let buffers = [(A, 15), (A + 32, 6), (A + 38, 10), (B, 4)];
    // An offset or an absolute address; whether it is out of bounds; whether it is misaligned.
    let faults = [
        ("one byte over", Ok(A + 12), true, false),
        ("before the start", Ok(A - 4), true, false),
        ("one byte before the start", Ok(A - 1), true, true),
        ("across adjacent buffers", Ok(A + 36), true, false),
        ("between buffers", Ok(A + 20), true, false),
        ("past the last buffer", Ok(B + 4), true, false),
        ("misaligned", Ok(A + 2), false, true),
        ("null", Err(0), true, false),
        ("wrapping", Err(u64::MAX - 3), true, false),
    ];
    for (name, place, out_of_bounds, misaligned) in faults {
        for (kind, op) in [(AccessKind::Read, Op::Load), (AccessKind::Write, Op::Store)] {
            let run = Run::new(&gpu);
            let address = place.map_or_else(|address| address, |offset| run.at(offset));
            let (addresses, memory) = match kind {
                AccessKind::Read => ([address, run.at(B)], patched(B, &[0; 4])),
                _ => ([run.at(B), address], pattern()),
            };
            let record = Record {
                shader_id: 42,
                instruction: number_of_last(op, shader),
                stage: ExecutionModel::GLCompute,
                invocation: [0; 3],
                address,
                length: 4,
                alignment: 4,
                kind,
                out_of_bounds,
                misaligned,
            };
            let expected = (memory, Records { records: vec![record], dropped: 0 });
            assert_eq!(run.go(&[&words], &buffers, addresses), expected, "{name}");
        }
    }
}

#[test]
fn values_fit_exactly_their_layout() {
    let gpu = Gpu::open().unwrap();
    let matrix = "%M = OpTypeMatrix %vec3 2  %T = OpTypeStruct %M";
    let member = "OpMemberDecorate %T 0 Offset 0  OpMemberDecorate %T 0 MatrixStride 16  OpMemberDecorate %T 0";
    let (by_column, by_row) = (&format!("{member} ColMajor"), &format!("{member} RowMajor"));
    let reversed = "OpMemberDecorate %T 0 Offset 32  OpMemberDecorate %T 1 Offset 0";
    let specialized = "OpDecorate %T ArrayStride 16  OpDecorate %n SpecId 0";
    let cases = [
        ("", "", "%T = OpTypeVector %uint 3", 12),
        ("OpCapability StorageBuffer8BitAccess", "", "%T = OpTypeInt 8 0", 1),
        ("", "OpDecorate %T ArrayStride 16", "%T = OpTypeArray %vec3 %u3", 44),
        ("", specialized, "%n = OpSpecConstant %uint 2  %T = OpTypeArray %vec3 %n", 28),
        ("", reversed, "%T = OpTypeStruct %vec3 %vec4", 44),
        ("", "OpMemberDecorate %T 0 Offset 0  OpMemberDecorate %T 1 Offset 8", "%T = OpTypeStruct %uint %to_uint", 16),
        ("", by_column, matrix, 28),
        ("", by_row, matrix, 40),
    ];
    for (features, annotations, types, length) in cases {
        let globals = &format!("{types} %to_T = OpTypePointer PhysicalStorageBuffer %T");
        let body = "%from = OpConvertUToPtr %to_T %a  %to = OpConvertUToPtr %to_T %b
            %value = OpLoad %T %from Aligned 16  OpStore %to %value Aligned 16";
        assert_exact_fit(&gpu, Shader { features, annotations, globals, body, ..COMPUTE }, length);
    }

    let globals = &format!(
        "{matrix} %to_T = OpTypePointer PhysicalStorageBuffer %T  %to_vec3 = OpTypePointer PhysicalStorageBuffer %vec3"
    );
    let body = "%from = OpConvertUToPtr %to_T %a  %column = OpAccessChain %to_vec3 %from %u0 %u1
        %value = OpLoad %vec3 %column Aligned 4  %to = OpConvertUToPtr %to_vec3 %b  OpStore %to %value Aligned 4";
    assert_exact_fit(&gpu, Shader { annotations: by_row, globals, body, ..COMPUTE }, 40);
}

#[test]
fn copies_and_old_versions_run() {
    let gpu = Gpu::open().unwrap();
    assert_exact_fit(&gpu, Shader { body: "OpCopyMemory %pb %pa Aligned 4", ..COMPUTE }, 4);
    assert_exact_fit(&gpu, Shader { environment: "vulkan1.0", body: COPY_WORD, ..COMPUTE }, 4);
}

#[test]
fn a_failed_atomic_changes_nothing_and_yields_zero() {
    let gpu = Gpu::open().unwrap();
    let shader =
        Shader { body: "%old = OpAtomicExchange %uint %pa %u1 %u0 %u7  OpStore %pb %old Aligned 4", ..COMPUTE };
    let words = shader.instrumented(&options(0)).words;
    let run = |words: &[u32], size| {
        let run = Run::new(&gpu);
        run.go(&[words], &[(A, size), (B, 4)], [run.at(A), run.at(B)])
    };
    assert_eq!(run(&words, 4), run(&shader.words(), 4));
    let (memory, found) = run(&words, 3);
    assert_eq!((memory, found.records[0].kind), (patched(B, &[0; 4]), AccessKind::Update));
}

#[test]
fn a_loop_of_one_block_still_loops() {
    let body = "OpBranch %loop  %loop = OpLabel  %i = OpPhi %uint %u0 %entry %next %loop
        %from = OpPtrAccessChain %to_uint %pa %i  %to = OpPtrAccessChain %to_uint %pb %i
        %word = OpLoad %uint %from Aligned 4  OpStore %to %word Aligned 4
        %next = OpIAdd %uint %i %u1  %more = OpULessThan %bool %next %u5
        OpLoopMerge %end %loop None  OpBranchConditional %more %loop %end  %end = OpLabel";
    let shader = Shader { annotations: "OpDecorate %to_uint ArrayStride 4", body, ..COMPUTE };
    let gpu = Gpu::open().unwrap();
    let run = Run::new(&gpu);
    let (memory, found) =
        run.go(&[&shader.instrumented(&options(0)).words], &[(A, 19), (B, 20)], [run.at(A), run.at(B)]);
    assert_eq!(memory, patched(B, &[&pattern()[A as usize..][..16], &[0; 4]].concat()));
    assert_eq!(found.records.iter().map(|record| record.address).collect::<Vec<_>>(), [run.at(A + 16)]);
}

/// Each invocation stores 0 in its own word from `%pa` on.
const CLEAR: Shader = Shader {
    entries: r#"OpEntryPoint GLCompute %main "main" $INTERFACE %id  OpExecutionMode %main LocalSize 16 1 1"#,
    annotations: "OpDecorate %id BuiltIn GlobalInvocationId  OpDecorate %to_uint ArrayStride 4",
    globals: "%uint3 = OpTypeVector %uint 3  %input = OpTypePointer Input %uint3  %id = OpVariable %input Input",
    body: "%ids = OpLoad %uint3 %id  %x = OpCompositeExtract %uint %ids 0
        %own = OpPtrAccessChain %to_uint %pa %x  OpStore %own %u0 Aligned 4",
    ..COMPUTE
};

#[test]
fn the_search_agrees_with_a_scan_for_tables_of_any_size() {
    let gpu = Gpu::open().unwrap();
    let words = CLEAR.instrumented(&options(0)).words;
    for ranges in [0, 1, 2, 3, 7, 8, 100, 255] {
        // Some have gaps between them, some touch, some overlap, and some lie inside another.
        let buffers: Vec<(u64, u64)> = (0..ranges).rev().map(|index| (8 + index * 16, 3 + index * 13 % 37)).collect();
        let run =
            Run { count: SIZE as u32 / 64, record_buffer: vec![0; Records::buffer_size(SIZE / 4)], ..Run::new(&gpu) };
        let (memory, found) = run.go(&[&words], &buffers, [run.at(0), 0]);
        let inside = |word: u64| buffers.iter().any(|&(start, size)| start <= word * 4 && word * 4 + 4 <= start + size);
        let expected: Vec<u8> = (0..).zip(pattern()).map(|(at, old)| if inside(at / 4) { 0 } else { old }).collect();
        assert_eq!(memory, expected, "{ranges} ranges");
        let mut failed: Vec<u64> = found.records.iter().map(|record| record.invocation[0].into()).collect();
        failed.sort_unstable();
        assert_eq!(failed, (0..SIZE as u64 / 4).filter(|&word| !inside(word)).collect::<Vec<_>>());
    }
}

#[test]
fn the_count_shows_overflow_and_never_wraps() {
    let gpu = Gpu::open().unwrap();
    let words = CLEAR.instrumented(&options(0)).words;
    let run = Run { record_buffer: vec![0; Records::buffer_size(3) + 32], ..Run::new(&gpu) };
    let (_, found) = run.go(&[&words], &[], [0, 0]);
    assert_eq!((found.records.len(), found.dropped), (3, 13));

    let run = Run { record_buffer: bytemuck::cast_slice(&[(1u32 << 31) - 2, 0, 0, 0]).to_vec(), ..Run::new(&gpu) };
    assert_eq!(run.go(&[&words], &[], [0, 0]).1.dropped, 1 << 31);
}

#[test]
fn a_vertex_and_a_fragment_shader_share_the_buffers() {
    // The vertex shader copies word `vertex` from A to B, and covers the viewport.
    let vertex = Shader {
        entries: r#"OpEntryPoint Vertex %main "main" $INTERFACE %index %position"#,
        annotations: "OpDecorate %index BuiltIn VertexIndex  OpDecorate %position BuiltIn Position
            OpDecorate %to_uint ArrayStride 4",
        globals: "%input = OpTypePointer Input %int  %index = OpVariable %input Input
            %output = OpTypePointer Output %vec4  %position = OpVariable %output Output
            %low = OpConstant %float -1  %high = OpConstant %float 3  %z = OpConstant %float 0
            %w = OpConstant %float 1",
        body: "%i = OpLoad %int %index  %right = OpIEqual %bool %i %u1  %down = OpIEqual %bool %i %u2
            %x = OpSelect %float %right %high %low  %y = OpSelect %float %down %high %low
            %corner = OpCompositeConstruct %vec4 %x %y %z %w  OpStore %position %corner
            %from = OpPtrAccessChain %to_uint %pa %i  %to = OpPtrAccessChain %to_uint %pb %i
            %word = OpLoad %uint %from Aligned 4  OpStore %to %word Aligned 4",
        ..COMPUTE
    };
    // The fragment shader stores 9 in word `4 + 2 * y + x` of B.
    let fragment = Shader {
        entries: r#"OpEntryPoint Fragment %main "main" $INTERFACE %coordinates  OpExecutionMode %main OriginUpperLeft"#,
        annotations: "OpDecorate %coordinates BuiltIn FragCoord  OpDecorate %to_uint ArrayStride 4",
        globals: "%input = OpTypePointer Input %vec4  %coordinates = OpVariable %input Input
            %uint4 = OpTypeVector %uint 4",
        body: "%centre = OpLoad %vec4 %coordinates  %pixel = OpConvertFToU %uint4 %centre
            %x = OpCompositeExtract %uint %pixel 0  %y = OpCompositeExtract %uint %pixel 1
            %row = OpIMul %uint %y %u2  %column = OpIAdd %uint %x %u4  %i = OpIAdd %uint %row %column
            %to = OpPtrAccessChain %to_uint %pb %i  OpStore %to %u9 Aligned 4",
        ..COMPUTE
    };
    let gpu = Gpu::open().unwrap();
    let draw = |shaders: [Vec<u32>; 2], sizes: [u64; 2]| {
        let run = Run { count: 3, ..Run::new(&gpu) };
        run.go(&[&shaders[0], &shaders[1]], &[(A, sizes[0]), (B, sizes[1])], [run.at(A), run.at(B)])
    };
    let instrumented = [vertex.instrumented(&options(1)).words, fragment.instrumented(&options(2)).words];
    let (mut expected, _) = draw([vertex.words(), fragment.words()], [12, 32]);
    assert_eq!(expected[B as usize + 16..][..16], *bytemuck::cast_slice::<u32, u8>(&[9; 4]));
    assert_eq!(draw(instrumented.clone(), [12, 32]), (expected.clone(), Records::default()));

    let (memory, found) = draw(instrumented, [11, 31]);
    expected[B as usize + 8..][..4].fill(0);
    expected[B as usize + 28..][..4].copy_from_slice(&pattern()[B as usize + 28..][..4]);
    assert_eq!(memory, expected);
    let mut seen: Vec<_> =
        found.records.iter().map(|each| (each.shader_id, each.instruction, each.describe_invocation())).collect();
    // A driver may run a vertex shader more than once for a vertex.
    seen.dedup();
    let in_vertex = (1, number_of_last(Op::Load, vertex), "Vertex shader, vertex 2, instance 0".to_owned());
    let in_fragment = (2, number_of_last(Op::Store, fragment), "Fragment shader, pixel (1, 1)".to_owned());
    assert_eq!(seen, [in_vertex, in_fragment]);
}
