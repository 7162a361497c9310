//! A compiled regular expression.

use std::sync::Arc;

use regex_automata::meta::{self, Regex};
use regex_automata::util::captures::Captures;

use super::syntax::{self, Refusal};
use crate::base::cache::Memo;

/// Compiling costs far more than matching a name, and a validation runs one pattern for every instance.
static COMPILED: Memo<String, Result<Arc<Pattern>, Refusal>> = Memo::new(1024);

/// A pattern and a text.
type Search = (String, String);

static SEARCHED: Memo<Search, Option<Vec<Captures>>> = Memo::new(64);
const KEPT_LENGTHS: std::ops::Range<usize> = 512..64 * 1024;
const MOST_MATCHES: usize = 256;

pub struct Pattern {
    written: String,
    regex: Regex,
    /// The name of each capture group, from the first. Go lets names repeat.
    pub groups: Vec<Option<String>>,
}

impl Pattern {
    pub fn compile(text: &str) -> Result<Arc<Self>, Refusal> {
        COMPILED.get(text.to_owned(), || {
            let (hir, groups) = syntax::parse(text)?;
            // The automata that are left out match faster, but are slow to build.
            let config = meta::Config::new().hybrid(false).onepass(false).dfa(false);
            let regex = meta::Builder::new().configure(config).build_from_hir(&hir).map_err(|_| Refusal::TooLarge)?;
            Ok(Arc::new(Self { written: text.to_owned(), regex, groups }))
        })
    }

    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Match<'a>> {
        let kept = KEPT_LENGTHS.contains(&text.len()).then(|| self.kept(text)).flatten();
        let fresh = kept.is_none().then(|| self.regex.captures_iter(text)).into_iter().flatten();
        kept.into_iter().flatten().chain(fresh).map(move |captures| Match { pattern: self, text, captures })
    }

    /// Each pass over each root reads the same files, and searches them alike. `None` when there are too many matches.
    fn kept(&self, text: &str) -> Option<Vec<Captures>> {
        SEARCHED.get((self.written.clone(), text.to_owned()), || {
            let all: Vec<Captures> = self.regex.captures_iter(text).take(MOST_MATCHES + 1).collect();
            Some(all).filter(|all| all.len() <= MOST_MATCHES)
        })
    }
}

pub struct Match<'a> {
    pattern: &'a Pattern,
    text: &'a str,
    captures: Captures,
}

impl<'a> Match<'a> {
    pub fn range(&self) -> std::ops::Range<usize> {
        self.captures.get_group(0).map_or(0..0, |span| span.range())
    }

    /// Group 0 is the whole match. None for a group that took no part in it.
    pub fn group(&self, index: usize) -> Option<&'a str> {
        self.text.get(self.captures.get_group(index)?.range())
    }

    /// The pieces of a replacement, with `$1`, `$name`, `${name}` and `$$` filled in.
    ///
    /// A name runs as far as it can, so `$1x` is the group `1x`, and a group that does not exist is empty.
    pub fn expand(&self, mut replacement: &'a str) -> Vec<&'a str> {
        let mut pieces = Vec::new();
        while let Some((before, after)) = replacement.split_once('$') {
            let (piece, rest) = match reference(after) {
                Some((name, rest)) => (self.named(name).unwrap_or_default(), rest),
                None => ("$", after.strip_prefix('$').unwrap_or(after)),
            };
            pieces.extend([before, piece]);
            replacement = rest;
        }
        pieces.push(replacement);
        pieces
    }

    fn named(&self, name: &str) -> Option<&'a str> {
        if let Some(index) = name.parse::<u32>().ok().filter(|_| name == "0" || !name.starts_with('0')) {
            return self.group(index as usize).filter(|_| index as usize <= self.pattern.groups.len());
        }
        let groups = self.pattern.groups.iter().zip(1..);
        groups.filter(|(known, _)| known.as_deref() == Some(name)).find_map(|(_, index)| self.group(index))
    }
}

/// The name that follows a `$`, and what follows the name.
fn reference(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('{');
    let text = inside.unwrap_or(text);
    let (name, rest) = text.split_at(text.find(|c: char| c != '_' && !c.is_alphanumeric()).unwrap_or(text.len()));
    let rest = if inside.is_some() { rest.strip_prefix('}')? } else { rest };
    (!name.is_empty()).then_some((name, rest))
}
