//! Times each command beside its counterpart in SPIRV-Tools, on any folder of modules.
//!
//! `cargo bench --bench commands -- FOLDER [ENVIRONMENT]`, with the peer's tools on the PATH.

mod samples;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use samples::Samples;
use spirule::{Options, Validator};

const SPIRULE: &str = env!("CARGO_BIN_EXE_spirule");
const ROUNDS: usize = 5;

/// Commands that take one module a process are timed on at most this many of each size.
const SINGLE_RUNS: usize = 16;

type Work<'w> = &'w dyn Fn();

/// Runs a command line in which `{}` stands for `path`, and insists on its exit status.
fn run(line: &str, path: &Path, status: i32) {
    let mut words = line.split(' ').map(|word| match word {
        "spirule" => OsStr::new(SPIRULE),
        "{}" => path.as_os_str(),
        word => OsStr::new(word),
    });
    let mut command = Command::new(words.next().expect("a line starts with its program"));
    let ended = command.args(words).stdout(Stdio::null()).stderr(Stdio::null()).status();
    let ended = ended.unwrap_or_else(|error| panic!("cannot run `{line}`: {error}"));
    assert_eq!(ended.code(), Some(status), "`{line}` on {path:?}");
}

/// Takes the two in turn, so that both meet the same load, and prints the medians.
fn compare(job: &str, ours: Work, theirs: Work) {
    let milliseconds = |work: Work| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1e3
    };
    let pairs: Vec<(f64, f64)> = (0..ROUNDS).map(|_| (milliseconds(ours), milliseconds(theirs))).collect();
    let median = |value: fn(&(f64, f64)) -> f64| {
        let mut values: Vec<f64> = pairs.iter().map(value).collect();
        values.sort_by(f64::total_cmp);
        values[ROUNDS / 2]
    };
    println!(
        "  {job:44}{:9.1} ms{:9.1} ms{:8.1}x",
        median(|pair| pair.0),
        median(|pair| pair.1),
        median(|pair| pair.1 / pair.0)
    );
}

fn bench(samples: &Samples, validator: &Validator) {
    let env = format!("--target-env {}", validator.options().environment);
    let (val, peer_val) = (format!("spirule val -j1 {env} {{}}"), format!("spirv-val {env} {{}}"));
    let on_valid = |line: String| move || run(&line, &samples.valid, 0);
    let (plain, peer) = (on_valid(val.clone()), on_valid(peer_val.clone()));
    compare("val", &plain, &peer);
    compare(
        "Validator::validate, against the command",
        &|| assert!(samples.words.iter().all(|words| validator.validate(words).is_valid())),
        &peer,
    );
    std::env::set_current_dir(env!("CARGO_MANIFEST_DIR")).expect("the checkout exists");
    compare("val --rules rules", &on_valid(format!("{val} --rules rules")), &peer);
    compare("val on invalid modules", &|| run(&val, &samples.invalid, 1), &|| run(&peer_val, &samples.invalid, 1));
    compare("val on two threads, against one", &on_valid(format!("{val} -j2")), &plain);

    std::env::set_current_dir(samples.root.path()).expect("the samples exist");
    let cached = on_valid(format!("{val} --cache cache.bin"));
    cached();
    compare("val with a warm cache, against none", &cached, &plain);

    let each = |folder: &Path, count: usize, lines: &[&str]| {
        let (paths, lines) =
            (samples::spread(folder, count), lines.iter().map(ToString::to_string).collect::<Vec<_>>());
        move || paths.iter().for_each(|path| lines.iter().for_each(|line| run(line, path, 0)))
    };
    let binary = |line: &str| each(&samples.valid, SINGLE_RUNS, &[line]);
    let text = |lines: &[&str]| each(&samples.assembly, SINGLE_RUNS, lines);
    compare("val, a process for each", &binary(&val), &binary(&peer_val));
    compare(
        "val on assembly, against as then val",
        &text(&[&val]),
        &text(&["spirv-as {} -o out.spv", &format!("spirv-val {env} out.spv")]),
    );
    compare("as", &text(&["spirule as {} -o -"]), &text(&["spirv-as {} -o -"]));
    compare("dis", &binary("spirule dis {}"), &binary("spirv-dis {}"));
    compare(
        "flatten",
        &binary(&format!("spirule flatten {env} {{}} -o -")),
        &binary("spirv-opt --flatten-decorations {} -o -"),
    );
    compare(
        "instrument, against spirv-val",
        &binary(&format!("spirule instrument --allow-unguarded {env} {{}} -o -")),
        &binary(&peer_val),
    );
    // Everything is interesting to this script, so this times the reducers themselves.
    let reduce = |program: &str| each(&samples.valid, 1, &[&format!("{program} {{}} -o out.spv -- true")]);
    compare("reduce", &reduce("spirule reduce"), &reduce("spirv-reduce"));

    std::env::set_current_dir(env!("CARGO_MANIFEST_DIR")).expect("the checkout exists");
    // Allowed rules still run.
    let house = format!("{val} --rules examples/house-rules/rules --allow house");
    compare("val with house rules, a process for each", &binary(&house), &binary(&peer_val));
}

fn main() {
    // Cargo adds --bench.
    let mut arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let Some(folder) = arguments.next().map(PathBuf::from) else {
        return eprintln!("usage: cargo bench --bench commands -- FOLDER [ENVIRONMENT]");
    };
    let environment =
        arguments.next().map(|name| name.parse().unwrap_or_else(|error| panic!("{error}"))).unwrap_or_default();
    let validator = Validator::new(Options { environment, ..Options::default() }).expect("the built-in rules load");
    let classes =
        [("under 8 KB", 0..8 << 10), ("8 to 128 KB", 8 << 10..128 << 10), ("over 128 KB", 128 << 10..usize::MAX)];
    for (label, samples) in classes.map(|(label, sizes)| (label, Samples::gather(&folder, sizes, &validator))) {
        if !samples.words.is_empty() {
            println!(
                "{:46}{:>12}{:>12}{:>9}",
                format!("{} valid modules {label}", samples.words.len()),
                "spirule",
                "other",
                "ratio"
            );
            bench(&samples, &validator);
        }
    }
}
