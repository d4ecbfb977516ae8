//! `spirule as`.

use std::path::PathBuf;

use spirule::text::AssembleOptions;
use spirule::{Environment, Input};

use super::render::print_input_error;
use super::{Outcome, files};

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
    let module = Input::from_assembly(&bytes, &options).map_err(|error| print_input_error(&input, &error))?;
    files::write(&output, bytemuck::cast_slice(module.words()))
}
