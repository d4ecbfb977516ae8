/* Calls every function of spirule.h. Exits with 1 at the first wrong answer. */

#include <pthread.h>
#include <spirule.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define OP(opcode, words) ((words) << 16 | (opcode))
#define MAIN 0x6e69616d, 0
#define BINARY(words) (&(spv_const_binary_t){words, sizeof words / sizeof *words})

/* A fragment shader with one more global instruction. */
#define SHADER(origin, ...) {                                               \
    0x07230203, 0x00010000, 0, 7, 0,                                        \
    OP(17, 2), 1,               /* OpCapability Shader */                   \
    OP(14, 3), 0, 1,            /* OpMemoryModel Logical GLSL450 */         \
    OP(15, 5), 4, 1, MAIN,      /* OpEntryPoint Fragment %1 "main" */       \
    OP(16, 3), 1, origin,       /* OpExecutionMode %1 */                    \
    OP(5, 4), 1, MAIN,          /* OpName %1 "main" */                      \
    OP(19, 2), 2,               /* %2 = OpTypeVoid */                       \
    OP(33, 3), 3, 2,            /* %3 = OpTypeFunction %2 */                \
    OP(22, 3), 4, 32,           /* %4 = OpTypeFloat 32 */                   \
    __VA_ARGS__,                                                            \
    OP(54, 5), 2, 1, 0, 3,      /* %1 = OpFunction %2 None %3 */            \
    OP(248, 2), 5, OP(253, 1), OP(56, 1) /* OpLabel OpReturn OpFunctionEnd */ }
#define PAIR OP(30, 4), 6, 4, 4 /* %6 = OpTypeStruct %4 %4 */
#define LIBRARY OP(17, 2), 1, OP(17, 2), 5 /* OpCapability Shader, OpCapability Linkage */

static const uint32_t upper_left[] = SHADER(7, PAIR), lower_left[] = SHADER(8, PAIR);
/* The unknown extension "x" earns a warning alone. */
static const uint32_t warned[] = {0x07230203, 0x00010000, 0, 1, 0, LIBRARY, OP(10, 2), 'x', OP(14, 3), 0, 1};
/* A schema of 1 breaks a strict rule alone. */
static const uint32_t lax[] = {0x07230203, 0x00010000, 0, 1, 1, LIBRARY, OP(14, 3), 0, 1};

static spv_context vulkan, universal;
static spv_validator_options options;

static void verdicts(void) {
    spv_diagnostic found = (spv_diagnostic)&found;
    CHECK(spvValidate(vulkan, BINARY(upper_left), &found) == SPV_SUCCESS && !found);
    CHECK(spvValidate(universal, BINARY(lower_left), NULL) == SPV_SUCCESS);
    CHECK(spvValidate(universal, BINARY(warned), &found) == SPV_SUCCESS && !found);
    CHECK(spvValidate(vulkan, BINARY(lower_left), NULL) == SPV_ERROR_INVALID_BINARY);
    CHECK(spvValidateBinary(vulkan, lower_left, sizeof lower_left / 4, &found) == SPV_ERROR_INVALID_BINARY);
    CHECK(strstr(found->error, "[VUID-StandaloneSpirv-OriginLowerLeft-04653] ") == found->error);
    CHECK(found->position.index == 4 && !found->isTextSource && strstr(found->error, "%main"));
    spvDiagnosticDestroy(found);
    for (size_t words = 0; words < sizeof upper_left / 4; words++) {
        CHECK(spvValidateBinary(vulkan, upper_left, words, &found) == SPV_ERROR_INVALID_BINARY && *found->error);
        spvDiagnosticDestroy(found);
    }
}

static void null_pointers(void) {
    CHECK(!spvContextCreate(SPV_ENV_WEBGPU_0) && !spvContextCreate(SPV_ENV_MAX) && !spvContextCreate(-1));
    CHECK(spvValidate(NULL, BINARY(upper_left), NULL) == SPV_ERROR_INVALID_POINTER);
    CHECK(spvValidate(vulkan, NULL, NULL) == SPV_ERROR_INVALID_POINTER);
    CHECK(spvValidateBinary(vulkan, NULL, 5, NULL) == SPV_ERROR_INVALID_POINTER);
    CHECK(spvValidateBinary(vulkan, NULL, 0, NULL) == SPV_ERROR_INVALID_BINARY);
    CHECK(spvValidateWithOptions(vulkan, NULL, BINARY(upper_left), NULL) == SPV_SUCCESS);
    CHECK(spvDiagnosticPrint(NULL) == SPV_ERROR_INVALID_DIAGNOSTIC && !spvDiagnosticCreate(NULL, NULL));
    spvValidatorOptionsSetSkipBlockLayout(NULL, true);
    spvContextDestroy(NULL);
    spvValidatorOptionsDestroy(NULL);
    spvDiagnosticDestroy(NULL);
}

static void options_take_effect_between_calls(void) {
    spvValidatorOptionsSetUniversalLimit(options, spv_validator_limit_max_struct_members, 1);
    CHECK(spvValidateWithOptions(vulkan, options, BINARY(upper_left), NULL) == SPV_ERROR_INVALID_BINARY);
    spvValidatorOptionsSetUniversalLimit(options, spv_validator_limit_max_struct_members, 2);
    CHECK(spvValidateWithOptions(vulkan, options, BINARY(upper_left), NULL) == SPV_SUCCESS);

    CHECK(spvValidateWithOptions(universal, options, BINARY(lax), NULL) == SPV_SUCCESS);
    spiruleValidatorOptionsSetStrict(options, true);
    CHECK(spvValidateWithOptions(universal, options, BINARY(lax), NULL) == SPV_ERROR_INVALID_BINARY);

    spv_diagnostic found;
    spvValidatorOptionsSetFriendlyNames(options, false);
    CHECK(spvValidateWithOptions(vulkan, options, BINARY(lower_left), &found) == SPV_ERROR_INVALID_BINARY);
    CHECK(strstr(found->error, "%1") && !strstr(found->error, "%main"));
    spvDiagnosticDestroy(found);

    spvValidatorOptionsSetRelaxStoreStruct(options, true);
    spvValidatorOptionsSetRelaxLogicalPointer(options, true);
    spvValidatorOptionsSetRelaxBlockLayout(options, true);
    spvValidatorOptionsSetUniformBufferStandardLayout(options, true);
    spvValidatorOptionsSetScalarBlockLayout(options, true);
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(options, true);
    spvValidatorOptionsSetSkipBlockLayout(options, true);
    spvValidatorOptionsSetAllowLocalSizeId(options, true);
    spvValidatorOptionsSetAllowOffsetTextureOperand(options, true);
    spvValidatorOptionsSetAllowVulkan32BitBitwise(options, true);
    spvValidatorOptionsSetBeforeHlslLegalization(options, true);
    spvValidatorOptionsSetBufferDescriptorLayout(options, 16, 16);
    spvValidatorOptionsSetImageDescriptorLayout(options, 32, 16);
    spvValidatorOptionsSetSamplerDescriptorLayout(options, 16, 8);
    spvValidatorOptionsSetTensorDescriptorLayout(options, 64, 32);
}

/* All threads share one set of options, under two environments. */
static void *validate_often(void *unused) {
    for (int round = 0; round < 25; round++) {
        spv_diagnostic found;
        CHECK(spvValidateWithOptions(universal, options, BINARY(lower_left), NULL) == SPV_SUCCESS);
        CHECK(spvValidateWithOptions(vulkan, options, BINARY(lower_left), &found) == SPV_ERROR_INVALID_BINARY);
        spvDiagnosticDestroy(found);
    }
    return unused;
}

int main(void) {
    vulkan = spvContextCreate(SPV_ENV_VULKAN_1_3);
    universal = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    options = spvValidatorOptionsCreate();
    verdicts();
    null_pointers();
    options_take_effect_between_calls();

    pthread_t threads[8];
    for (int each = 0; each < 8; each++) CHECK(pthread_create(&threads[each], NULL, validate_often, NULL) == 0);
    for (int each = 0; each < 8; each++) CHECK(pthread_join(threads[each], NULL) == 0);

    spv_diagnostic own = spvDiagnosticCreate(&(spv_position_t){1, 2, 7}, "ours");
    CHECK(spvDiagnosticPrint(own) == SPV_SUCCESS);
    own->isTextSource = true;
    CHECK(spvDiagnosticPrint(own) == SPV_SUCCESS);
    spvDiagnosticDestroy(own);

    spvValidatorOptionsDestroy(options);
    spvContextDestroy(universal);
    spvContextDestroy(vulkan);
    return 0;
}
