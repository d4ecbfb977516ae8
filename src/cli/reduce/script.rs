//! Runs the interestingness script.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use spirule::reduce::Test;
use tempfile::TempPath;

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Turns Ctrl-C and a request to terminate into an error from [`check_interrupt`], so that all is cleaned up. A second
/// one ends the process at once.
pub fn catch_interrupts() -> io::Result<()> {
    for &signal in signal_hook::consts::TERM_SIGNALS {
        signal_hook::flag::register_conditional_shutdown(signal, 2, INTERRUPTED.clone())?;
        signal_hook::flag::register(signal, INTERRUPTED.clone())?;
    }
    Ok(())
}

pub fn check_interrupt() -> io::Result<()> {
    if INTERRUPTED.load(Ordering::Relaxed) { Err(io::Error::other("interrupted")) } else { Ok(()) }
}

pub struct Script<'a> {
    pub program: &'a OsStr,
    pub arguments: &'a [OsString],
    pub file_prefix: &'a OsStr,
    pub timeout: Option<Duration>,
    /// Standard output carries the result, so the script's goes to standard error.
    pub divert_output: bool,
    pub files: AtomicU32,
    pub timeouts: AtomicU32,
}

impl Script<'_> {
    /// Writes the next numbered file that does not exist yet. It is removed when the guard is dropped.
    fn write(&self, words: &[u32]) -> io::Result<(OsString, TempPath)> {
        loop {
            let mut path = self.file_prefix.to_owned();
            path.push(format!("{:04}.spv", self.files.fetch_add(1, Ordering::Relaxed)));
            let written = File::create_new(&path).and_then(|mut file| {
                let guard = TempPath::try_from_path(&path)?;
                file.write_all(bytemuck::cast_slice(words)).map(|()| guard)
            });
            match written {
                Ok(guard) => return Ok((path, guard)),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(io::Error::other(format!("cannot write {path:?}: {error}"))),
            }
        }
    }

    fn spawn(&self, module: &OsStr) -> io::Result<Child> {
        let mut command = Command::new(self.program);
        command.args(self.arguments).arg(module).stdin(Stdio::null());
        if self.divert_output {
            command.stdout(io::stderr());
        }
        // In a group of its own, the script can be stopped together with what it started.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.spawn().map_err(|error| {
            let hint = match error.kind() {
                io::ErrorKind::NotFound if std::path::Path::new(self.program).is_file() => {
                    "; check its #! line, and write ./ before a script in this folder"
                }
                io::ErrorKind::NotFound => "",
                _ => "; a script must be executable and start with a #! line",
            };
            io::Error::other(format!("cannot run {:?}: {error}{hint}", self.program))
        })
    }
}

impl Test for Script<'_> {
    fn is_interesting(&self, words: &[u32]) -> io::Result<bool> {
        check_interrupt()?;
        let (path, _guard) = self.write(words)?;
        let (mut child, start) = (self.spawn(&path)?, Instant::now());
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status.success());
            }
            let late = self.timeout.is_some_and(|timeout| start.elapsed() > timeout);
            if late || check_interrupt().is_err() {
                self.timeouts.fetch_add(late.into(), Ordering::Relaxed);
                stop(child)?;
                return check_interrupt().map(|()| false);
            }
            std::thread::sleep((start.elapsed() / 32).clamp(Duration::from_micros(200), Duration::from_millis(20)));
        }
    }
}

fn stop(mut child: Child) -> io::Result<()> {
    // The group may have just ended by itself.
    #[cfg(unix)]
    let _ =
        rustix::process::kill_process_group(rustix::process::Pid::from_child(&child), rustix::process::Signal::KILL);
    child.kill()?;
    child.wait().map(drop)
}
