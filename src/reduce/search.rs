//! Schedules the passes, and turns their sites into candidates for the test.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;

use hashbrown::{HashMap, HashSet};

use super::bisection::Bisection;
use super::{Error, Gate, Outcome, Pass, Progress, Reducer, Reduction, Settings, Site, Stage, Test, Validity};
use crate::edit::Module;
use crate::grammar::Op;

/// Passes that undo each other, or grow a module, must not hold up the combined cleanup.
const MAX_CLEANUP_ROUNDS: usize = 16;

enum Stop {
    StepLimit,
    Error(Error),
}

#[derive(Clone)]
struct Candidate {
    module: Module,
    words: Vec<u32>,
    digest: u64,
}

impl Candidate {
    fn new(module: Module, words: Vec<u32>) -> Self {
        Self { digest: BuildHasherDefault::<DefaultHasher>::default().hash_one(&words), module, words }
    }

    fn build(pass: &dyn Pass, base: &Module, sites: &[&[Site]]) -> Option<Self> {
        let mut module = base.clone();
        pass.apply(&mut module, &sites.concat());
        let words = module.to_words().ok()?;
        Some(Self::new(module, words))
    }
}

pub(super) struct Search<'a> {
    settings: &'a Settings,
    passes: &'a [Box<dyn Pass>],
    gate: Gate<'a>,
    test: &'a dyn Test,
    observe: &'a mut dyn FnMut(Progress) -> io::Result<()>,
    best: Candidate,
    steps: u32,
    tested: HashSet<u64>,
    /// Verdicts that spare jobs got ahead of time. They count only once the search comes to them by itself.
    ahead: HashMap<u64, io::Result<bool>>,
}

impl<'a> Search<'a> {
    pub fn new(
        reducer: &'a Reducer,
        gate: Gate<'a>,
        test: &'a dyn Test,
        observe: &'a mut dyn FnMut(Progress) -> io::Result<()>,
        module: Module,
        words: Vec<u32>,
    ) -> Self {
        let best = Candidate::new(module, words);
        let (settings, passes, tested) = (&reducer.settings, &reducer.passes, HashSet::from([best.digest]));
        Self { settings, passes, gate, test, observe, best, steps: 0, tested, ahead: HashMap::new() }
    }

    pub fn run(mut self) -> Result<Reduction, Error> {
        let outcome = match self.schedule() {
            Ok(()) => Outcome::Complete,
            Err(Stop::StepLimit) => Outcome::StepLimit,
            Err(Stop::Error(error)) => return Err(error),
        };
        Ok(Reduction { outcome, words: self.best.words, steps: self.steps })
    }

    fn schedule(&mut self) -> Result<(), Stop> {
        self.stage(Stage::Coarse)?;
        self.combined_cleanup()?;
        self.rounds()?;
        if self.settings.validity == Validity::Any {
            self.gate.open = true;
            self.rounds()?;
        }
        self.stage(Stage::Last).map(drop)
    }

    /// The coarse passes come back only when all else is stuck, since by then little is left for them to confirm.
    fn rounds(&mut self) -> Result<(), Stop> {
        loop {
            while self.stage(Stage::Cleanup)? {}
            if !(self.stage(Stage::Fine)? | self.stage(Stage::Coarse)?) {
                return Ok(());
            }
        }
    }

    fn passes(&self, stage: Stage) -> impl Iterator<Item = &'a dyn Pass> + use<'a> {
        self.passes.iter().map(Box::as_ref).filter(move |pass| pass.stage() == stage)
    }

    /// Runs each pass of a stage once, and says whether any made progress.
    fn stage(&mut self, stage: Stage) -> Result<bool, Stop> {
        let before = self.best.digest;
        self.passes(stage).try_for_each(|pass| self.pass(pass))?;
        Ok(self.best.digest != before)
    }

    fn sites(&self, pass: &dyn Pass, module: &Module) -> Vec<Site> {
        let mut sites = pass.sites(module);
        if let Some(target) = self.settings.target_function {
            let all = &module.instructions;
            let start = all.iter().position(|each| each.result == Some(target)).unwrap_or(all.len());
            let length = all[start..].iter().take_while(|each| each.op != Op::FunctionEnd).count();
            sites.retain(|site| (start + 1..start + length).contains(&site.instruction));
        }
        sites
    }

    fn pass(&mut self, pass: &dyn Pass) -> Result<(), Stop> {
        let base = self.best.module.clone();
        let mut bisection = Bisection::new(self.sites(pass, &base));
        while let Some(candidate) = self.next(pass, &base, &mut bisection)? {
            if self.settings.jobs > 1 && !self.ahead.contains_key(&candidate.digest) {
                self.test_ahead(pass, &base, bisection.clone(), &candidate);
            }
            match self.try_candidate(pass.name(), candidate)? {
                true => bisection.take(),
                false => bisection.refuse(),
            }
        }
        Ok(())
    }

    /// Advances to the next group whose verdict only the test can give.
    fn next(&self, pass: &dyn Pass, base: &Module, bisection: &mut Bisection) -> Result<Option<Candidate>, Stop> {
        while let Some(group) = bisection.group() {
            match Candidate::build(pass, base, &[bisection.taken(), &group]) {
                Some(candidate) if candidate.digest == self.best.digest => bisection.take(),
                Some(candidate) if self.tested.contains(&candidate.digest) => bisection.refuse(),
                Some(candidate) if self.admits(pass, &candidate)? => return Ok(Some(candidate)),
                _ => {
                    let (valid, rest) = self.sift(pass, base, bisection.taken(), &group);
                    bisection.narrow(valid, rest);
                }
            }
        }
        Ok(None)
    }

    fn admits(&self, pass: &dyn Pass, candidate: &Candidate) -> Result<bool, Stop> {
        let admitted = self.gate.admits(&candidate.words);
        if !admitted && self.settings.fail_on_validation_error && !pass.guesses() {
            let (words, errors) = (candidate.words.clone(), self.gate.new_errors(&candidate.words));
            return Err(Stop::Error(Error::InvalidCandidate { pass: pass.name().into(), words, errors }));
        }
        Ok(admitted)
    }

    /// Parts a group that makes an invalid module into sites that go together, and the rest. Only the validator is
    /// asked, so the invalid sites cost the test nothing.
    fn sift(&self, pass: &dyn Pass, base: &Module, taken: &[Site], group: &[Site]) -> (Vec<Site>, Vec<Site>) {
        let (mut valid, mut rest) = (Vec::new(), Vec::new());
        let mut parts = vec![group];
        while let Some(part) = parts.pop() {
            let candidate = (part.len() < group.len()).then(|| Candidate::build(pass, base, &[taken, &valid, part]));
            if candidate.flatten().is_some_and(|candidate| self.gate.admits(&candidate.words)) {
                valid.extend(part);
            } else if part.len() == 1 {
                rest.extend(part);
            } else {
                let (first, second) = part.split_at(part.len() / 2);
                parts.extend([second, first]);
            }
        }
        (valid, rest)
    }

    /// Tests a candidate together with those that follow if it fails.
    fn test_ahead(&mut self, pass: &dyn Pass, base: &Module, mut bisection: Bisection, first: &Candidate) {
        let mut batch = vec![(first.digest, first.words.clone())];
        let steps_left = (self.settings.step_limit - self.steps) as usize;
        while batch.len() < self.settings.jobs.min(steps_left) {
            bisection.refuse();
            let Ok(Some(next)) = self.next(pass, base, &mut bisection) else { break };
            if !self.ahead.contains_key(&next.digest) && batch.iter().all(|(digest, _)| *digest != next.digest) {
                batch.push((next.digest, next.words));
            }
        }
        if batch.len() == 1 {
            return;
        }
        let test = self.test;
        std::thread::scope(|scope| {
            let jobs: Vec<_> = batch.iter().map(|(_, words)| scope.spawn(|| test.is_interesting(words))).collect();
            for ((digest, _), job) in batch.iter().zip(jobs) {
                self.ahead.insert(*digest, job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
        });
    }

    /// Takes one step, and says whether the candidate is the new best.
    fn try_candidate(&mut self, pass: &str, candidate: Candidate) -> Result<bool, Stop> {
        if self.steps == self.settings.step_limit {
            return Err(Stop::StepLimit);
        }
        self.steps += 1;
        self.tested.insert(candidate.digest);
        let failed = |error| Stop::Error(Error::Io(error));
        let verdict = self.ahead.remove(&candidate.digest);
        let improved = verdict.unwrap_or_else(|| self.test.is_interesting(&candidate.words)).map_err(failed)?;
        if improved {
            self.gate.tighten(&candidate.words);
            self.best = candidate;
        }
        (self.observe)(Progress { pass, steps: self.steps, best: &self.best.words, improved }).map_err(failed)?;
        Ok(improved)
    }

    /// Cleans up as far as the validator allows, and tests only the end. That often saves a test for each pass.
    fn combined_cleanup(&mut self) -> Result<(), Stop> {
        let mut current = self.best.clone();
        for _ in 0..MAX_CLEANUP_ROUNDS {
            let before = current.digest;
            current = self.passes(Stage::Cleanup).try_fold(current, |current, pass| self.untested(pass, current))?;
            if current.digest == before {
                break;
            }
        }
        current = self.passes(Stage::Last).try_fold(current, |current, pass| self.untested(pass, current))?;
        if !self.tested.contains(&current.digest) {
            self.try_candidate("all cleanup at once", current)?;
        }
        Ok(())
    }

    /// Applies a pass wherever the module stays valid.
    fn untested(&self, pass: &dyn Pass, current: Candidate) -> Result<Candidate, Stop> {
        let sites = self.sites(pass, &current.module);
        if sites.is_empty() {
            return Ok(current);
        }
        match Candidate::build(pass, &current.module, &[&sites]) {
            Some(candidate) if self.admits(pass, &candidate)? => Ok(candidate),
            _ => {
                let (valid, _) = self.sift(pass, &current.module, &[], &sites);
                let changed = (!valid.is_empty()).then(|| Candidate::build(pass, &current.module, &[&valid]));
                Ok(changed.flatten().unwrap_or(current))
            }
        }
    }
}
