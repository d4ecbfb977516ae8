//! `spv_diagnostic`.

use std::ffi::{CStr, CString, c_char, c_int};
use std::io::{self, Write};

use spirule::Report;

use crate::{ERROR_INVALID_DIAGNOSTIC, SUCCESS};

#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Position {
    line: usize,
    column: usize,
    index: usize,
}

#[repr(C)]
pub struct Diagnostic {
    position: Position,
    error: *mut c_char,
    is_text_source: bool,
    /// What `error` points to. It lies past the fields that C sees, so C may edit the message in place.
    text: Vec<u8>,
}

impl Diagnostic {
    fn new(position: Position, message: CString) -> Box<Self> {
        let mut text = message.into_bytes_with_nul();
        Box::new(Self { position, error: text.as_mut_ptr().cast(), is_text_source: false, text })
    }

    /// `index` counts instructions from 1, and is 0 for none.
    pub fn at(index: usize, message: &str) -> Box<Self> {
        let message = CString::new(message).unwrap_or_else(|_| c"the module is invalid".into());
        Self::new(Position { index, ..Position::default() }, message)
    }

    /// Every error in one message, if there is any.
    pub fn of(report: &Report) -> Option<Box<Self>> {
        let mut errors: Vec<_> = report.errors().collect();
        // Vulkan's layers look for a VUID at the very start.
        errors.sort_by_key(|error| error.vuids.is_empty());
        let index = errors.first()?.instructions.first().map_or(0, |number| number + 1);
        let mut message = String::new();
        for error in errors {
            message.extend(error.vuids.iter().map(|vuid| format!("[{vuid}] ")));
            message += &format!("{} ({})\n", error.message, error.rule);
            message.extend(error.excerpts.first().map(|culprit| format!("  {culprit}\n")));
        }
        Some(Self::at(index, message.trim_end()))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvDiagnosticCreate(
    position: Option<&Position>,
    message: *const c_char,
) -> Option<Box<Diagnostic>> {
    // SAFETY: the caller vouches that it is a C string.
    let message = (!message.is_null()).then(|| unsafe { CStr::from_ptr(message) })?;
    Some(Diagnostic::new(*position?, message.into()))
}

#[unsafe(no_mangle)]
extern "C" fn spvDiagnosticDestroy(_: Option<Box<Diagnostic>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvDiagnosticPrint(diagnostic: *const Diagnostic) -> c_int {
    // SAFETY: the caller vouches for the fields that C declares. It may have made the struct itself, without `text`.
    if diagnostic.is_null() || unsafe { (*diagnostic).error.is_null() } {
        return ERROR_INVALID_DIAGNOSTIC;
    }
    // SAFETY: as above.
    let (Position { line, column, index }, is_text_source, message) =
        unsafe { ((*diagnostic).position, (*diagnostic).is_text_source, CStr::from_ptr((*diagnostic).error)) };
    let place = match (is_text_source, index) {
        (true, _) => format!("{}: {}: ", line.saturating_add(1), column.saturating_add(1)),
        (false, 0) => String::new(),
        (false, _) => format!("{index}: "),
    };
    // If standard error is closed there is nobody to tell.
    let _ = writeln!(io::stderr(), "error: {place}{}", message.to_string_lossy());
    SUCCESS
}
