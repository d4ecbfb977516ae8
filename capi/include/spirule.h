/* libspirule: a SPIR-V validator, binary-compatible with the validation part of SPIRV-Tools' libspirv.h.
 *
 * Threads may share contexts and options, provided that none changes or destroys one that another is using.
 * Setters and the Destroy functions ignore a null pointer. */

#ifndef SPIRULE_H
#define SPIRULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A file that needs libspirv.h too includes it first, and then gets only the last function from here. */
#ifndef INCLUDE_SPIRV_TOOLS_LIBSPIRV_H_

typedef enum spv_result_t {
    SPV_SUCCESS = 0,
    SPV_ERROR_INTERNAL = -1,           /* A fault in spirule. The module has no verdict. */
    SPV_ERROR_INVALID_POINTER = -3,    /* The context or the binary is null, or the words are not aligned. */
    SPV_ERROR_INVALID_BINARY = -4,     /* The module is invalid, for any reason. */
    SPV_ERROR_INVALID_DIAGNOSTIC = -8, /* There is no diagnostic to print. */

    /* Never returned. They let code that names them compile. */
    SPV_UNSUPPORTED = 1,
    SPV_END_OF_STREAM = 2,
    SPV_WARNING = 3,
    SPV_FAILED_MATCH = 4,
    SPV_REQUESTED_TERMINATION = 5,
    SPV_ERROR_OUT_OF_MEMORY = -2,
    SPV_ERROR_INVALID_TEXT = -5,
    SPV_ERROR_INVALID_TABLE = -6,
    SPV_ERROR_INVALID_VALUE = -7,
    SPV_ERROR_INVALID_LOOKUP = -9,
    SPV_ERROR_INVALID_ID = -10,
    SPV_ERROR_INVALID_CFG = -11,
    SPV_ERROR_INVALID_LAYOUT = -12,
    SPV_ERROR_INVALID_CAPABILITY = -13,
    SPV_ERROR_INVALID_DATA = -14,
    SPV_ERROR_MISSING_EXTENSION = -15,
    SPV_ERROR_WRONG_VERSION = -16,
    SPV_ERROR_FNVAR = -17,

    SPIRULE_RESULT_IS_32_BITS = 0x7fffffff
} spv_result_t;

typedef enum {
    SPV_ENV_UNIVERSAL_1_0 = 0,
    SPV_ENV_UNIVERSAL_1_1 = 2,
    SPV_ENV_UNIVERSAL_1_2 = 10,
    SPV_ENV_UNIVERSAL_1_3 = 17,
    SPV_ENV_UNIVERSAL_1_4 = 20,
    SPV_ENV_UNIVERSAL_1_5 = 22,
    SPV_ENV_UNIVERSAL_1_6 = 24,
    SPV_ENV_VULKAN_1_0 = 1,
    SPV_ENV_VULKAN_1_1 = 18,
    SPV_ENV_VULKAN_1_1_SPIRV_1_4 = 21,
    SPV_ENV_VULKAN_1_2 = 23,
    SPV_ENV_VULKAN_1_3 = 25,
    SPV_ENV_VULKAN_1_4 = 26,
    SPV_ENV_OPENCL_1_2 = 11,
    SPV_ENV_OPENCL_2_0 = 13,
    SPV_ENV_OPENCL_2_1 = 3,
    SPV_ENV_OPENCL_2_2 = 4,
    SPV_ENV_OPENCL_EMBEDDED_1_2 = 12,
    SPV_ENV_OPENCL_EMBEDDED_2_0 = 14,
    SPV_ENV_OPENCL_EMBEDDED_2_1 = 15,
    SPV_ENV_OPENCL_EMBEDDED_2_2 = 16,
    SPV_ENV_OPENGL_4_0 = 5,
    SPV_ENV_OPENGL_4_1 = 6,
    SPV_ENV_OPENGL_4_2 = 7,
    SPV_ENV_OPENGL_4_3 = 8,
    SPV_ENV_OPENGL_4_5 = 9,
    SPV_ENV_WEBGPU_0 = 19,
    SPV_ENV_MAX = 27
} spv_target_env;

typedef enum {
    spv_validator_limit_max_struct_members = 0,
    spv_validator_limit_max_struct_depth = 1,
    spv_validator_limit_max_local_variables = 2,
    spv_validator_limit_max_global_variables = 3,
    spv_validator_limit_max_switch_branches = 4,
    spv_validator_limit_max_function_args = 5,
    spv_validator_limit_max_control_flow_nesting_depth = 6,
    spv_validator_limit_max_access_chain_indexes = 7,
    spv_validator_limit_max_id_bound = 8,
} spv_validator_limit;

typedef struct spv_context_t spv_context_t, *spv_context;
typedef const spv_context_t *spv_const_context;
typedef struct spv_validator_options_t spv_validator_options_t, *spv_validator_options;
typedef const spv_validator_options_t *spv_const_validator_options;

/* A module's words, in either byte order. */
typedef struct spv_const_binary_t {
    const uint32_t *code;
    const size_t wordCount;
} spv_const_binary_t, *spv_const_binary;

/* Validation sets only `index`: the first error's instruction, counted from 1, or 0 if it has none. */
typedef struct spv_position_t {
    size_t line, column, index;
} spv_position_t, *spv_position;

/* `error` lists every error of the module. It starts with "[VUID-...] " if any of them has a VUID. */
typedef struct spv_diagnostic_t {
    spv_position_t position;
    char *error;
    bool isTextSource;
} spv_diagnostic_t, *spv_diagnostic;

/* Returns null for SPV_ENV_WEBGPU_0 and for a value that is no environment. */
spv_context spvContextCreate(spv_target_env environment);
void spvContextDestroy(spv_context context);

spv_validator_options spvValidatorOptionsCreate(void);
void spvValidatorOptionsDestroy(spv_validator_options options);

/* These match the options that `spirule val --help` describes. Each switch starts off. */
void spvValidatorOptionsSetUniversalLimit(spv_validator_options options, spv_validator_limit limit, uint32_t value);
void spvValidatorOptionsSetRelaxStoreStruct(spv_validator_options options, bool on);
void spvValidatorOptionsSetRelaxLogicalPointer(spv_validator_options options, bool on);
void spvValidatorOptionsSetRelaxBlockLayout(spv_validator_options options, bool on);
void spvValidatorOptionsSetUniformBufferStandardLayout(spv_validator_options options, bool on);
void spvValidatorOptionsSetScalarBlockLayout(spv_validator_options options, bool on);
void spvValidatorOptionsSetWorkgroupScalarBlockLayout(spv_validator_options options, bool on);
void spvValidatorOptionsSetSkipBlockLayout(spv_validator_options options, bool on);
void spvValidatorOptionsSetAllowLocalSizeId(spv_validator_options options, bool on);
void spvValidatorOptionsSetAllowOffsetTextureOperand(spv_validator_options options, bool on);
void spvValidatorOptionsSetAllowVulkan32BitBitwise(spv_validator_options options, bool on);

/* Sets RelaxLogicalPointer to the same value. */
void spvValidatorOptionsSetBeforeHlslLegalization(spv_validator_options options, bool on);

/* In bytes. A size of 0, the default, leaves the layout unknown. */
void spvValidatorOptionsSetBufferDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);
void spvValidatorOptionsSetImageDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);
void spvValidatorOptionsSetSamplerDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);
void spvValidatorOptionsSetTensorDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);

/* Whether messages call ids by name. It starts on, and costs nothing for a valid module. */
void spvValidatorOptionsSetFriendlyNames(spv_validator_options options, bool on);

/* Each sets `*diagnostic` to null on success, and otherwise to a diagnostic that the caller must destroy. With a null
 * `diagnostic`, validation stops at the first error. Null options are the defaults. */
spv_result_t spvValidate(spv_const_context context, spv_const_binary binary, spv_diagnostic *diagnostic);
spv_result_t spvValidateBinary(spv_const_context context, const uint32_t *words, size_t word_count,
                               spv_diagnostic *diagnostic);
spv_result_t spvValidateWithOptions(spv_const_context context, spv_const_validator_options options,
                                    spv_const_binary binary, spv_diagnostic *diagnostic);

/* Copies both arguments. Returns null if either is null. */
spv_diagnostic spvDiagnosticCreate(spv_position position, const char *message);
/* Takes only a diagnostic that this library made. */
void spvDiagnosticDestroy(spv_diagnostic diagnostic);
/* Writes it to standard error. */
spv_result_t spvDiagnosticPrint(spv_diagnostic diagnostic);

#endif

/* Also rejects what a specification forbids but spirv-val accepts. It starts off. */
void spiruleValidatorOptionsSetStrict(spv_validator_options options, bool on);

#ifdef __cplusplus
}
#endif

#endif
