//! The parser and type checker of rule files, and the interpreter on what loads.
#![no_main]

#[path = "../../tests/properties/exercise.rs"]
mod exercise;

use std::cell::RefCell;

use spirule::loader::{RuleSources, built_in_inputs};
use spirule::{Input, Options, Validator};
use spirule_compiler::source::{RuleFile, Sources};

const MODULES: [&str; 2] =
    [include_str!("../../tests/reduce/shader.spvasm"), include_str!("../../examples/broken-triangle.spvasm")];

thread_local! {
    static LOADER: RefCell<RuleSources> = RefCell::new(RuleSources::with_folders(&[]).unwrap());
    /// The facts, then the prelude. The other rules would take most of each run.
    static FILES: [Vec<RuleFile>; 2] = {
        let inputs = built_in_inputs();
        [inputs.facts, inputs.rules.into_iter().filter(|file| file.name.starts_with("prelude/")).collect()]
    };
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let file = RuleFile { name: "fuzz.ron".into(), path: "fuzz.ron".into(), text: text.into() };
    let rules = LOADER.with_borrow_mut(|loader| {
        loader.extends_built_in = false;
        FILES.with(|[facts, prelude]| {
            let facts = Vec::from_iter(facts);
            loader.sources = Sources::new([&facts, &[], &[&file]]);
            loader.rules().or_else(|error| {
                if !error.to_string().contains("the nearest name") {
                    return Err(error);
                }
                loader.sources = Sources::new([&facts, &Vec::from_iter(prelude), &[&file]]);
                loader.rules()
            })
        })
    });
    if let Ok(rules) = rules {
        let options = Options { environment: "vulkan1.3".parse().unwrap(), ..Options::default() };
        let validator = Validator::with_rules(rules, options).unwrap();
        for module in MODULES {
            let _ = exercise::validate_and_render(&validator, &Input::from_bytes(module.as_bytes(), None).unwrap());
        }
    }
});
