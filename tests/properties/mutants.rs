//! The modules of tests/cases, and seeded changes to them.

use std::path::Path;
use std::sync::LazyLock;

use spirule::edit::{self, Word};
use spirule::workbench::CaseFile;
use spirule::{Input, Options};

/// The few longer cases are about limits, and would take most of the time.
const MOST_WORDS: usize = 2500;

pub struct Sample {
    /// The case's place, and which mutant of it this is.
    pub name: String,
    pub options: Options,
    pub words: Vec<u32>,
}

/// Each case, then its mutants. `SPIRULE_MUTANTS` asks for more of them.
pub static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let mutants = std::env::var("SPIRULE_MUTANTS").map_or(2, |count| count.parse().unwrap());
    let mut samples = Vec::new();
    for file in CaseFile::find(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap() {
        for range in file.modules() {
            let options = file.options(range.clone()).unwrap();
            let input = Input::from_bytes(file.text[range.clone()].as_bytes(), options.environment);
            let Some(input) = input.ok().filter(|input| input.words().len() <= MOST_WORDS) else { continue };
            let place = format!("{}:{}", file.path.display(), file.line_at(range.start));
            for number in 0..=mutants {
                let mut random = fastrand::Rng::with_seed((range.start * 1000 + number) as u64);
                let words = if number == 0 { input.words().to_vec() } else { mutated(input.words(), &mut random) };
                samples.push(Sample { name: format!("{place}, mutant {number}"), options: options.clone(), words });
            }
        }
    }
    assert!(samples.len() > 400 * mutants);
    samples
});

/// Most mutants still decode, so that they reach the rules.
fn mutated(words: &[u32], random: &mut fastrand::Rng) -> Vec<u32> {
    match edit::Module::parse(words) {
        Ok(mut module) if module.instructions.len() > 2 && random.u8(..8) != 0 => {
            (0..random.u8(1..=2)).for_each(|_| change_instruction(&mut module, random));
            module.to_words().unwrap()
        }
        _ => {
            let (mut words, at) = (words.to_vec(), random.usize(..words.len()));
            match random.u8(..3) {
                0 => words.truncate(at),
                1 => words[at] ^= 1 << random.u8(..32),
                _ => words[at] = [0, 1, u32::MAX][random.usize(..3)],
            }
            words
        }
    }
}

fn change_instruction(module: &mut edit::Module, random: &mut fastrand::Rng) {
    let (all, some_id) = (&mut module.instructions, random.u32(1..module.header.bound.max(2)));
    let (at, other) = (random.usize(..all.len()), random.usize(..all.len()));
    match random.u8(..8) {
        0 => drop(all.remove(at)),
        1 => all.swap(at, other),
        2 => all.insert(other, all[at].clone()),
        3 => all[at].result_type = all[at].result_type.map(|_| some_id),
        _ => match random.choice(&mut all[at].operands) {
            Some(Word::Id(id)) => *id = some_id,
            Some(Word::Literal(value)) => *value = if random.bool() { random.u32(..9) } else { *value ^ 1 },
            None => drop(all.remove(at)),
        },
    }
}

/// The module with other ids, if it decodes and keeps within its bound. `new` must keep ids distinct.
pub fn renumbered(words: &[u32], bound: u32, new: impl Fn(u32) -> u32) -> Option<Vec<u32>> {
    let mut module = edit::Module::parse(words).ok()?;
    let old = 1..std::mem::replace(&mut module.header.bound, bound);
    for instruction in &mut module.instructions {
        if old.len() > MOST_WORDS || !instruction.uses().chain(instruction.result).all(|id| old.contains(&id)) {
            return None;
        }
        instruction.result = instruction.result.map(&new);
        instruction.uses_mut().for_each(|id| *id = new(*id));
    }
    module.to_words().ok().filter(|_| !module.instructions.is_empty())
}
