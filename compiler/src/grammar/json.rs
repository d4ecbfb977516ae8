//! The shape of Khronos's grammar files.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct File {
    #[serde(default)]
    pub major_version: u32,
    #[serde(default)]
    pub minor_version: u32,
    pub instructions: Vec<Instruction>,
    #[serde(default)]
    pub operand_kinds: Vec<OperandKind>,
}

#[derive(Deserialize)]
pub struct Instruction {
    pub opname: String,
    pub opcode: u32,
    #[serde(default)]
    pub class: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    #[serde(default)]
    pub operands: Vec<Operand>,
    #[serde(default)]
    pub capabilities: Vec<String>,
    #[serde(default)]
    pub extensions: Vec<String>,
    pub version: Option<String>,
    #[serde(rename = "lastVersion")]
    pub last_version: Option<String>,
}

#[derive(Deserialize)]
pub struct Operand {
    pub kind: String,
    pub name: Option<String>,
    pub quantifier: Option<String>,
}

#[derive(Deserialize)]
pub struct OperandKind {
    pub kind: String,
    pub category: String,
    #[serde(default)]
    pub enumerants: Vec<Enumerant>,
    #[serde(default)]
    pub bases: Vec<String>,
}

#[derive(Deserialize)]
pub struct Enumerant {
    pub enumerant: String,
    /// A number, or a decimal or hexadecimal string.
    pub value: serde_json::Value,
    #[serde(default)]
    pub aliases: Vec<String>,
    #[serde(default)]
    pub parameters: Vec<Operand>,
    #[serde(default)]
    pub capabilities: Vec<String>,
    #[serde(default)]
    pub extensions: Vec<String>,
    pub version: Option<String>,
    #[serde(rename = "lastVersion")]
    pub last_version: Option<String>,
}

impl Enumerant {
    pub fn number(&self) -> Option<u32> {
        match self.value.as_str() {
            Some(text) => text.strip_prefix("0x").map_or(text.parse().ok(), |hex| u32::from_str_radix(hex, 16).ok()),
            None => self.value.as_u64()?.try_into().ok(),
        }
    }
}
