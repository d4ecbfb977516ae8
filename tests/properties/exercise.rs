//! Puts one input through everything that reads its kind. The fuzz targets share this file.
#![allow(dead_code, reason = "each fuzz target uses its own part")]

use std::sync::LazyLock;

use spirule::binary::Module;
use spirule::cache::Cache;
use spirule::text::{AssembleOptions, DisassembleOptions, assemble, disassemble};
use spirule::{Input, Options, Renderer, Report, Rules, Validator, flatten, instrument};

/// One for each API.
static VALIDATORS: LazyLock<[Validator; 4]> = LazyLock::new(|| {
    ["spv1.6", "vulkan1.4", "opencl2.2", "opengl4.5"]
        .map(|name| Validator::new(Options { environment: name.parse().unwrap(), ..Options::default() }).unwrap())
});

/// A binary or assembly. Its size picks the environment beside the universal one.
pub fn module(bytes: &[u8]) {
    match Input::from_bytes(bytes, None) {
        Ok(input) => {
            let validator = &VALIDATORS[[0, 1, 0, 1, 0, 1, 2, 3][input.words().len() % 8]];
            let report = validate_and_render(validator, &input);
            assert_eq!(report.is_valid(), validator.is_valid(input.words()));
            print(input.words(), report.is_valid());
            transform(validator, input.words(), report.is_valid());
        }
        Err(error) => {
            let (renderer, diagnostic) = Renderer::for_error("input", &error);
            assert!(renderer.human(&diagnostic, false).contains("error"));
        }
    }
}

pub fn validate_and_render(validator: &Validator, input: &Input) -> Report {
    let (report, renderer) = (validator.validate_input(input), Renderer::new("input", input));
    // Drawing takes longer than all else, so the two ends stand for the rest.
    for diagnostic in report.diagnostics.iter().take(2).chain(report.diagnostics.last()) {
        for text in [renderer.human(diagnostic, false), renderer.short(diagnostic)] {
            assert!(text.contains(&diagnostic.rule) && !text.contains(['\x1b', '\x07']), "{text:?}");
        }
    }
    report
}

/// Disassembles in the plainest and the fullest style. The plain text must assemble to the same instructions, unless
/// the assembler refuses a mistake in them.
pub fn print(words: &[u32], is_valid: bool) {
    let module = Module::decode(words);
    let full = DisassembleOptions {
        offsets: true,
        comments: true,
        nested_indent: true,
        reorder_blocks: true,
        handle_unknown_opcodes: true,
        ..Default::default()
    };
    let full = disassemble(&module, &full);
    if let Ok(text) = disassemble(&module, &DisassembleOptions { raw_ids: true, ..Default::default() }) {
        assert!(full.is_ok());
        let again = assemble(&text, &AssembleOptions { preserve_numeric_ids: true, environment: None });
        match again {
            Ok(again) => assert!(again.words[5..] == module.words()[5..], "other words come from\n{text}"),
            Err(error) => assert!(!is_valid, "{error:?} in\n{text}"),
        }
    }
}

/// Rewriting must survive any module, and keep a valid one valid. Gives the number of rewrites that this tested.
pub fn transform(validator: &Validator, words: &[u32], is_valid: bool) -> usize {
    let options = instrument::Options { allow_unguarded: true, ..Default::default() };
    let results = [
        ("flatten", flatten(words).ok().map(|flat| flat.into_owned())),
        ("instrument", instrument::instrument(words, &options).ok().map(|guarded| guarded.words)),
    ];
    let mut tested = 0;
    for (name, result) in results {
        if let Some(result) = result.filter(|result| is_valid && result != words) {
            let report = validator.validate(&result);
            assert!(report.is_valid(), "after {name}: {report:#?}");
            tested += 1;
        }
    }
    tested
}

/// The bytes as a whole blob, and as the body of one with the right header.
pub fn cache(bytes: &[u8]) {
    let rules = Rules::default();
    for blob in [bytes.to_vec(), [&Cache::new(&rules).to_bytes(), bytes].concat()] {
        let cache = Cache::from_bytes(&rules, &blob);
        assert!(cache.is_empty() || cache.to_bytes() == blob);
        let mut room = vec![0; bytes.len()];
        let size = cache.write_into(&mut room);
        let part = Cache::from_bytes(&rules, &room[..size]);
        part.merge(&cache);
        assert_eq!(part.len(), cache.len());
    }
}
