//! Lists a module's global variables with their decorations: `cargo run --example variables -- shader.spv`.

use std::error::Error;

use spirule::Input;
use spirule::analysis::Decorations;
use spirule::binary::Module;
use spirule::grammar::{Kind, Op};

fn main() -> Result<(), Box<dyn Error>> {
    let bytes = std::fs::read(std::env::args_os().nth(1).ok_or("usage: variables MODULE")?)?;
    let input = Input::from_bytes(&bytes, None)?;
    let module = Module::parse(input.words())?;
    let decorations = Decorations::new(&module);

    for variable in module.every(Op::Variable).into_iter().filter(|variable| variable.function().is_none()) {
        let storage = variable.operands()[0];
        let storage = storage.kind.enumerant(storage.words[0]).map_or("?", |class| class.name());
        let pointee = variable.result_type().and_then(|pointer| pointer.operand_definition(1));
        let pointee = pointee.map_or("?", |declaration| declaration.op().name());
        println!("word {}: {storage} {pointee}", variable.offset());
        for applied in decorations.of(variable.id()) {
            let name = Kind::Decoration.enumerant(applied.kind).map_or("?", |kind| kind.name());
            println!("  {name} {:?}", applied.parameters(&module));
        }
    }
    Ok(())
}
