//! What a search may cost, which techniques it may use, and what it did cost.

use std::fmt;

/// The limit for one search. It is not in seconds, so that verdicts repeat.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The most states that it may visit.
    pub states: usize,
    /// The most memory that they may take.
    pub bytes: usize,
}

impl Budget {
    pub(crate) fn bytes_of(mebibytes: u64) -> usize {
        usize::try_from(mebibytes << 20).unwrap_or(usize::MAX)
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self { states: 2_000_000, bytes: 512 << 20 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exhausted {
    States(usize),
    Bytes(usize),
    /// Two nodes were enabled together in a big model, but one disabled the other.
    Probes,
}

impl fmt::Display for Exhausted {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::States(states) => write!(f, "the search used up its {states} states; raise that with --max-states"),
            Self::Bytes(bytes) => write!(f, "the search used up its {} MiB; raise that with --max-memory", bytes >> 20),
            Self::Probes => {
                write!(f, "the model has too many runs to tell whether these two joins or signals are parallel")
            }
        }
    }
}

/// The ways to an answer, from the cheapest up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Technique {
    /// The drawing alone decides.
    #[default]
    Structure,
    /// Bitsets that were worked out beforehand, as in a store.
    Bitsets,
    /// All interleavings, built once for all rules.
    StateGraph,
    /// A proof that needs no search.
    Proof,
    /// A search of the net without what the rule cannot see.
    Reduction,
    /// The same, with interleavings left out.
    StubbornSets,
    /// The same, with high token counts known only as "many".
    Abstraction,
    /// One of those for each node that the anti-pattern can begin at.
    Cases,
}

impl Technique {
    /// From the cheapest up.
    pub const ALL: [Self; 8] = [
        Self::Structure,
        Self::Bitsets,
        Self::StateGraph,
        Self::Proof,
        Self::Reduction,
        Self::StubbornSets,
        Self::Abstraction,
        Self::Cases,
    ];

    /// As `--stats` names it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Structure => "structure",
            Self::Bitsets => "bitsets",
            Self::StateGraph => "state-graph",
            Self::Proof => "proof",
            Self::Reduction => "reduction",
            Self::StubbornSets => "stubborn-sets",
            Self::Abstraction => "abstraction",
            Self::Cases => "cases",
        }
    }
}

/// What a verdict took.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Cost {
    /// The dearest technique that was needed.
    pub technique: Technique,
    /// The states that were newly searched.
    pub states: usize,
}

/// How verdicts are searched for.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Past it, a verdict is inconclusive.
    pub budget: Budget,
    /// All, except in tests that try one alone. Verdicts never depend on it, only their cost.
    pub techniques: Vec<Technique>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { budget: Budget::default(), techniques: Technique::ALL.to_vec() }
    }
}

impl Settings {
    pub(crate) fn uses(&self, technique: Technique) -> bool {
        self.techniques.contains(&technique)
    }
}
