//! `spv_validator_options`.

use std::ffi::c_int;
use std::sync::OnceLock;

use spirule::{DescriptorLayout, Options, Validator};

use crate::{Context, ENVIRONMENTS};

#[derive(Default)]
pub struct ValidatorOptions {
    options: Options,
    strict: bool,
    pub raw_ids: bool,
    /// By `spv_target_env`. Each is made on first use, and dropped when an option changes.
    validators: [OnceLock<Box<Validator>>; ENVIRONMENTS.len()],
}

impl ValidatorOptions {
    pub(crate) fn validator(&self, context: &Context) -> &Validator {
        self.validators[context.number].get_or_init(|| {
            // The interface has no way to return a warning.
            let allow = ["warnings"].into_iter().chain((!self.strict).then_some("strict")).map(String::from).collect();
            let options = Options { environment: context.environment, allow, ..self.options.clone() };
            Box::new(Validator::new(options).expect("both groups exist, and no folder is loaded"))
        })
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvValidatorOptionsCreate() -> Box<ValidatorOptions> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn spvValidatorOptionsDestroy(_: Option<Box<ValidatorOptions>>) {}

/// Exports functions that change the options behind their first argument, unless it is null.
macro_rules! setters {
    ($($name:ident($this:ident $(, $argument:ident: $type:ty)*) => $change:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($this: Option<&mut ValidatorOptions> $(, $argument: $type)*) {
            if let Some($this) = $this {
                $this.validators = Default::default();
                $change;
            }
        }
    )*};
}

setters! {
    spiruleValidatorOptionsSetStrict(it, on: bool) => it.strict = on;
    spvValidatorOptionsSetFriendlyNames(it, on: bool) => it.raw_ids = !on;
    spvValidatorOptionsSetUniversalLimit(it, limit: c_int, value: u32) => set_limit(&mut it.options, limit, value);

    spvValidatorOptionsSetRelaxStoreStruct(it, on: bool) => it.options.relax_struct_store = on;
    spvValidatorOptionsSetRelaxLogicalPointer(it, on: bool) => it.options.relax_logical_pointer = on;
    spvValidatorOptionsSetRelaxBlockLayout(it, on: bool) => it.options.relax_block_layout = on;
    spvValidatorOptionsSetUniformBufferStandardLayout(it, on: bool) => it.options.uniform_buffer_standard_layout = on;
    spvValidatorOptionsSetScalarBlockLayout(it, on: bool) => it.options.scalar_block_layout = on;
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(it, on: bool) => it.options.workgroup_scalar_block_layout = on;
    spvValidatorOptionsSetSkipBlockLayout(it, on: bool) => it.options.skip_block_layout = on;
    spvValidatorOptionsSetAllowLocalSizeId(it, on: bool) => it.options.allow_localsizeid = on;
    spvValidatorOptionsSetAllowOffsetTextureOperand(it, on: bool) => it.options.allow_offset_texture_operand = on;
    spvValidatorOptionsSetAllowVulkan32BitBitwise(it, on: bool) => it.options.allow_vulkan_32_bit_bitwise = on;
    spvValidatorOptionsSetBeforeHlslLegalization(it, on: bool) =>
        (it.options.before_hlsl_legalization, it.options.relax_logical_pointer) = (on, on);

    spvValidatorOptionsSetBufferDescriptorLayout(it, size: u32, align: u32) =>
        it.options.buffer_descriptor_layout = layout(size, align);
    spvValidatorOptionsSetImageDescriptorLayout(it, size: u32, align: u32) =>
        it.options.image_descriptor_layout = layout(size, align);
    spvValidatorOptionsSetSamplerDescriptorLayout(it, size: u32, align: u32) =>
        it.options.sampler_descriptor_layout = layout(size, align);
    spvValidatorOptionsSetTensorDescriptorLayout(it, size: u32, align: u32) =>
        it.options.tensor_descriptor_layout = layout(size, align);
}

/// A size of 0 stands for an unknown layout.
fn layout(size: u32, align: u32) -> Option<DescriptorLayout> {
    (size != 0).then_some(DescriptorLayout([size, align]))
}

fn set_limit(options: &mut Options, limit: c_int, value: u32) {
    let field = match limit {
        0 => &mut options.max_struct_members,
        1 => &mut options.max_struct_depth,
        2 => &mut options.max_local_variables,
        3 => &mut options.max_global_variables,
        4 => &mut options.max_switch_branches,
        5 => &mut options.max_function_args,
        6 => &mut options.max_control_flow_nesting_depth,
        7 => &mut options.max_access_chain_indexes,
        8 => &mut options.max_id_bound,
        _ => return,
    };
    *field = Some(value);
}
