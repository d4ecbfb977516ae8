//! spirv-val's options, for each command that validates.

use spirule::{Options, Validator};

use super::Failure;

#[derive(clap::Args, Debug, Default, PartialEq)]
pub struct ValidatorArguments {
    #[command(flatten)]
    pub options: Options,
}

impl ValidatorArguments {
    /// `--deny` still turns either group on.
    pub fn allow_what_spirv_val_does(&mut self) {
        self.options.allow.extend(["strict", "warnings"].map(String::from));
    }

    pub fn validator(&self) -> Result<Validator, Failure> {
        if !self.options.rules.is_empty() {
            super::pages::expect(usize::MAX);
        }
        Validator::new(self.options.clone()).map_err(|error| Failure::CouldNotRun(error.to_string()))
    }
}
