//! `spirule completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::drop_in::{TOOLS, Tool};
use super::{Outcome, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell that will read it
    shell: Shell,
    /// Complete a link with this name instead of `spirule`
    #[arg(value_parser = TOOLS.each_ref().map(|tool| tool.name))]
    link: Option<String>,
}

pub fn run(Arguments { shell, link }: Arguments) -> Outcome {
    let mut command = link.as_deref().and_then(Tool::named).map_or_else(super::Arguments::command, Tool::command);
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut command, name, &mut script);
    files::write("-".as_ref(), &script)
}
