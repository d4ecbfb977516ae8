//! `spirule dis`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use spirule::binary::Module;
use spirule::text::{DisassembleOptions, Disassembly};
use spirule::{Input, InputError};

use super::render::print_input_error;
use super::{Outcome, files};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Arguments {
    /// A binary, a hex dump or assembly, or - for standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// Where to write the text, or - for standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Colour standard output [default: when it is a terminal]
    #[arg(long, overrides_with = "no_color")]
    color: bool,
    /// Use no colour
    #[arg(long)]
    no_color: bool,
    /// Start each instruction in the first column
    #[arg(long)]
    no_indent: bool,
    /// Leave out the comments that stand for the header
    #[arg(long)]
    no_header: bool,
    /// Call ids by their numbers, not by friendly names
    #[arg(long)]
    raw_id: bool,
    /// Indent blocks by how deeply they are nested
    #[arg(long)]
    nested_indent: bool,
    /// Print blocks in the order of their structured control flow
    #[arg(long)]
    reorder_blocks: bool,
    /// Give each instruction's byte offset
    #[arg(long)]
    offsets: bool,
    /// Add section headings, and each id's decorations beside its definition
    #[arg(long)]
    comment: bool,
    /// Print instructions that the grammar does not know as OpUnknown, instead of failing
    #[arg(long)]
    handle_unknown_opcodes: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let to_stdout = files::is_stream(&arguments.output);
    let color = arguments.color || !arguments.no_color && AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let options = DisassembleOptions {
        raw_ids: arguments.raw_id,
        no_indent: arguments.no_indent,
        no_header: arguments.no_header,
        offsets: arguments.offsets,
        comments: arguments.comment,
        nested_indent: arguments.nested_indent,
        reorder_blocks: arguments.reorder_blocks,
        handle_unknown_opcodes: arguments.handle_unknown_opcodes,
        color: to_stdout && color,
        // Coloured text is bound for a terminal even when it goes through a pager.
        escape_controls: to_stdout && (color || io::stdout().is_terminal()),
    };
    let path = &arguments.input;
    let bytes = files::read(path)?;
    let input = Input::from_bytes(&bytes, None).map_err(|error| print_input_error(path, &error))?;
    let module = Module::decode(input.words());
    let text = Disassembly::new(&module, &options)
        .map_err(|error| print_input_error(path, &InputError::new(error.to_string())))?;
    files::write_with(&arguments.output, |out| write!(out, "{text}"))
}
