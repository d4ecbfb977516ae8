//! The `spirule` command.

mod files;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Validates, assembles and rewrites SPIR-V.
#[derive(Parser)]
#[command(name = "spirule", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {}

/// Why a command did not succeed.
pub enum Failure {
    /// The input is invalid, and the command has said why. Exit status 1.
    Invalid,
    /// The command could not run. Exit status 2.
    CouldNotRun(String),
}

pub type Outcome = Result<(), Failure>;

pub fn main() -> ExitCode {
    let outcome: Outcome = match Arguments::parse().command {};
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Invalid) => ExitCode::from(1),
        Err(Failure::CouldNotRun(reason)) => {
            anstream::eprintln!("error: {reason}");
            ExitCode::from(2)
        }
    }
}
