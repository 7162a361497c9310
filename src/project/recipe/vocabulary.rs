//! The keys and blocks that each body of a manifest may hold, as the reader itself lists them.

use smol_str::SmolStr;

use super::manifest::Manifest;
use crate::config::File;
use crate::project::library::Library;
use crate::syntax::Body;

/// Each body by its address in memory, with its keys and its blocks.
#[derive(Default)]
pub struct Vocabulary(Vec<(usize, [Vec<SmolStr>; 2])>);

impl Vocabulary {
    /// The keys and the blocks of one body of `file`. `None` where the reader takes any, as in a backend.
    pub fn of(file: &File, body: &Body, library: &Library) -> Option<[Vec<SmolStr>; 2]> {
        let Self(bodies) = Manifest::read(file, library).vocabulary;
        bodies.into_iter().find(|(own, _)| *own == std::ptr::from_ref(body).addr()).map(|(_, words)| words)
    }

    pub(super) fn note(&mut self, body: &Body, keys: &[&str], blocks: &[&str]) {
        let words = [keys, blocks].map(|words| words.iter().map(SmolStr::new).collect());
        self.0.push((std::ptr::from_ref(body).addr(), words));
    }
}
