//! A host that catches an overrun: eight invocations double an array of seven numbers.
//!
//! Run it with `cargo run --example overrun --features driver-tests [DUMP]`. With a path, it also saves the record
//! buffer for `spirule faults DUMP examples/overrun/double.spvasm`.

mod gpu;

use gpu::Gpu;
use spirule::Input;
use spirule::analysis::SourceLines;
use spirule::binary::Module;
use spirule::instrument::{BufferRange, Options, Records, instrument, range_table};

fn main() -> gpu::Result<()> {
    let original = Input::from_bytes(include_bytes!("double.spvasm"), None)?;
    let shader = instrument(original.words(), &Options { descriptor_set: 0, ..Options::default() })?;

    let gpu = Gpu::open()?;
    let numbers: [u32; 7] = [1, 2, 3, 4, 5, 6, 7];
    let data = gpu.buffer(bytemuck::cast_slice(&numbers))?;
    let table = range_table([BufferRange { address: data.address, size: size_of_val(&numbers) as u64 }])?;
    let records = gpu.buffer(&vec![0; Records::buffer_size(100)])?;
    gpu.bind(gpu.buffer(&table)?, records);
    gpu.run(gpu.pipeline(&[&shader.words])?, &[data.address], 1)?;
    println!("{} computed {:?}", gpu.name, bytemuck::pod_collect_to_vec::<u8, u32>(&gpu.read(data)?));

    let dump = gpu.read(records)?;
    let module = Module::decode(original.words());
    let lines = SourceLines::new(&module);
    for record in Records::decode(&dump)?.records {
        let access = record.access_in(&module).ok_or("the record is not from this shader")?;
        let source = lines.locate(&module, access.id()).ok_or("the shader has no line information")?;
        println!("{}:{}: {record} ({})", source.file, source.line, record.describe_invocation());
    }
    if let Some(path) = std::env::args_os().nth(1) {
        std::fs::write(path, dump)?;
    }
    Ok(())
}
