//! `spirule as`.

use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use spirule::text::AssembleOptions;
use spirule::{Environment, Input, InputError};

use super::{Failure, Outcome, files};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Arguments {
    /// The assembly, or - for standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write the binary, or - for standard output
    #[arg(short, value_name = "FILE", default_value = "out.spv")]
    output: PathBuf,
    /// Decides the module's version [default: that of a leading `; Version:` comment, or else the newest]
    #[arg(long, value_name = "ENV")]
    target_env: Option<Environment>,
    /// Give %7 the number 7, and let other names fill the gaps
    #[arg(long)]
    preserve_numeric_ids: bool,
}

pub fn run(Arguments { input, output, target_env, preserve_numeric_ids }: Arguments) -> Outcome {
    let bytes = files::read(&input)?;
    let options = AssembleOptions { environment: target_env, preserve_numeric_ids };
    let module = Input::from_assembly(&bytes, &options).map_err(|error| report(&input, &error))?;
    files::write(&output, bytemuck::cast_slice(module.words()))
}

/// Prints why the file at `path` holds no module, with the offending line if it is text.
pub fn report(path: &Path, error: &InputError) -> Failure {
    let path = if files::is_stream(path) { "<stdin>".into() } else { path.to_string_lossy() };
    let path = without_controls(&path);
    let title = Level::ERROR.primary_title(&error.message);
    let line;
    let group = match error.location.as_ref().zip(error.line_and_column()) {
        Some(((source, span), (number, _))) => {
            let start = source[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
            line = without_controls(source[start..].lines().next().unwrap_or_default());
            let marked = (span.start - start).min(line.len())..(span.end - start).min(line.len());
            let snippet = Snippet::source(&line).path(&path).line_start(number);
            title.element(snippet.annotation(AnnotationKind::Primary.span(marked)))
        }
        None => title.element(Origin::path(&path)),
    };
    anstream::eprintln!("{}", Renderer::styled().render(&[group]));
    Failure::Invalid
}

/// Replaces control characters, and keeps byte offsets.
pub fn without_controls(text: &str) -> String {
    let shown = |character: char| match character {
        '\t' => character,
        '\0'..='\x1f' | '\x7f' => '?',
        '\u{80}'..='\u{9f}' => '¿',
        _ => character,
    };
    text.chars().map(shown).collect()
}
