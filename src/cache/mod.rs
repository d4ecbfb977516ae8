//! Remembers the modules that passed, so that they are not validated again.
//!
//! ```
//! use spirule::cache::Cache;
//! use spirule::{Input, Options, Validator};
//!
//! let module = Input::from_bytes(b"OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450", None)?;
//! let validator = Validator::new(Options::default())?;
//! let cache = Cache::new(validator.rules());
//! cache.with(&validator).validate(module.words()).into_result()?;
//!
//! let later = Cache::from_bytes(validator.rules(), &cache.to_bytes());
//! assert!(later.contains(&later.with(&validator).key(module.words())));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blob;
mod file;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub use blob::State;

use crate::{Input, Options, Report, Rules, Validator};

type Digest = [u8; blake3::OUT_LEN];

/// A digest of a module's words, of every option, and of the build and rules that judge it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(Digest);

/// The keys of modules that passed with nothing to report. Threads can share one, and so can validators.
#[derive(Debug)]
pub struct Cache {
    uuid: [u8; 16],
    /// Sorted as in the blob, so that loading builds no table and a hit takes no lock.
    loaded: Vec<Digest>,
    /// None of these is in `loaded`.
    added: RwLock<BTreeSet<Digest>>,
}

/// A digest of the library's and the rule compiler's sources, the grammar, and the rules in force.
fn identity(rules: &Rules) -> blake3::Hasher {
    let mut identity = blake3::Hasher::new();
    identity.update(env!("SPIRULE_BUILD").as_bytes());
    let loaded = if rules.has_interpreted() { rules.program().to_bytes() } else { Vec::new() };
    identity.update(blake3::hash(&loaded).as_bytes());
    identity
}

impl Cache {
    /// An empty cache for this build with these rules.
    pub fn new(rules: &Rules) -> Self {
        let mut uuid = [0; 16];
        identity(rules).finalize_xof().fill(&mut uuid);
        Self { uuid, loaded: Vec::new(), added: RwLock::default() }
    }

    /// Reads a blob. One that is stale, damaged or no cache at all gives an empty cache.
    pub fn from_bytes(rules: &Rules, bytes: &[u8]) -> Self {
        Self::new(rules).sibling(bytes).0
    }

    /// The cache that `bytes` hold for the same build and rules.
    fn sibling(&self, bytes: &[u8]) -> (Self, State) {
        let (entries, state) = blob::read(&self.uuid, bytes);
        (Self { uuid: self.uuid, loaded: entries.to_vec(), added: RwLock::default() }, state)
    }

    /// Identifies the build, the grammar and the rules.
    pub fn uuid(&self) -> [u8; 16] {
        self.uuid
    }

    /// How many entries it has.
    pub fn len(&self) -> usize {
        self.loaded.len() + self.added().len()
    }

    /// Whether it has no entry.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether it has gained an entry since it was made or read.
    pub fn has_additions(&self) -> bool {
        !self.added().is_empty()
    }

    /// The size of the whole blob in bytes.
    pub fn size(&self) -> usize {
        blob::size(self.len())
    }

    /// Writes a sound blob with as many whole entries as fit, and returns its size. That is 0 if the header does not
    /// fit.
    pub fn write_into(&self, buffer: &mut [u8]) -> usize {
        blob::write(&self.uuid, &self.entries(), buffer)
    }

    /// The whole blob. Equal caches give equal bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let entries = self.entries();
        let mut bytes = vec![0; blob::size(entries.len())];
        blob::write(&self.uuid, &entries, &mut bytes);
        bytes
    }

    /// Adds the entries of `other`, unless it is for another build or other rules.
    pub fn merge(&self, other: &Self) {
        if self.uuid == other.uuid {
            let entries = other.entries();
            self.added_mut().extend(entries.iter().filter(|entry| !self.was_loaded(entry)));
        }
    }

    /// Whether the module with this key has passed.
    pub fn contains(&self, Key(digest): &Key) -> bool {
        self.was_loaded(digest) || self.added().contains(digest)
    }

    /// Records a module, given its own report, if that is empty. Returns whether the entry is new.
    pub fn insert(&self, Key(digest): Key, report: &Report) -> bool {
        *report == Report::default() && !self.was_loaded(&digest) && self.added_mut().insert(digest)
    }

    /// Puts the cache in front of a validator. Keep the result for many modules: making it digests options and rules.
    pub fn with<'c>(&'c self, validator: &'c Validator) -> CachedValidator<'c> {
        // What the rule folders hold is in the identity, and where they are changes no verdict. The derived `Debug`
        // spells out every other field, so a new option cannot be forgotten.
        let options = Options { rules: Vec::new(), ..validator.options().clone() };
        let settings = identity(validator.rules()).update(format!("{options:?}").as_bytes()).finalize().into();
        CachedValidator { cache: self, validator, settings }
    }

    fn was_loaded(&self, digest: &Digest) -> bool {
        self.loaded.binary_search(digest).is_ok()
    }

    /// All of them, sorted.
    fn entries(&self) -> Cow<'_, [Digest]> {
        let (mut entries, added) = (Cow::from(&self.loaded), self.added());
        if !added.is_empty() {
            entries.to_mut().extend(added.iter());
            // The stable sort merges two sorted runs in linear time.
            entries.to_mut().sort();
        }
        entries
    }

    fn added(&self) -> RwLockReadGuard<'_, BTreeSet<Digest>> {
        self.added.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn added_mut(&self) -> RwLockWriteGuard<'_, BTreeSet<Digest>> {
        self.added.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A validator behind a cache. It gives the reports that the validator alone would.
#[derive(Clone, Copy)]
pub struct CachedValidator<'c> {
    cache: &'c Cache,
    validator: &'c Validator,
    settings: Digest,
}

impl CachedValidator<'_> {
    /// The key of a module under this validator.
    pub fn key(&self, words: &[u32]) -> Key {
        Key(blake3::keyed_hash(&self.settings, bytemuck::cast_slice(words)).into())
    }

    /// [`Validator::validate`], unless the module has passed before.
    pub fn validate(&self, words: &[u32]) -> Report {
        self.unless_known(words, || self.validator.validate(words))
    }

    /// [`Validator::validate_input`], unless the module has passed before.
    pub fn validate_input(&self, input: &Input) -> Report {
        self.unless_known(input.words(), || self.validator.validate_input(input))
    }

    fn unless_known(&self, words: &[u32], validate: impl FnOnce() -> Report) -> Report {
        let key = self.key(words);
        if self.cache.contains(&key) {
            return Report::default();
        }
        let report = validate();
        self.cache.insert(key, &report);
        report
    }
}
