//! libspirule. include/spirule.h documents each function, and what it requires of its pointers.

mod diagnostic;
mod options;

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

use diagnostic::Diagnostic;
use options::ValidatorOptions;

const SUCCESS: c_int = 0;
const ERROR_INTERNAL: c_int = -1;
const ERROR_INVALID_POINTER: c_int = -3;
const ERROR_INVALID_BINARY: c_int = -4;
const ERROR_INVALID_DIAGNOSTIC: c_int = -8;

/// In the order of `spv_target_env`. WebGPU's value is no longer in use.
#[rustfmt::skip]
const ENVIRONMENTS: [&str; 27] = [
    "spv1.0", "vulkan1.0", "spv1.1", "opencl2.1", "opencl2.2", "opengl4.0", "opengl4.1", "opengl4.2", "opengl4.3",
    "opengl4.5", "spv1.2", "opencl1.2", "opencl1.2embedded", "opencl2.0", "opencl2.0embedded", "opencl2.1embedded",
    "opencl2.2embedded", "spv1.3", "vulkan1.1", "webgpu0", "spv1.4", "vulkan1.1spv1.4", "spv1.5", "vulkan1.2", "spv1.6",
    "vulkan1.3", "vulkan1.4",
];

struct Context {
    /// Its `spv_target_env`.
    number: usize,
    environment: spirule::Environment,
    /// For the calls that take no options.
    defaults: ValidatorOptions,
}

#[repr(C)]
struct Binary {
    code: *const u32,
    word_count: usize,
}

#[unsafe(no_mangle)]
extern "C" fn spvContextCreate(target: c_int) -> Option<Box<Context>> {
    let number = usize::try_from(target).ok()?;
    let environment = ENVIRONMENTS.get(number)?.parse().ok()?;
    Some(Box::new(Context { number, environment, defaults: ValidatorOptions::default() }))
}

#[unsafe(no_mangle)]
extern "C" fn spvContextDestroy(_: Option<Box<Context>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvValidate(
    context: Option<&Context>,
    binary: Option<&Binary>,
    out: *mut *mut Diagnostic,
) -> c_int {
    // SAFETY: the requirements are the same.
    unsafe { spvValidateWithOptions(context, None, binary, out) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvValidateBinary(
    context: Option<&Context>,
    code: *const u32,
    word_count: usize,
    out: *mut *mut Diagnostic,
) -> c_int {
    // SAFETY: the requirements are the same.
    unsafe { spvValidateWithOptions(context, None, Some(&Binary { code, word_count }), out) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvValidateWithOptions(
    context: Option<&Context>,
    options: Option<&ValidatorOptions>,
    binary: Option<&Binary>,
    out: *mut *mut Diagnostic,
) -> c_int {
    // SAFETY: the caller vouches for the words.
    let words = binary.and_then(|binary| unsafe { binary.words() });
    let (result, diagnostic) = match context.zip(words) {
        Some((context, words)) => {
            let options = options.unwrap_or(&context.defaults);
            catch_unwind(AssertUnwindSafe(|| validate(context, options, words, !out.is_null())))
                .unwrap_or_else(|_| (ERROR_INTERNAL, Some(Diagnostic::at(0, "spirule failed on this module"))))
        }
        None => {
            let message = "the context or the binary is null, or the words are not aligned";
            (ERROR_INVALID_POINTER, Some(Diagnostic::at(0, message)))
        }
    };
    if !out.is_null() {
        // SAFETY: the caller vouches that it can be written. What it held may be uninitialized, and is not read.
        unsafe { out.write(diagnostic.map_or(null_mut(), Box::into_raw)) };
    }
    result
}

impl Binary {
    unsafe fn words(&self) -> Option<&[u32]> {
        if self.word_count == 0 {
            return Some(&[]);
        }
        let usable = !self.code.is_null() && self.code.is_aligned();
        // SAFETY: the caller vouches that `code` points to this many words.
        usable.then(|| unsafe { std::slice::from_raw_parts(self.code, self.word_count) })
    }
}

fn validate(
    context: &Context,
    options: &ValidatorOptions,
    words: &[u32],
    explain: bool,
) -> (c_int, Option<Box<Diagnostic>>) {
    let validator = options.validator(context);
    if !explain {
        return (if validator.is_valid(words) { SUCCESS } else { ERROR_INVALID_BINARY }, None);
    }
    let report = if options.raw_ids { validator.validate_with_raw_ids(words) } else { validator.validate(words) };
    match Diagnostic::of(&report) {
        None => (SUCCESS, None),
        diagnostic => (ERROR_INVALID_BINARY, diagnostic),
    }
}
