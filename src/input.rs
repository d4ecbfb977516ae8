//! Recognises what a file holds, and turns it into words.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use crate::Environment;
use crate::binary::{MAGIC, Module};
use crate::text::lexer::Lexer;
use crate::text::{self, AssembleError, AssembleOptions, Assembly, hex};

const HEADER_BYTES: usize = 20;
const EMPTY: &str = "the file is empty; the step that writes it may have failed";

/// How other binary files start, and what to say about them.
const SIGNATURES: [(&[u8], &str); 8] = [
    (b"DXBC", "this is a DirectX shader (DXIL or DXBC), not SPIR-V; pass -spirv to dxc"),
    (b"DXIL", "this is DXIL, not SPIR-V; pass -spirv to dxc"),
    (b"BC\xc0\xde", "this is LLVM bitcode (such as DXIL or SPIR), not SPIR-V"),
    (b"MTLB", "this is a Metal library, not SPIR-V"),
    (b"\x7fELF", "this is an ELF file, not SPIR-V"),
    (b"\x1f\x8b", "this is compressed with gzip; unpack it first"),
    (b"PK\x03\x04", "this is a zip archive; unpack it first"),
    (b"version https://git-lfs", "this is a Git LFS pointer, not the file itself; run `git lfs pull`"),
];

/// What gives away text that is not assembly, and what to say about it.
const LANGUAGES: [(&[&str], &str); 6] = [
    (&["// Module Version"], "this is glslang's own listing, which cannot be assembled; give the binary instead"),
    (&["target triple", "target datalayout"], "this looks like LLVM or DXIL assembly, not SPIR-V"),
    (&["@vertex", "@fragment", "@compute"], "this looks like WGSL source, not SPIR-V; compile it first"),
    (&["__kernel", "kernel void"], "this looks like OpenCL C or Metal source, not SPIR-V; compile it first"),
    (
        &["SV_", "cbuffer", "[numthreads", "float4"],
        "this looks like HLSL source, not SPIR-V; compile it first, as with `dxc -spirv`",
    ),
    (
        &["#version", "void main", "gl_", "layout(", "vec4"],
        "this looks like GLSL source, not SPIR-V; compile it first, as with `glslc`",
    ),
];

/// A module's words, from a binary, from assembly or from a hex dump.
#[derive(Clone, Debug)]
pub struct Input<'b>(Content<'b>);

#[derive(Clone, Debug)]
enum Content<'b> {
    Words(Cow<'b, [u32]>),
    Assembled(Cow<'b, str>, Assembly),
}

impl<'b> Input<'b> {
    /// Reads any of the three forms. A binary is borrowed if it is aligned, and only its size is checked: one that
    /// stops inside an instruction is for the decoder to report. Assembly gets the version of a leading `; Version:`
    /// comment, or else of `environment`.
    pub fn from_bytes(bytes: &'b [u8], environment: impl Into<Option<Environment>>) -> Result<Self, InputError> {
        if starts_with_magic(bytes) {
            return Ok(Self(Content::Words(binary_words(bytes)?)));
        }
        let (source, damaged) = decode_text(bytes)?;
        if source.trim_start().is_empty() {
            return Err(InputError::new(EMPTY));
        }
        if hex::is_dump(&source) {
            let bytes = hex::parse(&source).map_err(|error| InputError::in_text(&source, error))?;
            if !starts_with_magic(&bytes) {
                let message = format!("this hex dump does not start with SPIR-V's magic number {MAGIC:#010x}");
                return Err(InputError::new(message));
            }
            return Ok(Self(Content::Words(binary_words(&bytes)?.into_owned().into())));
        }
        let environment = text::stated_environment(&source).or(environment.into());
        let options = AssembleOptions { environment, ..Default::default() };
        let mut assembly = checked(&source, damaged, text::assemble(&source, &options))?;
        // A disassembly gets the verdict of its binary.
        assembly.words[4] = text::stated_schema(&source).unwrap_or(0);
        Ok(Self(Content::Assembled(source, assembly)))
    }

    /// Reads a binary alone.
    pub fn from_binary(bytes: &'b [u8]) -> Result<Self, InputError> {
        if starts_with_magic(bytes) {
            return Self::from_bytes(bytes, None);
        }
        let is_empty = decode_text(bytes)?.0.is_empty();
        Err(InputError::new(if is_empty {
            EMPTY
        } else {
            "this is text, not a SPIR-V binary; compile or assemble it first"
        }))
    }

    /// Reads assembly alone, in UTF-8, or in UTF-16 after a byte-order mark, and keeps only the words.
    pub fn from_assembly(bytes: &[u8], options: &AssembleOptions) -> Result<Self, InputError> {
        if starts_with_magic(bytes) {
            return Err(InputError::new("this is already a SPIR-V binary, not assembly"));
        }
        let (source, damaged) = decode_text(bytes)?;
        Ok(Self(Content::Words(checked(&source, damaged, text::assemble_words(&source, options))?.into())))
    }

    /// The module, in the byte order that it came in.
    pub fn words(&self) -> &[u32] {
        match &self.0 {
            Content::Words(words) => words,
            Content::Assembled(_, assembly) => &assembly.words,
        }
    }

    /// The text and what was made of it, if the input is assembly.
    pub fn source(&self) -> Option<(&str, &Assembly)> {
        match &self.0 {
            Content::Words(_) => None,
            Content::Assembled(source, assembly) => Some((source, assembly)),
        }
    }
}

fn starts_with_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

fn binary_words(bytes: &[u8]) -> Result<Cow<'_, [u32]>, InputError> {
    let size = bytes.len();
    if size < HEADER_BYTES {
        let message =
            format!("the module has {size} bytes, but its header alone takes {HEADER_BYTES}: it is truncated");
        return Err(InputError::new(message));
    }
    if !size.is_multiple_of(4) {
        return Err(InputError::new(format!(
            "the module has {size} bytes, which is not a multiple of 4: it may be truncated, or have been copied as text"
        )));
    }
    Ok(bytemuck::try_cast_slice(bytes).map_or_else(|_| bytemuck::pod_collect_to_vec(bytes).into(), Cow::Borrowed))
}

/// The text, and whether any of it could not be decoded.
fn decode_text(bytes: &[u8]) -> Result<(Cow<'_, str>, bool), InputError> {
    if let Some((_, message)) = SIGNATURES.iter().find(|(start, _)| bytes.starts_with(start)) {
        return Err(InputError::new(*message));
    }
    if bytes.len() > Module::MAX_WORDS * size_of::<u32>() {
        return Err(InputError::new("the file is no SPIR-V binary, and is past the limit of 1 GiB for text"));
    }
    let (source, _, damaged) = encoding_rs::UTF_8.decode(bytes);
    if starts_with_magic(source.as_bytes()) {
        return Err(InputError::new(
            "this binary was saved as text, as PowerShell's `>` does, which damages it; write it with -o instead",
        ));
    }
    // Assembly that was dumped from a C string may end in a zero byte.
    if source.strip_suffix('\0').unwrap_or(&source).chars().take(HEADER_BYTES).any(|character| character < '\t') {
        let start: Vec<String> = bytes.iter().take(4).map(|byte| format!("{byte:02x}")).collect();
        return Err(InputError::new(format!(
            "the file starts with the bytes {}, so it is neither SPIR-V, whose magic number is {MAGIC:#010x}, nor UTF-8 text",
            start.join(" ")
        )));
    }
    // With carriage returns alone for line breaks, the first comment would swallow the whole module.
    Ok((if source.contains('\n') { source } else { source.replace('\r', "\n").into() }, damaged))
}

/// Finishes assembling. Bytes that were not UTF-8 do no harm in a comment, but would change a string.
fn checked<T>(source: &str, damaged: bool, assembled: Result<T, AssembleError>) -> Result<T, InputError> {
    let assembled = assembled.map_err(|error| explain(source, error))?;
    if damaged && let Some(token) = Lexer::tokens(source).find(|token| token.text.contains('\u{fffd}')) {
        let message = "this string is not valid UTF-8; save the file as UTF-8".to_owned();
        return Err(InputError::in_text(source, AssembleError { message, span: token.span() }));
    }
    Ok(assembled)
}

/// Text that fails at its very first token is more likely another language than bad assembly.
fn explain(source: &str, mut error: AssembleError) -> InputError {
    let culprit = &source[error.span.clone()];
    if culprit.contains("\x1b[") {
        error.message += "; the text holds colour codes, so disassemble it again with --no-color";
    } else if culprit.contains('\u{a0}') {
        error.message += "; replace its no-break spaces with plain ones";
    }
    let first = Lexer::new(source).current;
    let is_foreign = first.span() == error.span && !first.is_opcode() && !first.text.starts_with(['%', '!']);
    let has_opcodes = || source.contains("OpCapability") || source.contains("OpMemoryModel");
    let language = || LANGUAGES.iter().find(|(marks, _)| marks.iter().any(|mark| source.contains(mark)));
    match (is_foreign && !has_opcodes()).then(language).flatten() {
        Some((_, message)) => InputError::new(*message),
        None => InputError::in_text(source, error),
    }
}

/// Bytes that hold no module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputError {
    /// What is wrong, and its likely cause. It holds no control characters.
    pub message: String,
    /// For a mistake in assembly or a hex dump: the whole text, and the bytes of it that are at fault.
    pub location: Option<(String, Range<usize>)>,
}

impl InputError {
    /// An error at no particular place.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), location: None }
    }

    fn in_text(source: &str, AssembleError { message, span }: AssembleError) -> Self {
        Self { message, location: Some((source.to_owned(), span)) }
    }

    /// The line and the column of the mistake, each counted from 1.
    pub fn line_and_column(&self) -> Option<(usize, usize)> {
        let (source, span) = self.location.as_ref()?;
        let before = source.get(..span.start)?;
        Some((before.split('\n').count(), before.rsplit('\n').next()?.chars().count() + 1))
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let Some((line, column)) = self.line_and_column() {
            write!(out, "line {line}, column {column}: ")?;
        }
        out.write_str(&self.message)
    }
}

impl std::error::Error for InputError {}
