//! The header, the environment, the options, and what the grammar says. Declared in facts/module.ron.

use bumpalo::Bump;

use super::{Facts, Handle, List, int};
use crate::binary::{Id, Module, string_bytes};
use crate::grammar::{Category, Enumerant, Kind, Needs, Op};

/// A set of the values of one operand kind.
#[derive(Clone, Copy)]
pub(super) struct Declared<const WORDS: usize>([u64; WORDS]);

pub(super) type Capabilities = Declared<{ crate::grammar::LARGEST_CAPABILITY as usize / 64 + 1 }>;
pub(super) type Extensions = Declared<{ Kind::Extension.count().div_ceil(64) }>;

impl<const WORDS: usize> Declared<WORDS> {
    /// Adds a value, and says whether it is new.
    fn insert(&mut self, value: u32) -> bool {
        let (word, is_new) = (value as usize / 64, !self.contains(value.into()));
        self.0[word] |= 1 << (value % 64);
        is_new
    }

    #[inline(always)]
    fn contains(&self, value: i64) -> bool {
        self.0.get(value as usize / 64).is_some_and(|bits| bits >> (value as usize % 64) & 1 != 0)
    }

    /// The operands of these instructions, after the condition that the second has.
    fn operands<'m>(module: &'m Module, ops: [Op; 2]) -> impl Iterator<Item = &'m [u32]> {
        let each = move |(skip, op)| {
            module.alike_backwards(op).filter_map(move |id| module.view(id).operand_words().get(skip..))
        };
        ops.into_iter().enumerate().flat_map(each)
    }
}

impl Capabilities {
    /// They lie in the arena because they are too large to move about.
    pub fn of<'m>(module: &Module, arena: &'m Bump) -> &'m Self {
        let written = Self::operands(module, [Op::Capability, Op::ConditionalCapabilityINTEL]);
        let declared = arena.alloc_with(|| Self([0; _]));
        written.filter_map(<[u32]>::first).for_each(|&value| declared.imply(value));
        declared
    }

    fn imply(&mut self, value: u32) {
        if let Some(capability) = Kind::Capability.enumerant(value).filter(|_| self.insert(value)) {
            capability.needs().capabilities().iter().for_each(|&implied| self.imply(implied));
        }
    }
}

impl Extensions {
    pub fn of(module: &Module) -> Self {
        let mut declared = Self([0; _]);
        for name in Self::operands(module, [Op::Extension, Op::ConditionalExtensionINTEL]) {
            Kind::extension_named(string_bytes(name)).map(|known| declared.insert(known));
        }
        declared
    }
}

/// An enumerant's handle is its position in the grammar, from 1.
pub(crate) fn enumerant_of(handle: Handle) -> Option<Enumerant> {
    handle.0.checked_sub(1).map(|index| Enumerant(index as u16))
}

fn handle_of(enumerant: Enumerant) -> Handle {
    Handle(u32::from(enumerant.0) + 1)
}

fn op_needs(opcode: i64) -> Option<&'static Needs> {
    (0..Op::COUNT as i64).contains(&opcode).then(|| Op(opcode as u16).needs())
}

macro_rules! options {
    ($result:ty, |$value:ident| $convert:expr, $($fact:ident $field:ident)*) => {$(
        #[inline(always)]
        pub fn $fact(&self) -> $result {
            let $value = &self.options.$field;
            $convert
        }
    )*};
}

impl<'m> Facts<'m> {
    #[inline(always)]
    pub fn version(&self) -> i64 {
        self.module.header.version.into()
    }

    pub fn id_bound(&self) -> i64 {
        self.module.header.bound.into()
    }

    pub fn schema(&self) -> i64 {
        self.module.header.schema.into()
    }

    pub fn ids_within_bound(&self) -> bool {
        // The array of definitions ends at the bound, if not before.
        let index = &self.module.index;
        let is_defined = |id: Id| self.module.instruction(id).is_some();
        index.sparse_definitions.iter().all(|(&result, own)| result < self.module.header.bound || !is_defined(own.id))
    }

    pub fn undefined_ids(&self) -> List<'_> {
        self.list((self.module.count + 1..self.arrays.records.len()).map(|id| Id(id as u32)))
    }

    pub fn first_user_of_undefined(&self, x: Id) -> Id {
        let undefined = self.module.index.undefined.get(x.number().wrapping_sub(self.module.count));
        undefined.map_or(Id::ABSENT, |undefined| undefined.first_user)
    }

    pub fn first_instruction(&self) -> Id {
        Id(self.module.count.min(1) as u32)
    }

    pub fn last_instruction(&self) -> Id {
        Id(self.module.count as u32)
    }

    pub fn redefinitions(&self) -> List<'m> {
        List::of(&self.module.index.redefinitions)
    }

    pub fn first_of_each_opcode(&self) -> List<'m> {
        List::of(self.module.index.firsts.all())
    }

    pub fn enumerants(&self) -> List<'_> {
        let all = &self.module.index.enumerants.all;
        List::of(self.arena.alloc_slice_fill_with(all.len(), |at| handle_of(all[at]).0))
    }

    #[inline(always)]
    pub fn cap(&self, capability: i64) -> bool {
        self.capabilities.contains(capability)
    }

    #[inline(always)]
    pub fn ext(&self, extension: i64) -> bool {
        self.extensions.contains(extension)
    }

    pub fn known_extension(&self, name: List) -> i64 {
        int(Kind::extension_named(name.bytes()))
    }

    #[inline(always)]
    pub fn env(&self) -> i64 {
        self.options.environment.api() as i64
    }

    pub fn env_name(&self) -> List<'_> {
        self.text(self.options.environment.name())
    }

    #[inline(always)]
    pub fn env_version(&self) -> i64 {
        self.options.environment.version().into()
    }

    pub fn env_spirv_version(&self) -> i64 {
        self.options.environment.spirv_version().into()
    }

    pub fn env_is_embedded(&self) -> bool {
        self.options.environment.is_embedded()
    }

    #[inline]
    pub fn op_is_universal(&self, opcode: i64) -> bool {
        op_needs(opcode).is_some_and(Needs::is_nothing)
    }

    #[inline]
    pub fn is_universal(&self, e: Handle) -> bool {
        enumerant_of(e).is_some_and(|e| e.needs().is_nothing())
    }

    pub fn op_capabilities(&self, opcode: i64) -> List<'m> {
        List::of(op_needs(opcode).map_or(&[], Needs::capabilities))
    }

    pub fn op_extensions(&self, opcode: i64) -> List<'m> {
        List::of(op_needs(opcode).map_or(&[], Needs::extensions))
    }

    pub fn op_first_version(&self, opcode: i64) -> i64 {
        int(op_needs(opcode).and_then(|needs| needs.version))
    }

    pub fn op_last_version(&self, opcode: i64) -> i64 {
        int(op_needs(opcode).and_then(|needs| needs.last_version))
    }

    pub fn enabling_capabilities(&self, e: Handle) -> List<'m> {
        List::of(enumerant_of(e).map_or(&[], |e| e.needs().capabilities()))
    }

    pub fn enabling_extensions(&self, e: Handle) -> List<'m> {
        List::of(enumerant_of(e).map_or(&[], |e| e.needs().extensions()))
    }

    pub fn first_version(&self, e: Handle) -> i64 {
        int(enumerant_of(e).and_then(|e| e.needs().version))
    }

    pub fn last_version(&self, e: Handle) -> i64 {
        int(enumerant_of(e).and_then(|e| e.needs().last_version))
    }

    pub fn first_use_of_enumerant(&self, e: Handle) -> Id {
        enumerant_of(e).map_or(Id::ABSENT, |e| self.module.index.enumerants.first_users[usize::from(e.0)])
    }

    #[inline]
    pub fn value_in_kind(&self, e: Handle, kind: i64) -> i64 {
        int(enumerant_of(e).filter(|e| e.kind() == Kind(kind as u16)).map(Enumerant::value))
    }

    #[inline]
    pub fn enumerant_of_kind(&self, kind: i64, value: i64) -> Handle {
        u32::try_from(value).ok().and_then(|value| Kind(kind as u16).enumerant(value)).map_or(Handle(0), handle_of)
    }

    pub fn takes_ids(&self, e: Handle) -> bool {
        enumerant_of(e)
            .is_some_and(|e| e.parameters().iter().any(|parameter| parameter.kind.category() == Category::Id))
    }

    options! {
        bool, |flag| *flag,
        option_relax_struct_store relax_struct_store
        option_relax_logical_pointer relax_logical_pointer
        option_relax_block_layout relax_block_layout
        option_uniform_buffer_standard_layout uniform_buffer_standard_layout
        option_scalar_block_layout scalar_block_layout
        option_workgroup_scalar_block_layout workgroup_scalar_block_layout
        option_skip_block_layout skip_block_layout
        option_allow_localsizeid allow_localsizeid
        option_allow_offset_texture_operand allow_offset_texture_operand
        option_allow_vulkan_32_bit_bitwise allow_vulkan_32_bit_bitwise
        option_before_hlsl_legalization before_hlsl_legalization
    }

    options! {
        i64, |limit| int(*limit),
        option_max_struct_members max_struct_members
        option_max_struct_depth max_struct_depth
        option_max_local_variables max_local_variables
        option_max_global_variables max_global_variables
        option_max_switch_branches max_switch_branches
        option_max_function_args max_function_args
        option_max_control_flow_nesting_depth max_control_flow_nesting_depth
        option_max_access_chain_indexes max_access_chain_indexes
        option_max_id_bound max_id_bound
    }

    options! {
        List<'m>, |layout| List::of(layout.as_ref().map_or(&[], |layout| &layout.0)),
        option_buffer_descriptor_layout buffer_descriptor_layout
        option_image_descriptor_layout image_descriptor_layout
        option_sampler_descriptor_layout sampler_descriptor_layout
        option_tensor_descriptor_layout tensor_descriptor_layout
    }
}
