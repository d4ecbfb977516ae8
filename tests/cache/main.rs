//! The validation cache.

#[cfg(feature = "cli")]
mod command;

use spirule::cache::Cache;
use spirule::{DescriptorLayout, Input, Options, Report, Rules, Validator};

const START: &str = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450\n";
const INVALID: &str = "OpCapability Shader";
const WARNED: &str = r#"OpCapability Shader OpCapability Linkage OpExtension "x" OpMemoryModel Logical GLSL450"#;

/// A different valid module for each number.
fn valid(number: usize) -> String {
    format!("{START}%int = OpTypeInt 32 0 %number = OpConstant %int {number}")
}

fn words(source: &str) -> Vec<u32> {
    Input::from_bytes(source.as_bytes(), None).unwrap().words().to_vec()
}

fn validator() -> Validator {
    Validator::new(Options::default()).unwrap()
}

fn filled(numbers: std::ops::Range<usize>) -> Cache {
    let (cache, validator) = (Cache::new(&Rules::default()), validator());
    numbers.for_each(|number| assert!(cache.with(&validator).validate(&words(&valid(number))).is_valid()));
    cache
}

fn reread(bytes: &[u8]) -> Cache {
    Cache::from_bytes(&Rules::default(), bytes)
}

#[test]
fn the_blob_starts_with_vulkans_header_and_reads_back() {
    let (cache, validator) = (filled(0..9), validator());
    let bytes = cache.to_bytes();
    assert_eq!(bytes[..24], [&24u32.to_le_bytes()[..], &1u32.to_le_bytes(), &cache.uuid()].concat());
    assert_eq!(bytes.len(), cache.size());
    let again = reread(&bytes);
    let has = |number| again.contains(&again.with(&validator).key(&words(&valid(number))));
    assert!((0..9).all(has) && !has(9) && !again.has_additions());
}

#[test]
fn a_small_buffer_gets_whole_entries() {
    let cache = filled(0..3);
    for size in 0..cache.size() + 40 {
        let mut buffer = vec![0xaa; size];
        let written = cache.write_into(&mut buffer);
        let entries = (size.saturating_sub(24 + 32) / 32).min(3);
        let part = reread(&buffer[..written]);
        assert_eq!((written, part.len()), (if size < 24 { 0 } else { part.size() }, entries));
        assert!(buffer[written..].iter().all(|&byte| byte == 0xaa));
        part.merge(&cache);
        assert_eq!(part.to_bytes(), cache.to_bytes());
    }
}

#[test]
fn any_damage_empties_it() {
    let bytes = filled(0..3).to_bytes();
    for position in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[position] ^= 0x10;
        assert!(reread(&changed).is_empty() && reread(&bytes[..position]).is_empty(), "{position}");
    }
    assert!(reread(&[&bytes[..], &[0; 32]].concat()).is_empty());
}

#[test]
fn merging_is_a_union() {
    let cache = reread(&filled(0..4).to_bytes());
    cache.merge(&filled(2..6));
    cache.merge(&cache);
    assert_eq!(cache.to_bytes(), filled(0..6).to_bytes());
}

#[test]
fn errors_and_warnings_are_never_stored() {
    let (cache, validator) = (filled(0..0), validator());
    for module in [INVALID, WARNED, INVALID, WARNED].map(words) {
        let report = cache.with(&validator).validate(&module);
        assert_eq!(report, validator.validate(&module));
        assert!(!report.diagnostics.is_empty() && cache.is_empty());
    }
}

#[test]
fn a_hit_skips_validation() {
    let (cache, validator, module) = (filled(0..0), validator(), words(INVALID));
    let cached = cache.with(&validator);
    assert!(cache.insert(cached.key(&module), &Report::default()));
    assert!(!cache.insert(cached.key(&module), &Report::default()));
    assert!(cached.validate(&module).is_valid());
}

#[test]
fn options_change_the_key() {
    let (cache, base) = (filled(0..0), Options::default);
    let options = [
        base(),
        Options { environment: "vulkan1.3".parse().unwrap(), ..base() },
        Options { allow: vec!["strict".into()], ..base() },
        Options { deny: vec!["strict".into()], ..base() },
        Options { allow: vec!["warnings".into()], ..base() },
        Options { skip_block_layout: true, ..base() },
        Options { max_id_bound: Some(1), ..base() },
        Options { max_id_bound: Some(2), ..base() },
        Options { max_struct_depth: Some(1), ..base() },
        Options { tensor_descriptor_layout: Some(DescriptorLayout([8, 8])), ..base() },
    ];
    let keys = options.map(|options| cache.with(&Validator::new(options).unwrap()).key(&words(START)));
    assert_eq!(std::collections::HashSet::from(keys).len(), keys.len());
}

#[cfg(feature = "load-rules")]
#[test]
fn loaded_rules_count_by_their_contents() {
    let loading = |capability: &str| {
        let folder = tempfile::tempdir().unwrap();
        let check = format!(r#"(require: "cap({capability})", say: "it is missing")"#);
        let rule = format!(r#"[Rule(id: "test.needs", on: "module", spec: "none", checks: [{check}])]"#);
        std::fs::write(folder.path().join("extra.ron"), rule).unwrap();
        Validator::new(Options { rules: vec![folder.path().into()], ..Options::default() }).unwrap()
    };
    let (lax, moved, harsh, module) = (loading("Shader"), loading("Shader"), loading("Kernel"), words(START));
    let cache = Cache::new(lax.rules());
    assert!(cache.with(&lax).validate(&module).is_valid());
    assert!(Cache::from_bytes(moved.rules(), &cache.to_bytes()).contains(&cache.with(&moved).key(&module)));
    for other in [harsh.rules(), &Rules::default()] {
        let stale = Cache::from_bytes(other, &cache.to_bytes());
        stale.merge(&cache);
        assert!(stale.is_empty());
    }
    // Not even the wrong cache hides an error.
    assert!(!cache.with(&harsh).validate(&module).is_valid());
}
