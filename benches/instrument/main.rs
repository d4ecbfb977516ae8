//! How much guards slow a shader down, by the number of ranges, beside a linear search linked through `--import`.
//!
//! Run it with `cargo bench --bench instrument --features driver-tests`. It needs `spirv-link` on the PATH.

#[path = "../../examples/overrun/gpu.rs"]
mod gpu;

use std::process::Command;
use std::time::Instant;

use gpu::{Gpu, Pipeline, Result};
use spirule::Input;
use spirule::instrument::{BufferRange, Options, Records, instrument, range_table};

const INVOCATIONS: usize = 1 << 17;
const WORKGROUP: usize = 64;
const ROUNDS: usize = 9;
/// The target is the first range, and each slot of the source is another. So a linear search finds the store's range at
/// once, and the load's after half the table on average.
const SLOT: usize = 16;
/// lavapipe ends a shader's loops after 65,535 iterations, which would cut a longer linear search short.
const MOST_FOR_LINEAR_SEARCH: usize = 1_000;

fn main() -> Result<()> {
    let gpu = Gpu::open()?;
    let original = assemble(include_bytes!("gather.spvasm"))?;
    let options = Options { descriptor_set: 0, ..Options::default() };
    let default = instrument(&original, &options)?.words;
    let importing = instrument(&original, &Options { import: true, ..options })?.words;
    let linear = link([&importing, &assemble(include_bytes!("linear_search.spvasm"))?])?;
    let pipelines = [gpu.pipeline(&[&original])?, gpu.pipeline(&[&default])?, gpu.pipeline(&[&linear])?];

    println!("{}: {INVOCATIONS} invocations of one load and one store, best of {ROUNDS}", gpu.name);
    println!(
        "{:>8} {:>12} {:>17} {:>16} {:>15}",
        "ranges", "original", "default slowdown", "linear slowdown", "linear/default"
    );
    for ranges in [1, 1_000, 100_000] {
        let seconds = measure(&gpu, &pipelines[..if ranges <= MOST_FOR_LINEAR_SEARCH { 3 } else { 2 }], ranges)?;
        let ratio = |a: usize, b: usize| seconds.get(a).map_or("-".to_owned(), |a| format!("{:.1}", a / seconds[b]));
        println!(
            "{ranges:>8} {:>9.2} ms {:>17} {:>16} {:>15}",
            seconds[0] * 1e3,
            ratio(1, 0),
            ratio(2, 0),
            ratio(2, 1)
        );
    }
    Ok(())
}

/// The best time of each pipeline. Each must write what the first does, and record nothing.
fn measure(gpu: &Gpu, pipelines: &[Pipeline], ranges: usize) -> Result<Vec<f64>> {
    let (slots, target_size) = ((ranges - 1).max(1), INVOCATIONS * 4);
    let mut contents = vec![0; target_size];
    contents.extend((0..slots * SLOT).map(|index| (index % 251) as u8));
    let records = gpu.buffer(&vec![0; Records::buffer_size(1)])?;
    let mut runs = Vec::new();
    for &pipeline in pipelines {
        let memory = gpu.buffer(&contents)?;
        let range =
            |start: usize, size: usize| BufferRange { address: memory.address + start as u64, size: size as u64 };
        let table = match ranges {
            1 => range_table([range(0, contents.len())]),
            _ => range_table(
                (0..slots).map(|slot| range(target_size + slot * SLOT, SLOT)).chain([range(0, target_size)]),
            ),
        };
        runs.push((pipeline, memory, gpu.buffer(&table?)?));
    }
    // Taking turns spreads any other load on the machine over all of them.
    let mut best = vec![f64::INFINITY; runs.len()];
    for _ in 0..ROUNDS {
        for (&(pipeline, memory, table), best) in runs.iter().zip(&mut best) {
            gpu.bind(table, records);
            let constants = [memory.address + target_size as u64, memory.address, slots as u64];
            let start = Instant::now();
            gpu.run(pipeline, &constants, (INVOCATIONS / WORKGROUP) as u32)?;
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    let results = runs.iter().map(|&(_, memory, _)| gpu.read(memory)).collect::<Result<Vec<_>>>()?;
    assert_eq!(Records::decode(&gpu.read(records)?)?, Records::default());
    assert!(results[0] != contents, "the original shader wrote nothing");
    assert_eq!(results.iter().position(|result| *result != results[0]), None, "this pipeline wrote other bytes");
    Ok(best)
}

/// SPIR-V 1.3 does not list buffers in interfaces, so a linked function may bring its own.
fn assemble(text: &[u8]) -> Result<Vec<u32>> {
    Ok(Input::from_bytes(text, "vulkan1.1".parse().ok())?.words().to_vec())
}

fn link(modules: [&[u32]; 2]) -> Result<Vec<u32>> {
    let folder = tempfile::tempdir()?;
    let paths = ["shader.spv", "library.spv", "linked.spv"].map(|name| folder.path().join(name));
    for (path, words) in paths.iter().zip(modules) {
        std::fs::write(path, bytemuck::cast_slice(words))?;
    }
    let status = Command::new("spirv-link").args(&paths[..2]).arg("-o").arg(&paths[2]).status();
    if !status.map_err(|error| format!("cannot run spirv-link: {error}"))?.success() {
        return Err("spirv-link failed".into());
    }
    assemble(&std::fs::read(&paths[2])?)
}
