//! `spirule cache`, and the file behind `val --cache`.

use std::io;
use std::path::{Path, PathBuf};

use spirule::Rules;
use spirule::cache::{Cache, State};

use super::{Failure, Outcome, files};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add the entries of some caches to another
    Merge {
        /// The caches to read; a stale or damaged one adds nothing
        #[arg(required = true)]
        caches: Vec<PathBuf>,
        /// The cache to add to, or to create
        #[arg(short, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        folders: Folders,
    },
    /// Print a cache's state, UUID and number of entries
    Info {
        /// The cache to read
        cache: PathBuf,
        #[command(flatten)]
        folders: Folders,
    },
}

#[derive(clap::Args)]
pub struct Folders {
    /// A folder of rule files that `val` was given
    #[arg(long, value_name = "DIR")]
    rules: Vec<PathBuf>,
}

impl Folders {
    fn load(&self) -> Result<Rules, Failure> {
        Rules::load(&self.rules).map_err(|error| Failure::CouldNotRun(error.to_string()))
    }
}

fn cannot(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Failure {
    move |error| Failure::CouldNotRun(format!("cannot {action} the cache {path:?}: {error}"))
}

fn describe(state: State) -> &'static str {
    match state {
        State::Current => "current",
        State::Stale(_) => "stale (from another build or other --rules)",
        State::Damaged => "damaged",
    }
}

pub fn run(command: Command) -> Outcome {
    match command {
        Command::Merge { caches, output, folders } => {
            let rules = folders.load()?;
            let merged = Cache::new(&rules);
            for path in &caches {
                let (cache, state) = Cache::read(&rules, path).map_err(cannot("read", path))?;
                if state != State::Current {
                    files::print_error(&format!("warning: {path:?} adds nothing: it is {}\n", describe(state)));
                }
                merged.merge(&cache);
            }
            merged.save(&output).map_err(cannot("write", &output))
        }
        Command::Info { cache: path, folders } => {
            let (cache, state) = Cache::read(&folders.load()?, &path).map_err(cannot("read", &path))?;
            let uuid = match state {
                State::Current => format!("uuid: {:032x}\n", u128::from_be_bytes(cache.uuid())),
                State::Stale(uuid) => format!("uuid: {:032x}\n", u128::from_be_bytes(uuid)),
                State::Damaged => String::new(),
            };
            let text = format!("state: {}\n{uuid}entries: {}\n", describe(state), cache.len());
            files::write("-".as_ref(), text.as_bytes())
        }
    }
}

/// A cache, and where it came from.
pub struct File<'p> {
    pub cache: Cache,
    path: &'p Path,
}

impl<'p> File<'p> {
    pub fn open(path: &'p Path, rules: &Rules) -> Result<Self, Failure> {
        Ok(Self { cache: Cache::open(rules, path).map_err(cannot("use", path))?, path })
    }

    /// A failure only warns, because the verdicts stand without the cache.
    pub fn save_additions(&self) {
        if self.cache.has_additions()
            && let Err(error) = self.cache.save(self.path)
        {
            files::print_error(&format!("warning: cannot write the cache {:?}: {error}\n", self.path));
        }
    }
}
