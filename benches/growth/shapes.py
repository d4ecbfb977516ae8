"""Modules that tempt a tool into more than linear work. Each takes a size, and its text grows in step with it."""

from collections.abc import Callable

Shape = Callable[[int], str]
VALID: list[Shape] = []
INVALID: list[Shape] = []

TYPES = """%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 0
%long = OpTypeInt 64 0
%float = OpTypeFloat 32
%true = OpConstantTrue %bool
%zero = OpConstant %int 0
%one = OpConstant %int 1
%address = OpConstant %long 64
%private = OpTypePointer Private %int
%local = OpTypePointer Function %int
%device = OpTypePointer PhysicalStorageBuffer %int
"""


def valid(shape: Shape) -> Shape:
    VALID.append(shape)
    return shape


def invalid(shape: Shape) -> Shape:
    INVALID.append(shape)
    return shape


def each(count: int, line: str, between: str = "\n") -> str:
    """`line` for each number, as {i}. {j} is the next number, and {offset} four times this one."""
    return between.join(line.format(i=i, j=i + 1, offset=4 * i) for i in range(count)) + between


def module(head: str = "", notes: str = "", types: str = "", body: str = "", functions: str = "", uses: str = "",
           entries: str = "", capabilities: str = "") -> str:
    entries = entries or f'OpEntryPoint GLCompute %main "main" {uses}\nOpExecutionMode %main LocalSize 1 1 1'
    return f"""OpCapability Shader
OpCapability Int64
OpCapability PhysicalStorageBufferAddresses
OpCapability VariablePointers
{capabilities}
OpMemoryModel PhysicalStorageBuffer64 GLSL450
{entries}
{head}
{notes}
{TYPES}{types}
%main = OpFunction %void None %fn
%start = OpLabel
{body}
OpReturn
OpFunctionEnd
{functions}"""


def function(name: str, body: str) -> str:
    return f"%{name} = OpFunction %void None %fn\n%{name}_start = OpLabel\n{body}\nOpReturn\nOpFunctionEnd"


def call_chain(n: int, last: str = "", step: str = "") -> str:
    return each(n, function("f{i}", step + "\n%call{i} = OpFunctionCall %void %f{j}")) + function(f"f{n}", last) + "\n"


def buffer(member: str, types: str, notes: str, body: str = "") -> str:
    return module(
        uses="%buffer", body=body,
        notes=f"{notes}OpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0\n"
        "OpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 0",
        types=f"{types}%block = OpTypeStruct {member}\n%pointer = OpTypePointer StorageBuffer %block\n"
        "%buffer = OpVariable %pointer StorageBuffer")


def nested_arrays(n: int) -> str:
    return "%t0 = OpTypeArray %int %one\n" + each(n, "%t{j} = OpTypeArray %t{i} %one")


@valid
def ordinary_functions(n: int) -> str:
    body = """%v{i} = OpVariable %local Function
%a{i} = OpLoad %int %v{i}
%b{i} = OpIAdd %int %a{i} %one
%c{i} = OpULessThan %bool %b{i} %one
OpSelectionMerge %end{i} None
OpBranchConditional %c{i} %then{i} %end{i}
%then{i} = OpLabel
%d{i} = OpIMul %int %b{i} %b{i}
OpStore %v{i} %d{i}
OpBranch %end{i}
%end{i} = OpLabel
%e{i} = OpLoad %int %v{i}
OpStore %v{i} %e{i}"""
    return module(functions=each(n, function("f{i}", body)))


@valid
def deep_arrays(n: int) -> str:
    return module(types=nested_arrays(n) + each(n, "%null{i} = OpConstantNull %t{j}"))


@valid
def variables_of_a_deep_type(n: int) -> str:
    return module(types=nested_arrays(n) + f"%p = OpTypePointer Private %t{n}\n" + each(n, "%v{i} = OpVariable %p Private"),
                  uses=each(n, "%v{i}", " "), body=each(n, f"%x{{i}} = OpLoad %t{n} %v{{i}}\nOpStore %v0 %x{{i}}"))


@valid
def deep_buffer(n: int) -> str:
    return buffer(f"%t{n}", nested_arrays(n), each(n + 1, "OpDecorate %t{i} ArrayStride 4"),
                  each(n, "%x{i} = OpLoad %block %buffer"))


@valid
def doubling_structs(n: int) -> str:
    depth = min(n // 100, 250)
    return module(types="%t0 = OpTypeStruct %int\n" + each(depth, "%t{j} = OpTypeStruct %t{i} %t{i}")
                  + f"%p = OpTypePointer Workgroup %t{depth}\n%v = OpVariable %p Workgroup\n%null = OpConstantNull %t{depth}",
                  uses="%v", body=each(n, "OpStore %v %null"))


@valid
def logical_copies(n: int) -> str:
    return module(types=nested_arrays(n) + nested_arrays(n).replace("%t", "%u") + f"%x = OpUndef %t{n}",
                  body=each(n, f"%y{{i}} = OpCopyLogical %u{n} %x"))


@valid
def huge_array(n: int) -> str:
    return buffer("%array", f"%length = OpConstant %int {n * 10_000}\n%array = OpTypeArray %int %length\n",
                  "OpDecorate %array ArrayStride 4\n", "%x = OpLoad %block %buffer")


@valid
def wide_struct(n: int) -> str:
    members = n // 2
    return buffer("%wide", f"%wide = OpTypeStruct {'%int ' * members}\n%member = OpTypePointer StorageBuffer %int\n"
                  + each(members, "%c{i} = OpConstant %int {i}"),
                  each(members, "OpMemberDecorate %wide {i} Offset {offset}"),
                  each(members, "%p{i} = OpAccessChain %member %buffer %zero %c{i}\nOpStore %p{i} %one"))


@valid
def buffers_of_a_wide_struct(n: int) -> str:
    members = n // 2
    return module(uses=each(n, "%v{i}", " "),
                  notes="OpDecorate %wide Block\n" + each(members, "OpMemberDecorate %wide {i} Offset {offset}")
                  + each(n, "OpDecorate %v{i} DescriptorSet 0\nOpDecorate %v{i} Binding {i}"),
                  types=f"%wide = OpTypeStruct {'%int ' * members}\n%p = OpTypePointer StorageBuffer %wide\n"
                  + each(n, "%v{i} = OpVariable %p StorageBuffer"), body=each(n, "%x{i} = OpLoad %wide %v{i}"))


@valid
def duplicate_types(n: int) -> str:
    return module(types=each(n, "%s{i} = OpTypeStruct %int\n%p{i} = OpTypePointer Private %int\n%c{i} = OpConstant %int 7"))


@valid
def repeated_names(n: int) -> str:
    return module(head=each(n, 'OpName %c{i} "x"\nOpName %one "n{i}"'), types=each(n, "%c{i} = OpUndef %int"))


@valid
def repeated_capabilities(n: int) -> str:
    return module(capabilities="OpCapability Shader\n" * n + 'OpExtension "SPV_KHR_variable_pointers"\n' * n
                  + each(n, '%set{i} = OpExtInstImport "GLSL.std.450"'))


@valid
def decorations_on_one_target(n: int) -> str:
    return module(notes=each(n, 'OpDecorateString %v UserSemantic "s{i}"'), types="%p = OpTypePointer Input %int\n%v = OpVariable %p Input",
                  entries='OpEntryPoint Vertex %main "main" %v', head="OpDecorate %v Location 0",
                  body=each(n, "%x{i} = OpLoad %int %v"))


@valid
def group_of_many_targets(n: int) -> str:
    return module(notes="OpDecorate %g RelaxedPrecision\n%g = OpDecorationGroup\n" + each(n, "OpGroupDecorate %g %v{i}"),
                  types=each(n, "%v{i} = OpVariable %private Private"))


@valid
def entry_points_sharing_calls(n: int) -> str:
    return module(entries=each(n, 'OpEntryPoint GLCompute %e{i} "e{i}" %v') + each(n, "OpExecutionMode %e{i} LocalSize 1 1 1"),
                  types="%v = OpVariable %private Private\n%two = OpConstant %int 2",
                  functions=call_chain(n, step="OpStore %v %one\nOpControlBarrier %two %two %zero")
                  + each(n, function("e{i}", "%enter{i} = OpFunctionCall %void %f{i}")))


@valid
def entry_points_of_one_function(n: int) -> str:
    return module(entries=each(n, 'OpEntryPoint GLCompute %main "e{i}" %v') + "OpExecutionMode %main LocalSize 1 1 1",
                  types="%v = OpVariable %private Private", body="OpStore %v %one\n" * n)


@valid
def entry_points_sharing_a_builtin(n: int) -> str:
    return module(entries=each(n, 'OpEntryPoint Fragment %e{i} "e{i}" %v') + each(n, "OpExecutionMode %e{i} OriginUpperLeft"),
                  notes="OpDecorate %v BuiltIn FrontFacing", types="%p = OpTypePointer Input %bool\n%v = OpVariable %p Input",
                  functions=each(n, function("e{i}", "%x{i} = OpLoad %bool %v")))


def vertex_outputs(notes: str, types: str, count: int) -> str:
    return module(entries='OpEntryPoint Vertex %main "main" ' + each(count, "%v{i}", " "), notes=notes,
                  types=types + "\n%p = OpTypePointer Output %t\n" + each(count, "%v{i} = OpVariable %p Output"))


@valid
def long_interface(n: int) -> str:
    return vertex_outputs(each(n, "OpDecorate %v{i} Location {i}"), "%t = OpTypeVector %float 4", n)


@valid
def huge_output_array(n: int) -> str:
    return vertex_outputs("OpDecorate %v0 Location 0",
                          f"%length = OpConstant %int {n * 10_000}\n%t = OpTypeArray %float %length", 1)


@valid
def deep_output(n: int) -> str:
    return vertex_outputs(each(n, "OpDecorate %v{i} Location {i}"), nested_arrays(n) + f"%t = OpTypeArray %t{n} %one", n)


@valid
def calls_using_many_variables(n: int) -> str:
    return module(uses=each(n, "%v{i}", " "), types=each(n, "%v{i} = OpVariable %private Private"),
                  body="%enter = OpFunctionCall %void %f0", functions=call_chain(n, step="OpStore %v{i} %one"))


def switch(n: int, case: str, after: str = "") -> str:
    return ("OpSelectionMerge %end None\nOpSwitch %one %end " + each(n, "{i} %b{i}", " ") + "\n"
            + each(n, "%b{i} = OpLabel\n" + case).replace(f"%b{n}\n", "%end\n") + "%end = OpLabel\n" + after)


@valid
def wide_switch_and_phi(n: int) -> str:
    return module(body=switch(n // 2, "OpBranch %end", "%x = OpPhi %int %one %start " + each(n // 2, "%one %b{i}", " ")))


@valid
def falling_switch(n: int) -> str:
    return module(body=switch(n // 2, "OpBranch %b{j}"))


@valid
def pointer_phi_web(n: int) -> str:
    step = """OpSelectionMerge %b{j} None
OpBranchConditional %true %side{i} %b{j}
%side{i} = OpLabel
%q{i} = OpSelect %p %true %p{i} %v
OpBranch %b{j}
%b{j} = OpLabel
%p{j} = OpPhi %p %p{i} %b{i} %q{i} %side{i}
OpStore %p{j} %one"""
    return module(uses="%v", types="%p = OpTypePointer Workgroup %int\n%v = OpVariable %p Workgroup",
                  body="OpBranch %b0\n%b0 = OpLabel\n%p0 = OpCopyObject %p %v\n" + each(n, step))


@valid
def copied_pointers(n: int) -> str:
    return module(body="%p0 = OpVariable %local Function\n"
                  + each(n, "%q{i} = OpCopyObject %local %p{i}\n%p{j} = OpAccessChain %local %q{i}\nOpStore %p{j} %one"))


@valid
def pointers_through_calls(n: int) -> str:
    head = "%f{i} = OpFunction %void None %takes\n%p{i} = OpFunctionParameter %p\n%b{i} = OpLabel\nOpStore %p{i} %one\n"
    tail = "OpReturn\nOpFunctionEnd"
    return module(uses="%v", body="%enter = OpFunctionCall %void %f0 %v",
                  types="%p = OpTypePointer Workgroup %int\n%v = OpVariable %p Workgroup\n%takes = OpTypeFunction %void %p",
                  functions=each(n, head + "%c{i} = OpFunctionCall %void %f{j} %p{i}\n" + tail) + head.format(i=n) + tail)


@valid
def specialization_chain(n: int) -> str:
    return module(types="%s0 = OpSpecConstant %int 1\n"
                  + each(n, "%s{j} = OpSpecConstantOp %int IMul %s{i} %s{i}\n%t{i} = OpTypeArray %int %s{j}"))


@valid
def breaks_from_one_loop(n: int) -> str:
    return module(body="OpBranch %loop\n%loop = OpLabel\nOpLoopMerge %end %again None\nOpBranch %b0\n"
                  + each(n, "%b{i} = OpLabel\nOpBranchConditional %true %end %b{j}")
                  + f"%b{n} = OpLabel\nOpBranch %again\n%again = OpLabel\nOpBranch %loop\n%end = OpLabel")


@valid
def device_accesses(n: int) -> str:
    return module(body="%p0 = OpConvertUToPtr %device %address\n"
                  + each(n, "%p{j} = OpCopyObject %device %p{i}\n%x{i} = OpLoad %int %p{j} Aligned 4"))


@valid
def linked_device_structs(n: int) -> str:
    return module(notes=each(n + 1, "OpMemberDecorate %s{i} 0 Offset 0"),
                  types="%s0 = OpTypeStruct %int\n"
                  + each(n, "%p{i} = OpTypePointer PhysicalStorageBuffer %s{i}\n%s{j} = OpTypeStruct %p{i}"),
                  body=each(n, "%a{i} = OpConvertUToPtr %p{i} %address\n%x{i} = OpLoad %s{i} %a{i} Aligned 8"))


@valid
def debug_lines(n: int) -> str:
    return module(capabilities='%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"',
                  head='%file = OpString "a.glsl"\n%text = OpString "' + "x = 1;\n" * n + '"',
                  types="%source = OpExtInst %void %debug DebugSource %file %text\n" + each(n, "%c{i} = OpConstant %int {j}"),
                  body=each(n, "%l{i} = OpExtInst %void %debug DebugLine %source %c{i} %c{i} %one %one"))


@valid
def entry_points_sharing_a_wide_output(n: int) -> str:
    members = n // 2
    return module(entries=each(n, 'OpEntryPoint Vertex %e{i} "e{i}" %v'),
                  notes="OpDecorate %t Block\n" + each(members, "OpMemberDecorate %t {i} Location {i}"),
                  types=f"%t = OpTypeStruct {'%float ' * members}\n%p = OpTypePointer Output %t\n%v = OpVariable %p Output",
                  functions=each(n, function("e{i}", "")))


@valid
def outputs_of_a_wide_struct(n: int) -> str:
    members = n // 2
    notes = "".join(f"OpDecorate %v{i} Location {i * members}\n" for i in range(n))
    return vertex_outputs(notes, f"%t = OpTypeStruct {'%float ' * members}", n)


@valid
def doubling_output(n: int) -> str:
    depth = min(n // 700, 28)
    return vertex_outputs("OpDecorate %v0 Location 0", "%t0 = OpTypeStruct %float\n"
                          + each(depth, "%t{j} = OpTypeStruct %t{i} %t{i}") + f"%t = OpTypeStruct %t{depth}", 1)


@valid
def doubling_buffer(n: int) -> str:
    depth = min(n // 700, 28)
    notes = "".join(f"OpMemberDecorate %t{i + 1} 0 Offset 0\nOpMemberDecorate %t{i + 1} 1 Offset {4 << i}\n" for i in range(depth))
    return buffer(f"%t{depth}", "%t0 = OpTypeStruct %int\n" + each(depth, "%t{j} = OpTypeStruct %t{i} %t{i}"),
                  "OpMemberDecorate %t0 0 Offset 0\n" + notes,
                  "%x = OpLoad %block %buffer")


@valid
def structs_of_a_wide_struct(n: int) -> str:
    members = n // 2
    return module(notes=each(members, "OpMemberDecorate %wide {i} Offset {offset}")
                  + each(n, "OpDecorate %s{i} Block\nOpMemberDecorate %s{i} 0 Offset {offset}"),
                  types=f"%wide = OpTypeStruct {'%int ' * members}\n"
                  + each(n, "%s{i} = OpTypeStruct %wide\n%p{i} = OpTypePointer PushConstant %s{i}\n"
                         "%v{i} = OpVariable %p{i} PushConstant"))


@valid
def uses_of_a_wide_constant(n: int) -> str:
    return module(types=f"%n = OpConstant %int {n}\n%t = OpTypeArray %int %n\n%c = OpConstantComposite %t {'%one ' * n}\n"
                  "%p = OpTypePointer Private %t\n%v = OpVariable %p Private %c", uses="%v",
                  functions=each(n, function("f{i}", "OpStore %v %c\n%x{i} = OpCompositeExtract %int %c {i}")))


@valid
def one_function_called_often(n: int) -> str:
    return module(uses="%v", body=each(n, "%c{i} = OpFunctionCall %void %f %v"),
                  types="%p = OpTypePointer Workgroup %int\n%v = OpVariable %p Workgroup\n%takes = OpTypeFunction %void %p",
                  functions="%f = OpFunction %void None %takes\n%q = OpFunctionParameter %p\n%b = OpLabel\n"
                  + each(n, "%x{i} = OpAtomicIAdd %int %q %one %zero %one") + "OpReturn\nOpFunctionEnd")


@valid
def one_image_sampled_often(n: int) -> str:
    return module(uses="%v", notes="OpDecorate %v DescriptorSet 0\nOpDecorate %v Binding 0",
                  types="%image = OpTypeImage %float 2D 0 0 0 1 Unknown\n%both = OpTypeSampledImage %image\n"
                  "%p = OpTypePointer UniformConstant %both\n%v = OpVariable %p UniformConstant\n"
                  "%vec = OpTypeVector %float 4\n%at = OpConstantNull %vec\n%lod = OpConstantNull %float",
                  body="%s0 = OpLoad %both %v\n"
                  + each(n, "%s{j} = OpCopyObject %both %s{i}\n%x{i} = OpImageSampleExplicitLod %vec %s{j} %at Lod %lod"))


@valid
def aliased_workgroup_blocks(n: int) -> str:
    return module(capabilities='OpCapability WorkgroupMemoryExplicitLayoutKHR\n'
                  'OpExtension "SPV_KHR_workgroup_memory_explicit_layout"', uses=each(n, "%v{i}", " "),
                  notes="OpDecorate %s Block\nOpMemberDecorate %s 0 Offset 0\n" + each(n, "OpDecorate %v{i} Aliased"),
                  types="%s = OpTypeStruct %int\n%p = OpTypePointer Workgroup %s\n" + each(n, "%v{i} = OpVariable %p Workgroup"))


@valid
def long_name_used_often(n: int) -> str:
    return module(head=f'OpName %one "{"x" * n * 10}"', body=each(n, "%x{i} = OpIAdd %int %one %one"))


@valid
def many_phis_in_one_block(n: int) -> str:
    return module(body="OpBranch %b\n%b = OpLabel\n" + each(n, "%x{i} = OpPhi %int %one %start"))


@valid
def forward_pointers(n: int) -> str:
    return module(notes=each(n, "OpMemberDecorate %s{i} 0 Offset 0"),
                  types=each(n, "OpTypeForwardPointer %p{i} PhysicalStorageBuffer") + each(n - 1, "%s{i} = OpTypeStruct %p{j}")
                  + f"%s{n - 1} = OpTypeStruct %p0\n" + each(n, "%p{i} = OpTypePointer PhysicalStorageBuffer %s{i}"))


@invalid
def many_errors(n: int) -> str:
    return module(body=each(n * 10, "%x{i} = OpFAdd %int %one %true"))


@invalid
def errors_on_one_line(n: int) -> str:
    return many_errors(n).replace("\n", " ")


@invalid
def errors_in_a_long_source(n: int) -> str:
    return module(head='%file = OpString "a.glsl"\nOpSource GLSL 450 %file "' + "x = 1;\n" * n + '"',
                  body=f"OpLine %file {n} 1\n" + "OpNop\n" * n + each(n, "%x{i} = OpFAdd %int %one %true"))


@invalid
def undefined_ids(n: int) -> str:
    return module(body=each(n, "%x{i} = OpIAdd %int %a{i} %b{i}"))


@invalid
def errors_about_a_deep_type(n: int) -> str:
    return module(types=nested_arrays(n), body=each(n, f"%x{{i}} = OpFAdd %t{n} %one %one"))


@invalid
def errors_in_one_instruction(n: int) -> str:
    return module(types=f"%n = OpConstant %int {n}\n%t = OpTypeArray %int %n\n%c = OpConstantComposite %t {'%true ' * n}")


@invalid
def same_type_again(n: int) -> str:
    return module(types=each(n, "%t{i} = OpTypeInt 32 0"))


@invalid
def same_decoration_again(n: int) -> str:
    return vertex_outputs(each(n, "OpDecorate %v0 Location {i}\nOpDecorate %v0 Component 0"), "%t = OpTypeVector %float 4", 1)


@invalid
def same_location_again(n: int) -> str:
    return vertex_outputs(each(n, "OpDecorate %v{i} Location 0"), "%t = OpTypeVector %float 4", n)


@invalid
def same_entry_point_again(n: int) -> str:
    return module(entries='OpEntryPoint GLCompute %main "main"\n' * n + "OpExecutionMode %main LocalSize 1 1 1\n" * n)


@invalid
def groups_times_targets(n: int) -> str:
    return module(notes=each(n, 'OpDecorateString %g UserSemantic "s{i}"') + "%g = OpDecorationGroup\nOpGroupDecorate %g "
                  + each(n, "%v{i}", " "), types=each(n, "%v{i} = OpVariable %private Private"))


@invalid
def unlisted_variables(n: int) -> str:
    return module(entries=each(n, 'OpEntryPoint GLCompute %e{i} "e{i}"') + each(n, "OpExecutionMode %e{i} LocalSize 1 1 1"),
                  types=each(n, "%v{i} = OpVariable %private Private"),
                  functions=call_chain(n, step="OpStore %v{i} %one")
                  + each(n, function("e{i}", "%enter{i} = OpFunctionCall %void %f0")))


@invalid
def recursion(n: int) -> str:
    return module(body="%enter = OpFunctionCall %void %f0", functions=call_chain(n, "%back = OpFunctionCall %void %f0"))


@invalid
def deep_structs(n: int) -> str:
    return buffer(f"%t{n}", "%t0 = OpTypeStruct %int\n" + each(n, "%t{j} = OpTypeStruct %t{i}"),
                  each(n + 1, "OpMemberDecorate %t{i} 0 Offset 0"))


@invalid
def deep_selections(n: int) -> str:
    opens = each(n, "OpSelectionMerge %m{i} None\nOpBranchConditional %true %b{i} %m{i}\n%b{i} = OpLabel")
    return module(body=opens + "".join(f"OpBranch %m{i}\n%m{i} = OpLabel\n" for i in reversed(range(n))))


@invalid
def tangled_branches(n: int) -> str:
    jumps = "".join(f"%b{i} = OpLabel\nOpBranchConditional %true %b{i + 1} %b{i * 7919 % n}\n" for i in range(n))
    return module(body=f"OpBranch %b0\n{jumps}%b{n} = OpLabel")


@invalid
def huge_ids(n: int) -> str:
    return module(types="".join(f"%{4_000_000_000 - i * 65_536} = OpUndef %int\n" for i in range(n)))
