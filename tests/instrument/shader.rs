//! Builds small shaders around the lines that a test is about.

use spirule::binary::{Instruction, Module};
use spirule::grammar::Op;
use spirule::instrument::{Instrumented, Options, instrument};
use spirule::{Input, Validator};

/// `body` starts with two pushed addresses in `%a` and `%b`, and as pointers to `%uint` in `%pa` and `%pb`.
#[derive(Clone, Copy)]
pub struct Shader<'a> {
    pub environment: &'a str,
    pub features: &'a str,
    pub memory_model: &'a str,
    /// `$INTERFACE` stands for the push constants, from SPIR-V 1.4 on.
    pub entries: &'a str,
    /// Debug instructions, then decorations.
    pub annotations: &'a str,
    pub globals: &'a str,
    pub variables: &'a str,
    pub body: &'a str,
    pub end: &'a str,
    pub functions: &'a str,
}

pub const COMPUTE: Shader = Shader {
    environment: "vulkan1.2",
    features: "",
    memory_model: "GLSL450",
    entries: r#"OpEntryPoint GLCompute %main "main" $INTERFACE  OpExecutionMode %main LocalSize 1 1 1"#,
    annotations: "",
    globals: "",
    variables: "",
    body: "",
    end: "OpReturn",
    functions: "",
};

pub const COPY_WORD: &str = "%word = OpLoad %uint %pa Aligned 4  OpStore %pb %word Aligned 4";

impl Shader<'_> {
    pub fn text(self) -> String {
        let Self { features, memory_model, annotations, globals, variables, body, end, functions, .. } = self;
        let lists_all = !matches!(self.environment, "vulkan1.0" | "vulkan1.1");
        let entries = self.entries.replace("$INTERFACE", if lists_all { "%constants" } else { "" });
        let numbers: String = (0..=16).map(|number| format!("%u{number} = OpConstant %uint {number}\n")).collect();
        format!(
            r#"OpCapability Shader  OpCapability Int64  OpCapability PhysicalStorageBufferAddresses
            {}
            OpMemoryModel PhysicalStorageBuffer64 {memory_model}
            {entries}
            {annotations}
            OpDecorate %Constants Block  OpMemberDecorate %Constants 0 Offset 0  OpMemberDecorate %Constants 1 Offset 8
            %void = OpTypeVoid  %action = OpTypeFunction %void  %bool = OpTypeBool  %true = OpConstantTrue %bool
            %uint = OpTypeInt 32 0  %int = OpTypeInt 32 1  %ulong = OpTypeInt 64 0  %float = OpTypeFloat 32
            %vec2 = OpTypeVector %float 2  %vec3 = OpTypeVector %float 3  %vec4 = OpTypeVector %float 4
            %to_uint = OpTypePointer PhysicalStorageBuffer %uint
            %Constants = OpTypeStruct %ulong %ulong
            %pushed = OpTypePointer PushConstant %Constants
            %constants = OpVariable %pushed PushConstant
            {numbers}
            {globals}
            %main = OpFunction %void None %action
            %entry = OpLabel
            {variables}
            %fields = OpLoad %Constants %constants
            %a = OpCompositeExtract %ulong %fields 0  %b = OpCompositeExtract %ulong %fields 1
            %pa = OpConvertUToPtr %to_uint %a  %pb = OpConvertUToPtr %to_uint %b
            {body}
            {end}
            OpFunctionEnd
            {functions}"#,
            with_extension(features)
        )
    }

    /// The module, which must be valid.
    pub fn words(self) -> Vec<u32> {
        let environment = self.environment.parse().ok();
        let words = Input::from_bytes(self.text().as_bytes(), environment).unwrap().words().to_vec();
        assert_valid(&words, self.environment);
        words
    }

    /// The instrumented module, which must be valid too.
    pub fn instrumented(self, options: &Options) -> Instrumented {
        let words = self.words();
        let result = instrument(&words, options).unwrap();
        let before = assert_valid(&words, self.environment);
        let after = assert_valid(&result.words, if options.import { "spv1.6" } else { self.environment });
        assert!(after.iter().all(|rule| before.contains(rule)), "instrumenting broke one of {after:?}");
        result
    }

    /// [`Shader::instrumented`], which must guard this many instructions.
    pub fn guarded(self, count: usize) -> Vec<u32> {
        let result = self.instrumented(&Options::default());
        assert_eq!(result.guarded, count);
        result.words
    }
}

/// Extensions come after capabilities and before imports.
fn with_extension(features: &str) -> String {
    let (declared, imports) = features.split_at(features.find('%').unwrap_or(features.len()));
    format!(r#"{declared} OpExtension "SPV_KHR_physical_storage_buffer" {imports}"#)
}

/// Gives the strict rules that the module breaks. Some tests are about shaders that compilers should not emit.
fn assert_valid(words: &[u32], environment: &str) -> Vec<String> {
    let options = spirule::Options { environment: environment.parse().unwrap(), ..Default::default() };
    let report = Validator::new(options).unwrap().validate(words);
    report.errors().inspect(|error| assert!(error.strict, "{error}")).map(|error| error.rule.clone()).collect()
}

/// The calls that test an access, in order.
pub fn checks<'m>(module: &'m Module) -> Vec<Instruction<'m>> {
    module.every(Op::FunctionCall).into_iter().filter(|call| call.operand_words().len() == 6).collect()
}
