//! Where in a module a new instruction belongs.

use crate::grammar::Op;

/// The parts of a module's logical layout, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Section {
    /// OpCapability.
    Capabilities,
    /// OpExtension.
    Extensions,
    /// OpExtInstImport.
    Imports,
    /// OpMemoryModel.
    MemoryModel,
    /// OpEntryPoint.
    EntryPoints,
    /// OpExecutionMode and OpExecutionModeId.
    ExecutionModes,
    /// OpString and the source text.
    Sources,
    /// OpName and OpMemberName.
    Names,
    /// OpModuleProcessed.
    Processes,
    /// Decorations and their groups.
    Annotations,
    /// Types, constants and global variables.
    Globals,
    /// Functions, then graphs.
    Functions,
}

impl Section {
    /// The section that an operation opens or continues. Those of a function's body count as [`Section::Globals`],
    /// since it is the OpFunction before them that ends that section.
    pub fn of(op: Op) -> Self {
        match op {
            Op::Capability | Op::ConditionalCapabilityINTEL => Self::Capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => Self::Extensions,
            Op::ExtInstImport => Self::Imports,
            Op::MemoryModel | Op::SamplerImageAddressingModeNV => Self::MemoryModel,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => Self::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Self::ExecutionModes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Self::Sources,
            Op::Name | Op::MemberName => Self::Names,
            Op::ModuleProcessed => Self::Processes,
            Op::Function | Op::GraphARM | Op::GraphEntryPointARM => Self::Functions,
            _ if op.class() == "Annotation" => Self::Annotations,
            _ => Self::Globals,
        }
    }
}
