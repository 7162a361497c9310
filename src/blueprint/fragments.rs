//! Puts the text of the library's files into the blueprint, block by block.

use rustc_hash::FxHashSet;

use super::layout::{Layout, Slot, comment};
use super::origins::Origin;
use super::parts::AT_COMMIT;
use super::rewrite::Rewriter;
use crate::addr::{Address, Kind};
use crate::base::Engine;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::check::{Checked, Member};
use crate::config::File;
use crate::project::recipe::libraries::Pinned;
use crate::syntax::{Attribute, Block, Edits};

pub fn place<'a>(
    checked: &Checked<'_, 'a>,
    rewriter: &Rewriter<'_, 'a>,
    layout: &mut Layout,
) -> Result<(), Diagnostic> {
    let lifted = checked.module.needed_by_settings().map(|object| object.address).collect();
    let splitter = Splitter { rewriter, lifted, merges: super::settings::are_merged(checked) };
    let files: Vec<(&Member, &File)> =
        checked.modules().flat_map(|member| emitted(member, checked.engine).map(move |file| (member, file))).collect();
    // The engines apply overrides in the order of their names, which must stay the order that was checked.
    let mut overrides: Vec<_> = files
        .iter()
        .filter(|(_, file)| file.role.overrides)
        .map(|(member, file)| (member.stage, file.stem(), &member.name))
        .collect();
    overrides.sort_by_key(|(stage, stem, _)| (*stage, *stem));
    overrides.dedup();
    let mut written = Vec::new();
    for (member, file) in &files {
        let (kept, lifted) = if file.role.json { splitter.json(file) } else { splitter.native(file) };
        let has_twin = member
            .folder
            .files
            .iter()
            .any(|other| other.role.tofu && other.stem() == file.stem() && other.role.json == file.role.json);
        let module = member.name.replace(['/', ':'], ".");
        let ending = match overrides.iter().position(|key| *key == (member.stage, file.stem(), &member.name)) {
            Some(index) => format!("{:03}.{module}_{}", index + 1, file.name),
            None => format!("{module}.{}", file.name),
        };
        for (slot, text) in [(Slot::Stage(member.stage), kept), (Slot::Settings, lifted)] {
            // An empty `.tofu` file is needed only to hide its twin, which comes before it.
            let pair = (slot, &member.name, file.stem(), file.role.json);
            if text.trim().is_empty() && !(file.role.tofu && written.contains(&pair)) {
                continue;
            }
            let text = match text.trim_matches('\n') {
                "" if file.role.json => "{}".to_owned(),
                text if file.role.json => text.to_owned(),
                text => format!("{}\n{text}", comment(&heading(checked, file))),
            };
            if file.role.json || file.role.overrides || has_twin {
                layout.beside(slot, &ending, text.trim_end().to_owned() + "\n", Origin::file(file))?;
                written.push(pair);
            } else {
                layout.append(slot, &text, Origin::file(file));
            }
        }
    }
    Ok(())
}

/// Says which file a part is the text of, and for another library, of which commit.
fn heading(checked: &Checked, file: &File) -> String {
    let holds_it = |pinned: &&Pinned| pinned.folder.as_ref().is_some_and(|top| file.folder.starts_with(top));
    let locked = checked.recipe.libraries.iter().find(holds_it).and_then(|pinned| pinned.locked.as_ref());
    format!(
        "--- {}{} ---",
        file.source().name,
        locked.map(|it| format!("{AT_COMMIT}{}", it.commit)).unwrap_or_default()
    )
}

/// The files of a module that some engine of the recipe loads.
fn emitted<'a>(member: &Member<'a>, engine: Engine) -> Box<dyn Iterator<Item = &'a File> + 'a> {
    if engine == Engine::Either {
        Box::new(member.folder.files.iter())
    } else {
        Box::new(member.folder.loaded_by(engine))
    }
}

/// Where a block goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Stays,
    /// To the settings, which must be whole with no stage beside them.
    Lifted,
    /// Nowhere: something generated takes its place.
    Replaced,
}

struct Splitter<'r, 'a> {
    rewriter: &'r Rewriter<'r, 'a>,
    lifted: FxHashSet<Address<'a>>,
    merges: bool,
}

impl Splitter<'_, '_> {
    /// The parts of a `terraform` block that are merged into one.
    fn merged_parts<'b>(
        &self,
        block: &'b Block,
    ) -> (impl Iterator<Item = &'b Attribute> + use<'b>, impl Iterator<Item = &'b Block> + use<'b>) {
        let merges = self.merges;
        let version = block.body.attribute("required_version").filter(|_| merges);
        (version.into_iter(), block.body.blocks_of("required_providers").filter(move |_| merges))
    }

    fn is_lifted(&self, kind: Kind, name: &str) -> bool {
        let lifted: &FxHashSet<Address> = &self.lifted;
        lifted.contains(&Address::new(kind, name))
    }

    fn fate(&self, block: &Block) -> Fate {
        match Kind::of_block(&block.kind) {
            Some(Kind::Variable) if self.rewriter.is_bound(Address::new(Kind::Variable, block.label(0))) => {
                Fate::Replaced
            }
            Some(Kind::Variable) if self.is_lifted(Kind::Variable, block.label(0)) => Fate::Lifted,
            Some(Kind::Settings) => {
                let (attributes, blocks) = self.merged_parts(block);
                let has_more =
                    attributes.count() + blocks.count() < block.body.attributes.len() + block.body.blocks.len();
                if has_more { Fate::Lifted } else { Fate::Replaced }
            }
            _ => Fate::Stays,
        }
    }

    fn lifted_locals<'b>(&self, block: &'b Block) -> impl Iterator<Item = &'b Attribute> {
        block
            .body
            .attributes
            .iter()
            .filter(|local| block.kind.text == "locals" && self.is_lifted(Kind::Local, &local.name))
    }

    /// The text that stays in the file's stage, and the text that goes to the settings.
    fn native(&self, file: &File) -> (String, String) {
        let text = &file.source().text;
        let mut edits = self.rewriter.edits(file);
        let cut = |edits: &mut Edits, span: Span| {
            edits.replace(Span::new(text[..span.start()].trim_end().len(), span.end()), "")
        };
        let (mut kept, mut lifted) = (String::with_capacity(text.len()), String::new());
        let mut at = 0;
        for block in &file.body().blocks {
            kept.push_str(&text[at..block.span().start()]);
            at = block.span().end();
            for local in self.lifted_locals(block) {
                lifted += &self.rewriter.tidy(&format!("locals {{\n{}\n}}\n\n", edits.apply(text, local.span())));
                cut(&mut edits, local.span());
            }
            if block.kind.text == "terraform" {
                let (attributes, blocks) = self.merged_parts(block);
                attributes.map(Attribute::span).chain(blocks.map(Block::span)).for_each(|span| cut(&mut edits, span));
            }
            let mut written = edits.apply(text, block.span());
            if edits.touch(block.span()) {
                written = self.rewriter.tidy(&written);
            }
            match self.fate(block) {
                Fate::Stays => kept.push_str(&written),
                Fate::Replaced if block.kind.text == "variable" => {
                    let address = Address::new(Kind::Variable, block.label(0));
                    kept += &format!(
                        "# The recipe binds `{address}`, so here it is `{}`.",
                        self.rewriter.spelling(address)
                    );
                    kept.extend((!text[at..].starts_with('\n')).then_some('\n'));
                }
                fate => {
                    lifted.extend([&written, "\n\n"].into_iter().filter(|_| fate == Fate::Lifted));
                    at = text.len() - text[at..].trim_start().len();
                }
            }
        }
        kept.push_str(&text[at..]);
        (kept, lifted)
    }

    /// The same for JSON. A file that loses a block is written anew, with each block's body as it was.
    fn json(&self, file: &File) -> (String, String) {
        let text = &file.source().text;
        let mut edits = self.rewriter.edits(file);
        let blocks = &file.body().blocks;
        if blocks.iter().all(|block| self.fate(block) == Fate::Stays && self.lifted_locals(block).next().is_none()) {
            return (edits.apply(text, Span::new(0, text.len())), String::new());
        }
        let (mut kept, mut lifted) = (Vec::new(), Vec::new());
        for block in blocks {
            if block.kind.text == "terraform" {
                let (attributes, blocks) = self.merged_parts(block);
                attributes
                    .map(|attribute| attribute.name.span)
                    .chain(blocks.map(|block| block.kind.span))
                    .for_each(|key| edits.replace(key, "\"//\""));
            }
            if block.kind.text == "locals" {
                for local in &block.body.attributes {
                    let member = local.span();
                    let side = if self.is_lifted(Kind::Local, &local.name) { &mut lifted } else { &mut kept };
                    side.push(json_block(block, &edits.apply(text, member)));
                }
                continue;
            }
            match self.fate(block) {
                Fate::Stays => kept.push(json_block(block, &edits.apply(text, block.inner))),
                Fate::Lifted => lifted.push(json_block(block, &edits.apply(text, block.inner))),
                Fate::Replaced => {}
            }
        }
        (json_file(&kept), json_file(&lifted))
    }
}

/// One block as a JSON document of its own, from the text between its braces.
pub fn json_block(block: &Block, inner: &str) -> String {
    let keys = std::iter::once(&block.kind).chain(&block.labels).rev();
    keys.fold(format!("{{{inner}}}"), |body, key| format!("{{ {}: {body} }}", serde_json::Value::from(&**key)))
}

/// A list of documents, which the engines read as one.
fn json_file(blocks: &[String]) -> String {
    if blocks.is_empty() { String::new() } else { format!("[\n  {}\n]\n", blocks.join(",\n  ")) }
}
