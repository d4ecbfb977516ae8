//! `spirule instrument`.

use std::path::PathBuf;

use spirule::Input;
use spirule::instrument::{self, Error, Options};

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
    /// The number that marks this shader's records
    #[arg(long, value_name = "N", default_value_t = Options::default().shader_id)]
    shader_id: u32,
    /// The descriptor set of the range table and the record buffer
    #[arg(long, value_name = "N", default_value_t = Options::default().descriptor_set)]
    descriptor_set: u32,
    /// The binding of the range table
    #[arg(long, value_name = "N", default_value_t = Options::default().table_binding, conflicts_with = "import")]
    table_binding: u32,
    /// The binding of the record buffer
    #[arg(long, value_name = "N", default_value_t = Options::default().record_binding)]
    record_binding: u32,
    /// Import the function spirule_test_range, instead of searching a range table
    #[arg(long)]
    import: bool,
    /// Warn about accesses that cannot be guarded, instead of failing
    #[arg(long)]
    allow_unguarded: bool,
    #[command(flatten)]
    validator: ValidatorArguments,
}

pub fn run(mut arguments: Arguments) -> Outcome {
    let Arguments { shader_id, descriptor_set, table_binding, record_binding, import, allow_unguarded, .. } = arguments;
    let options = Options { shader_id, descriptor_set, table_binding, record_binding, import, allow_unguarded };
    // Compilers ship modules that break strict rules, and their authors still need to find overruns.
    arguments.validator.options.allow.push("strict".to_owned());
    let validator = arguments.validator.validator()?;
    let path = &arguments.input;
    let bytes = files::read(path)?;
    let environment = validator.options().environment;
    let input = Input::from_bytes(&bytes, environment).map_err(|error| print_input_error(path, &error))?;
    if let Err(report) = validator.validate_input(&input).into_result() {
        print_report(path, &input, &report);
        return Err(Failure::Invalid);
    }
    let instrumented = instrument::instrument(input.words(), &options).map_err(refuse)?;
    // Guards can take a module past a limit, such as the id bound. One with an import is not for Vulkan until linked.
    if !import && let Some(error) = validator.validate(&instrumented.words).errors().next() {
        return Err(Failure::CouldNotRun(format!("the instrumented module would be invalid: {error}")));
    }
    for access in &instrumented.unguarded {
        files::note!("warning: {access}");
    }
    files::write(&arguments.output, bytemuck::cast_slice(&instrumented.words))
}

fn refuse(error: Error) -> Failure {
    Failure::CouldNotRun(match error {
        Error::Unguarded(accesses) => {
            for access in accesses {
                files::note!("error: {access}");
            }
            "nothing was written; pass --allow-unguarded to guard the other accesses".to_owned()
        }
        Error::BindingInUse(..) | Error::SameBinding(_) => {
            format!("{error}; choose others with --descriptor-set, --table-binding or --record-binding")
        }
        Error::Decode(_) | Error::TooLarge(_) => error.to_string(),
    })
}
