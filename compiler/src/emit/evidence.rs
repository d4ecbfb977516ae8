//! Sets of features, of which a module must have some for a thing to happen.

use std::collections::BTreeSet;

use crate::grammar::{Grammar, Needs};

/// Nearly every module has these operations, so they tell nothing.
const EVERYWHERE: &str = "OpCapability OpMemoryModel OpEntryPoint OpName OpDecorate OpTypeVoid OpTypeInt OpTypeFloat \
    OpTypeVector OpTypePointer OpTypeFunction OpConstant OpVariable OpFunction OpLabel OpLoad OpStore OpAccessChain \
    OpReturn OpFunctionEnd";

/// Whole families of modules have these capabilities. What needs any other is rare.
const BASIC_CAPABILITIES: [&str; 4] = ["Shader", "Matrix", "Kernel", "Addresses"];

/// More sets than this are not worth their tests, nor is a larger set.
const MAX_SETS: usize = 3;
const MAX_FEATURES: usize = 300;

/// Something that a module has or lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Op(usize),
    /// An operand that holds the enumerant at this position of this kind.
    Enumerant(usize, usize),
    Capability(i64),
    Extension(i64),
}

/// A module needs one feature of each set. The evidence may be too weak, but never too strong.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence(Vec<BTreeSet<Feature>>);

impl Evidence {
    /// It can happen in any module.
    pub const NONE: Self = Self(Vec::new());

    pub fn impossible() -> Self {
        Self(vec![BTreeSet::new()])
    }

    pub fn one_of(features: impl IntoIterator<Item = Feature>, catalog: &Features) -> Self {
        let features: BTreeSet<Feature> = features.into_iter().collect();
        let tells = features.len() <= MAX_FEATURES && features.is_disjoint(&catalog.everywhere);
        Self(tells.then_some(features).into_iter().collect())
    }

    pub fn and(self, other: Self) -> Self {
        Self::strongest([self.0, other.0].concat())
    }

    pub fn or(self, other: Self) -> Self {
        Self::strongest(self.0.iter().flat_map(|own| other.0.iter().map(move |theirs| own | theirs)).collect())
    }

    fn strongest(mut sets: Vec<BTreeSet<Feature>>) -> Self {
        sets.sort_by_key(BTreeSet::len);
        let mut kept: Vec<BTreeSet<Feature>> = Vec::new();
        for set in sets {
            if kept.len() < MAX_SETS && set.len() <= MAX_FEATURES && !kept.iter().any(|own| own.is_subset(&set)) {
                kept.push(set);
            }
        }
        Self(kept)
    }

    /// What is left to test in a module that meets `known`.
    pub fn beyond(mut self, known: &Self) -> Self {
        self.0.retain(|set| !known.0.iter().any(|met| met.is_subset(set)));
        self
    }

    pub fn is_none(&self) -> bool {
        self.0.is_empty()
    }
}

/// What the grammar says of features.
pub struct Features<'g> {
    grammar: &'g Grammar,
    everywhere: BTreeSet<Feature>,
    basic_capabilities: Vec<i64>,
    /// For each kind, the bit of its first enumerant in src/binary/presence.rs. They follow the operations.
    first_bits: Vec<usize>,
}

impl<'g> Features<'g> {
    pub fn new(grammar: &'g Grammar) -> Self {
        let is_everywhere = |op: &usize| EVERYWHERE.split_whitespace().any(|name| name == grammar.ops[*op].names[0]);
        let mut everywhere: BTreeSet<Feature> = (0..grammar.ops.len()).filter(is_everywhere).map(Feature::Op).collect();
        let capabilities = grammar.kind_named("Capability").map(|kind| &grammar.kinds[kind]);
        let value = |name: &&str| Some(i64::from(capabilities?.enumerant(name)?.value));
        let basic_capabilities: Vec<i64> = BASIC_CAPABILITIES.iter().filter_map(value).collect();
        everywhere.extend(basic_capabilities.iter().copied().map(Feature::Capability));
        let mut next = grammar.ops.len();
        let first_bits = grammar.kinds.iter().map(|kind| {
            next += kind.enumerants.len();
            next - kind.enumerants.len()
        });
        Self { grammar, everywhere, basic_capabilities, first_bits: first_bits.collect() }
    }

    /// Nothing, for a kind that rules declare or a value that the grammar lacks or lists twice.
    pub fn enumerant(&self, kind: usize, value: i64) -> Option<Feature> {
        let enumerants = &self.grammar.kinds.get(kind)?.enumerants;
        let mut alike = (0..enumerants.len()).filter(|&at| i64::from(enumerants[at].value) == value);
        alike.next().filter(|_| alike.next().is_none()).map(|at| Feature::Enumerant(kind, at))
    }

    /// The operations that make the edges of control flow.
    pub fn branches(&self) -> impl Iterator<Item = usize> {
        let is_branch =
            |op: &usize| matches!(&*self.grammar.ops[*op].names[0], "OpBranch" | "OpBranchConditional" | "OpSwitch");
        (0..self.grammar.ops.len()).filter(is_branch)
    }

    /// Whether few modules have it.
    pub fn is_rare(&self, feature: Feature) -> bool {
        let is_special = |needs: &Needs| {
            let is_basic = |name: &String| BASIC_CAPABILITIES.contains(&name.as_str());
            !needs.capabilities.iter().any(is_basic) && (needs.version.is_none() || !needs.capabilities.is_empty())
        };
        match feature {
            Feature::Op(op) => is_special(&self.grammar.ops[op].needs),
            Feature::Enumerant(kind, at) => is_special(&self.grammar.kinds[kind].enumerants[at].needs),
            Feature::Capability(value) => !self.basic_capabilities.contains(&value),
            Feature::Extension(_) => true,
        }
    }

    pub fn is_rarely_met(&self, evidence: &Evidence) -> bool {
        evidence.0.iter().any(|set| set.iter().all(|&feature| self.is_rare(feature)))
    }

    /// Rust that tests all the sets with one branch, if there are any.
    pub fn tests(&self, evidence: &Evidence) -> Vec<String> {
        let each: Vec<String> = evidence.0.iter().map(|set| self.test(set)).collect();
        (!each.is_empty()).then(|| format!("({})", each.join(" & "))).into_iter().collect()
    }

    fn test(&self, set: &BTreeSet<Feature>) -> String {
        let (mut tests, mut bits) = (Vec::new(), Vec::new());
        for &feature in set {
            match feature {
                Feature::Op(op) => bits.push(op),
                Feature::Enumerant(kind, at) => bits.push(self.first_bits[kind] + at),
                Feature::Capability(value) => tests.push(format!("f.cap({value})")),
                Feature::Extension(value) => tests.push(format!("f.ext({value})")),
            }
        }
        for word in bits.chunk_by(|a, b| a / 64 == b / 64) {
            let mask: u64 = word.iter().map(|bit| 1 << (bit % 64)).sum();
            tests.push(format!("m.presence.any_of({}, {mask:#x})", word[0] / 64));
        }
        if tests.is_empty() { "false".to_owned() } else { format!("({})", tests.join(" | ")) }
    }
}
