//! The library as a dependent crate sees it.

use spirule::cache::{Cache, CachedValidator};
use spirule::{Diagnostic, Input, Options, Report, Rules, SetupError, Validator};

const VALID: &str = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 %int = OpTypeInt 32 0";

fn words(source: &str) -> Vec<u32> {
    Input::from_bytes(source.as_bytes(), None).unwrap().words().to_vec()
}

fn validator() -> Validator {
    Validator::new(Options::default()).unwrap()
}

#[test]
fn threads_share_a_validator() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Validator, Rules, Options, Report, SetupError, Cache, CachedValidator, spirule::binary::Module)>();

    let (validator, valid, invalid) = (validator(), words(VALID), words(&VALID.replace("32", "64")));
    let expected = validator.validate(&invalid);
    assert!(!expected.is_valid());
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                for _ in 0..20 {
                    assert!(validator.is_valid(&valid));
                    assert_eq!(validator.validate(&invalid), expected);
                }
            });
        }
    });
}

#[test]
fn bytes_may_have_any_alignment_and_order() {
    for words in [words(VALID), words(VALID).into_iter().map(u32::swap_bytes).collect()] {
        for shift in 0..4 {
            let bytes = [&[0; 4][..shift], bytemuck::cast_slice(&words)].concat();
            assert_eq!(validator().validate_bytes(&bytes[shift..]), Report::default());
        }
    }
}

#[test]
fn bytes_that_are_no_binary_are_an_error() {
    let odd = [bytemuck::cast_slice(&words(VALID)), &[0][..]].concat();
    for (bytes, cause) in [(VALID.as_bytes(), "text"), (b"", "empty"), (b"DXBC", "DirectX"), (&odd, "multiple of 4")] {
        let report = validator().validate_bytes(bytes).into_result().unwrap_err();
        assert_eq!(report.diagnostics[0].rule, Diagnostic::INPUT);
        assert!(report.to_string().contains(cause), "{report}");
    }
}

#[test]
fn each_way_to_validate_agrees_on_damaged_modules() {
    let (validator, original) = (validator(), words(VALID));
    for (position, bit) in (0..original.len()).flat_map(|position| (0..32).map(move |bit| (position, bit))) {
        let mut words = original.clone();
        words[position] ^= 1 << bit;
        let verdict = validator.is_valid(&words);
        assert_eq!(validator.validate_bytes(bytemuck::cast_slice(&words)).is_valid(), verdict);
        assert_eq!(validator.validate_with_raw_ids(&words).is_valid(), verdict);
    }
}

#[cfg(feature = "rspirv")]
#[test]
fn an_rspirv_module_gets_the_report_of_its_words() {
    let validator = validator();
    for (source, valid) in [(VALID.to_owned(), true), (VALID.replace("32", "64"), false)] {
        let report = validator.validate_rspirv(&rspirv::dr::load_words(words(&source)).unwrap());
        assert_eq!(report.is_valid(), valid);
        assert_eq!(report, validator.validate(&words(&source)));
    }
    assert!(!validator.validate_rspirv(&rspirv::dr::Module::new()).is_valid());
}
