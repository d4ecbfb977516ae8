//! `spirule flatten`.

use std::path::PathBuf;

use spirule::{Input, InputError};

use super::options::ValidatorArguments;
use super::render::{print_input_error, print_report};
use super::{Failure, Outcome, files};

#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Arguments {
    /// A binary, a hex dump or assembly, or - for standard input
    input: PathBuf,
    /// Where to write the binary, or - for standard output
    #[arg(short, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    validator: ValidatorArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let validator = arguments.validator.validator()?;
    let path = &arguments.input;
    let bytes = files::read(path)?;
    let input =
        Input::from_bytes(&bytes, validator.options().environment).map_err(|error| print_input_error(path, &error))?;
    let found = validator.validate_input(&input);
    print_report(path, &input, &found);
    if !found.is_valid() {
        return Err(Failure::Invalid);
    }
    let flat = spirule::flatten(input.words())
        .map_err(|error| print_input_error(path, &InputError::new(error.to_string())))?;
    files::write(&arguments.output, bytemuck::cast_slice(&flat))
}
