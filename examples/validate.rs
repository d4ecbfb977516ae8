//! Validates binaries for Vulkan 1.3 through a cache: `cargo run --example validate -- shaders.cache a.spv b.spv`.

use std::error::Error;
use std::path::PathBuf;

use spirule::cache::Cache;
use spirule::{Input, Options, Validator};

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let cache_path = paths.next().ok_or("usage: validate CACHE MODULE...")?;

    let validator = Validator::new(Options { environment: "vulkan1.3".parse()?, ..Options::default() })?;
    let cache = Cache::open(validator.rules(), &cache_path)?;
    let cached = cache.with(&validator);
    let mut all_valid = true;
    for path in paths {
        let bytes = std::fs::read(&path)?;
        let report = cached.validate(Input::from_binary(&bytes)?.words());
        report.diagnostics.iter().for_each(|diagnostic| println!("{path:?}: {diagnostic}"));
        all_valid &= report.is_valid();
    }
    cache.save(&cache_path)?;
    if all_valid { Ok(()) } else { Err("some modules are invalid".into()) }
}
