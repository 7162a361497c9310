//! A seeded generator of typed expressions, for tests.
//!
//! The grammar files say which expressions give which sort of value. Now and then an operand is wrapped in something
//! that passes it on, or is replaced by noise: a null, an unknown, a sensitive value or one of another sort.

mod grammar;
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;

use super::trial::parse;
use crate::base::Engine;
use crate::syntax::{self, Expr, Step};
use grammar::{Alternative, GRAMMAR, Piece, SAME_SORT};

/// Out of a hundred operands.
const NOISY: u8 = 9;
const WRAPPED: u8 = 5;
/// The levels of operands in an expression.
const DEPTHS: [usize; 6] = [1, 1, 2, 2, 2, 3];

pub struct Sample {
    pub text: String,
    /// The operands, at any depth, that are expressions on their own.
    parts: Vec<Range<usize>>,
}

impl Sample {
    pub fn parse(&self) -> Expr {
        parse(&self.text)
    }

    /// The names that it reads from the [world](super::trial::World), such as `local.list`.
    pub fn inputs(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        self.parse().each_node(&mut |node| {
            if let Some((root @ ("local" | "var"), steps)) = node.as_path() {
                names.extend(steps.first().and_then(Step::attribute).map(|name| format!("{root}.{name}")));
            }
        });
        names
    }

    /// Each operand, and the whole with `name` in its place.
    pub fn parts(&self, name: &str) -> impl Iterator<Item = (&str, String)> {
        let text = &self.text;
        self.parts.iter().map(move |at| (&text[at.clone()], format!("{}{name}{}", &text[..at.start], &text[at.end..])))
    }
}

/// An endless iterator of samples. The same seed and settings give the same ones.
pub struct Generator {
    random: Rng,
    engine: Engine,
    has_newest: bool,
    /// What the outermost expression is chosen from.
    roots: Vec<&'static Alternative>,
    sample: Sample,
    symbols: Vec<&'static str>,
    /// How often a symbol has been read.
    symbols_read: usize,
}

impl Generator {
    /// For all that the newest release of `engine` has.
    pub fn new(seed: u64, engine: Engine) -> Self {
        let sorts = GRAMMAR.rules.values().filter(|rule| !rule.is_text);
        let roots =
            sorts.flat_map(|rule| &rule.alternatives).filter(|it| it.source.contains(['(', '«']) && !it.is_alias());
        Self {
            random: Rng::with_seed(seed),
            engine,
            has_newest: true,
            roots: roots.collect(),
            sample: Sample { text: String::new(), parts: Vec::new() },
            symbols: Vec::new(),
            symbols_read: 0,
        }
    }

    /// Leaves out what is newer than the releases that the engine suite installs.
    #[cfg(feature = "engine-tests")]
    pub fn without_newest(self) -> Self {
        Self { has_newest: false, ..self }
    }

    /// Only expressions that are a call of one of these functions. Anything but a name, such as `[*]` or `&&`, is
    /// looked for as it stands.
    pub fn only(mut self, wanted: &[&str]) -> Self {
        let has = |source: &str, name: &str| match syntax::is_identifier(name) {
            true => {
                source.match_indices(&format!("{name}(")).any(|(at, _)| !source[..at].ends_with(char::is_alphanumeric))
            }
            false => source.contains(name),
        };
        self.roots.retain(|root| wanted.iter().any(|name| has(root.source, name)));
        self
    }

    fn allows(&self, alternative: &Alternative) -> bool {
        alternative.guards.iter().all(|guard| match *guard {
            "tofu" => self.engine.allows(Engine::OpenTofu),
            "terraform" => self.engine.allows(Engine::Terraform),
            "newer" => self.has_newest,
            symbol => self.symbols.contains(&symbol),
        })
    }

    /// By weight, among those that fit in `depth` or else the lowest.
    fn choose(
        &mut self,
        all: impl IntoIterator<Item = &'static Alternative>,
        depth: usize,
    ) -> Option<&'static Alternative> {
        let mut usable: Vec<_> = all.into_iter().filter(|it| self.allows(it)).collect();
        let depth = usable.iter().map(|it| it.height).min()?.max(depth);
        usable.retain(|it| it.height <= depth);
        let mut rest = self.random.usize(..usable.iter().map(|it| it.weight).sum::<usize>());
        usable.into_iter().find(|it| rest.checked_sub(it.weight).map(|less| rest = less).is_none())
    }

    fn write(&mut self, alternative: &'static Alternative, sort: &'static str, depth: usize) {
        self.symbols_read += alternative.guards.iter().filter(|guard| self.symbols.contains(guard)).count();
        for piece in &alternative.pieces {
            match piece {
                Piece::Text(text) => self.sample.text.push_str(text),
                Piece::Hole { rule, symbols } => {
                    let name = if *rule == SAME_SORT { sort } else { rule };
                    self.symbols.extend(symbols);
                    match alternative.descent(GRAMMAR.rule(name)) {
                        0 => self.expand(name, sort, depth),
                        _ => self.operand(name, depth.saturating_sub(1)),
                    }
                    self.symbols.truncate(self.symbols.len() - symbols.len());
                }
            }
        }
    }

    fn expand(&mut self, rule: &str, sort: &'static str, depth: usize) {
        let chosen = self.choose(&GRAMMAR.rule(rule).alternatives, depth);
        self.write(chosen.unwrap_or_else(|| panic!("`{rule}` has no alternative here")), sort, depth);
    }

    fn operand(&mut self, sort: &'static str, depth: usize) {
        let (start, symbols_read) = (self.sample.text.len(), self.symbols_read);
        match self.random.u8(..100) {
            roll if roll < NOISY => self.expand("noise", sort, depth + 1),
            roll if roll < NOISY + WRAPPED => self.expand("wrapper", sort, depth + 1),
            _ => self.expand(sort, sort, depth),
        }
        if self.symbols.is_empty() || self.symbols_read == symbols_read {
            self.sample.parts.push(start..self.sample.text.len());
        }
    }
}

impl Iterator for Generator {
    type Item = Sample;

    fn next(&mut self) -> Option<Sample> {
        let root = self.choose(self.roots.clone(), usize::MAX)?;
        let depth = self.random.choice(DEPTHS)?;
        self.write(root, "any", depth);
        Some(Sample { text: std::mem::take(&mut self.sample.text), parts: std::mem::take(&mut self.sample.parts) })
    }
}
