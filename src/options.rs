//! What a validator checks against. The same struct is the command line's options.

use std::path::PathBuf;
use std::str::FromStr;

use crate::Environment;

/// The target environment, spirv-val's options, and the choice of rules.
///
/// A limit of `None` is the specification's own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(about = None, long_about = None))]
pub struct Options {
    /// The environment whose rules apply, such as vulkan1.3, opencl2.2 or spv1.4
    #[cfg_attr(feature = "cli", arg(long = "target-env", value_name = "ENV", default_value_t))]
    pub environment: Environment,
    /// Do not report this rule id, group or VUID
    #[cfg_attr(feature = "cli", arg(long, value_name = "RULE"))]
    pub allow: Vec<String>,
    /// Report this rule id, group or VUID as an error, even if it is a warning or in an allowed group
    #[cfg_attr(feature = "cli", arg(long, value_name = "RULE"))]
    pub deny: Vec<String>,
    /// Load the rule files in this folder; one with a built-in file's path replaces it
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIR"))]
    pub rules: Vec<PathBuf>,

    /// Let a store convert between structs that have the same members and layout
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Relaxations"))]
    pub relax_struct_store: bool,
    /// Let variables hold, and functions return, logical pointers
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Relaxations"))]
    pub relax_logical_pointer: bool,
    /// Apply VK_KHR_relaxed_block_layout, as Vulkan 1.1 and later always do
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Relaxations"))]
    pub relax_block_layout: bool,
    /// Apply VK_KHR_uniform_buffer_standard_layout
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Relaxations"))]
    pub uniform_buffer_standard_layout: bool,
    /// Apply VK_EXT_scalar_block_layout to all but Workgroup blocks
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Relaxations"))]
    pub scalar_block_layout: bool,
    /// Apply scalar layout to Workgroup blocks
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Relaxations"))]
    pub workgroup_scalar_block_layout: bool,
    /// Leave offsets and strides in blocks unchecked
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Relaxations"))]
    pub skip_block_layout: bool,
    /// Accept LocalSizeId before Vulkan 1.3
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Relaxations"))]
    pub allow_localsizeid: bool,
    /// Accept the Offset image operand outside gathers in Vulkan
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Relaxations"))]
    pub allow_offset_texture_operand: bool,
    /// Accept bit-field and bit-count operands of any width in Vulkan
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Relaxations"))]
    pub allow_vulkan_32_bit_bitwise: bool,
    /// Accept what HLSL compilers emit before legalization
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Relaxations"))]
    pub before_hlsl_legalization: bool,

    /// Members of one struct
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Limits"))]
    pub max_struct_members: Option<u32>,
    /// Nesting of structs
    #[cfg_attr(feature = "cli", arg(long, alias = "max-struct_depth", value_name = "N", help_heading = "Limits"))]
    pub max_struct_depth: Option<u32>,
    /// Variables in Function storage
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Limits"))]
    pub max_local_variables: Option<u32>,
    /// Variables in any other storage
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Limits"))]
    pub max_global_variables: Option<u32>,
    /// Cases of one OpSwitch
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Limits"))]
    pub max_switch_branches: Option<u32>,
    /// Parameters of one function
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Limits"))]
    pub max_function_args: Option<u32>,
    /// Nesting of control-flow constructs
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Limits"))]
    pub max_control_flow_nesting_depth: Option<u32>,
    /// Indexes of one access chain
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Limits"))]
    pub max_access_chain_indexes: Option<u32>,
    /// The id bound in the header
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Limits"))]
    pub max_id_bound: Option<u32>,

    /// Of buffers and acceleration structures
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE:ALIGN", help_heading = "Descriptor heaps"))]
    pub buffer_descriptor_layout: Option<DescriptorLayout>,
    /// Of images and sampled images
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE:ALIGN", help_heading = "Descriptor heaps"))]
    pub image_descriptor_layout: Option<DescriptorLayout>,
    /// Of samplers
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE:ALIGN", help_heading = "Descriptor heaps"))]
    pub sampler_descriptor_layout: Option<DescriptorLayout>,
    /// Of tensors
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE:ALIGN", help_heading = "Descriptor heaps"))]
    pub tensor_descriptor_layout: Option<DescriptorLayout>,
}

/// The size and the alignment, in bytes, of one kind of descriptor in a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DescriptorLayout(pub [u32; 2]);

impl FromStr for DescriptorLayout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once(':').and_then(|(size, align)| Some([size.parse().ok()?, align.parse().ok()?]));
        numbers.map(Self).ok_or_else(|| "expected a size and an alignment, such as 32:16".to_owned())
    }
}
