//! Validates a module built with rspirv: `cargo run --features rspirv --example rspirv`.

use rspirv::spirv::{AddressingModel, Capability, MemoryModel};
use spirule::{Options, Validator};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut builder = rspirv::dr::Builder::new();
    builder.capability(Capability::Shader);
    builder.capability(Capability::Linkage);
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    // This one needs the Int64 capability.
    builder.type_int(64, 0);

    let report = Validator::new(Options::default())?.validate_rspirv(&builder.module());
    println!("{report}");
    Ok(())
}
