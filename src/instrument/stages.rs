//! Has each entry point note its stage and invocation ids, since a function may serve several stages.

use hashbrown::HashMap;

use super::Input;
use super::access::{self, pointee};
use super::emitter::{Emitter, id_of};
use super::reach::Reach;
use super::runtime::Runtime;
use crate::binary::{Id, Instruction};
use crate::edit::{self, Word};
use crate::grammar::Op;
use crate::grammar::values::{BuiltIn, Decoration, ExecutionModel as Model, StorageClass};

/// The built-ins that name an invocation, each with the number of its components that go in a record.
fn built_ins(model: u32) -> &'static [(u32, u32)] {
    match model {
        Model::Vertex => &[(BuiltIn::VertexIndex, 1), (BuiltIn::InstanceIndex, 1)],
        Model::TessellationControl | Model::Geometry => &[(BuiltIn::PrimitiveId, 1), (BuiltIn::InvocationId, 1)],
        Model::TessellationEvaluation => &[(BuiltIn::PrimitiveId, 1), (BuiltIn::TessCoord, 2)],
        Model::Fragment => &[(BuiltIn::FragCoord, 2)],
        Model::GLCompute | Model::TaskNV | Model::MeshNV | Model::TaskEXT | Model::MeshEXT => {
            &[(BuiltIn::GlobalInvocationId, 3)]
        }
        Model::RayGenerationKHR..=Model::CallableKHR => &[(BuiltIn::LaunchIdKHR, 3)],
        _ => &[],
    }
}

/// A built-in input, as a module declares it.
#[derive(Clone, Copy)]
struct Source {
    variable: u32,
    /// Its member, if the variable is a block.
    member: Option<u32>,
    ty: u32,
    scalar: u32,
}

/// Writes a prologue function for each entry point that leads to an access, and extends its interface in `globals`.
/// Gives the prologue that each of the module's functions must call first.
pub(super) fn identify_invocations(
    emit: &mut Emitter,
    input: &Input,
    reach: &Reach,
    runtime: &Runtime,
    globals: &mut Vec<edit::Instruction>,
) -> HashMap<Id, u32> {
    let entries = input.module.every(Op::EntryPoint).into_iter();
    let entries = entries.filter_map(|entry| Some((entry, entry.operand_definition(1)?)));
    let entries: Vec<_> = entries.filter(|(_, function)| reach.leads_to_access(function.id())).collect();
    let mut sharers = HashMap::<Id, usize>::new();
    for (_, function) in &entries {
        *sharers.entry(function.id()).or_default() += 1;
    }

    let (mut prologues, mut added) = (HashMap::new(), HashMap::new());
    let mut wrappers = HashMap::<u32, Vec<u32>>::new();
    for (entry, function) in entries {
        let Some(declaration) = globals.get_mut(entry.id().number()) else { continue };
        let model = entry.operand_words()[0];
        let sources = built_ins(model).iter().map(|&(built_in, _)| {
            find_input(input, entry, built_in).unwrap_or_else(|| {
                let source = *added.entry(built_in).or_insert_with(|| declare_input(emit, built_in));
                declaration.operands.push(Word::Id(source.variable));
                source
            })
        });
        let sources: Vec<Source> = sources.collect();
        if input.module.header().version >= 0x1_0400 {
            declaration.operands.extend(runtime.variables().map(Word::Id));
        }
        let prologue = define_prologue(emit, runtime, model, &sources);
        if sharers[&function.id()] == 1 {
            prologues.insert(function.id(), prologue);
        } else {
            // Entry points that share a function differ in their inputs, so each starts in a function of its own.
            let wrapper = define_wrapper(emit, prologue, function);
            declaration.operands[1] = Word::Id(wrapper);
            wrappers.entry(id_of(function)).or_default().push(wrapper);
        }
    }

    for instruction in std::mem::take(globals) {
        let is_mode = matches!(instruction.op, Op::ExecutionMode | Op::ExecutionModeId);
        match instruction.word(0).filter(|_| is_mode).and_then(|function| wrappers.get(&function)) {
            None => globals.push(instruction),
            Some(wrappers) => globals.extend(wrappers.iter().map(|&wrapper| {
                let mut mode = instruction.clone();
                mode.operands[0] = Word::Id(wrapper);
                mode
            })),
        }
    }
    prologues
}

/// An interface may hold a built-in only once, so one that is there must be used.
fn find_input(input: &Input, entry: Instruction, built_in: u32) -> Option<Source> {
    let is_input = |each: &Instruction| each.op() == Op::Variable && each.operand_words() == [StorageClass::Input];
    access::operands(entry).filter(is_input).find_map(|variable| {
        let contents = pointee(variable)?;
        let mut decorations = input.decorations.of(variable.id()).iter().chain(input.decorations.of(contents.id()));
        let found =
            decorations.find(|each| each.kind == Decoration::BuiltIn && each.parameters(input.module) == [built_in])?;
        let ty = found.member.map_or(Some(contents), |member| contents.operand_definition(member as usize))?;
        let scalar = if ty.op() == Op::TypeVector { ty.operand_definition(0)? } else { ty };
        Some(Source { variable: id_of(variable), member: found.member, ty: id_of(ty), scalar: id_of(scalar) })
    })
}

fn declare_input(emit: &mut Emitter, built_in: u32) -> Source {
    let mut float = || emit.additions.type_id(Op::TypeFloat, [Word::Literal(32)]);
    let (scalar, count) = match built_in {
        BuiltIn::FragCoord => (float(), 4),
        BuiltIn::TessCoord => (float(), 3),
        BuiltIn::GlobalInvocationId | BuiltIn::LaunchIdKHR => (emit.uint, 3),
        _ => (emit.uint, 1),
    };
    let ty = if count == 1 { scalar } else { emit.vector(scalar, count) };
    let variable = emit.variable(StorageClass::Input, ty, "spirule_built_in");
    emit.annotate(Op::Decorate, variable, &[Decoration::BuiltIn, built_in]);
    Source { variable, member: None, ty, scalar }
}

fn define_prologue(emit: &mut Emitter, runtime: &Runtime, model: u32, sources: &[Source]) -> u32 {
    let (prologue, void) = (emit.fresh(), emit.void());
    emit.name(prologue, "spirule_identify");
    emit.begin_function(prologue, void, &[]);
    emit.begin_body();
    let mut fields = vec![emit.uint_constant(model)];
    for (source, &(built_in, components)) in sources.iter().zip(built_ins(model)) {
        let pointer = source.member.map_or(source.variable, |member| {
            let (ty, member) = (emit.pointer(StorageClass::Input, source.ty), emit.uint_constant(member));
            emit.value(Op::AccessChain, ty, &[source.variable, member])
        });
        let value = emit.value(Op::Load, source.ty, &[pointer]);
        for index in 0..components {
            let scalar = if source.ty == source.scalar { value } else { emit.extract(source.scalar, value, index) };
            fields.push(match built_in {
                _ if source.scalar == emit.uint => scalar,
                BuiltIn::FragCoord => emit.value(Op::ConvertFToU, emit.uint, &[scalar]),
                _ => emit.value(Op::Bitcast, emit.uint, &[scalar]),
            });
        }
    }
    fields.resize(4, emit.uint_constant(0));
    let uint4 = emit.vector(emit.uint, 4);
    let invocation = emit.value(Op::CompositeConstruct, uint4, &fields);
    emit.effect(Op::Store, &[runtime.invocation, invocation]);
    emit.end_function(None);
    prologue
}

fn define_wrapper(emit: &mut Emitter, prologue: u32, function: Instruction) -> u32 {
    let (wrapper, void) = (emit.fresh(), emit.void());
    let signature = function.operand_definition(1).map(Instruction::operand_words).unwrap_or_default();
    let mut call = emit.begin_function(wrapper, void, signature.get(1..).unwrap_or_default());
    call.insert(0, id_of(function));
    emit.begin_body();
    emit.value(Op::FunctionCall, void, &[prologue]);
    emit.value(Op::FunctionCall, void, &call);
    emit.end_function(None);
    wrapper
}
