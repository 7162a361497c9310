//! Symlink layouts in, a project out.
//!
//! [`in_place`] makes the source itself a project. For a new one, [`konterraform`] and [`linked`] each read one kind of tree into a [`layout::Layout`]. From there the way is
//! the same: [`placement`] makes modules of the files, [`relocate`] keeps their paths true, [`state`] and [`values`]
//! carry over what is private, the [`draft`] is written, and [`proof`] compares the result with the old tree.

mod addresses;
mod assets;
mod backend;
mod draft;
mod equality;
pub mod in_place;
mod konterraform;
mod layout;
mod line_ends;
mod linked;
mod manifest;
mod mentions;
mod notes;
mod origin;
mod placement;
mod proof;
mod relocate;
mod script;
mod shell;
mod signs;
mod state;
mod summary;
mod values;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::base::Engine;
use crate::check::Options;
use crate::config::{Extent, Loader};
use crate::project::recipe;
use draft::{Content, Draft};
use layout::Old;
use manifest::Manifest;
use notes::{Notes, Topic};
use origin::Origin;
use placement::Placement;
use state::Carrier;
use std::sync::Arc;
use summary::Summary;

fn open(source: &Path) -> Result<Origin> {
    let top = dunce::canonicalize(source).with_context(|| format!("cannot open `{}`", source.display()))?;
    ensure!(top.is_dir(), "`{}` is not a folder; name the top of the repository", source.display());
    Ok(Origin::new(top))
}

/// Reads `source`, and writes only in `out`. An engine in `options` is written into the recipes.
pub fn run(source: &Path, out: &Path, options: &Options) -> Result<Summary> {
    let shown = source.display();
    let origin = open(source)?;
    let out = draft::destination(&origin, out)?;
    let loader = Loader::new(Arc::new(origin.clone()), Extent::Folders(vec![(origin.root.clone(), shown.to_string())]));
    let is_staged = konterraform::is_used_in(&origin);
    let engine = options.engine.unwrap_or(if is_staged { Engine::Legacy } else { Engine::Either });
    let old = Old { origin: &origin, loader: &loader, engine };

    let (mut draft, mut notes) = (Draft::default(), Notes::default());
    let layout = if is_staged { konterraform::read(old, &mut notes) } else { linked::read(old, &mut notes)? };
    ensure!(
        !layout.roots.is_empty(),
        "there is nothing to import in `{shown}`\nIt has no folder with a linked Terraform file or linked values, and no \
         `recipes/<provider>/<name>/create` that applies a stage. To check plain Terraform, run `assemble check --dir {shown} --recursive`."
    );
    let placement = Placement::new(old, &layout);
    let mut carrier = Carrier { old, draft: &mut draft, notes: &mut notes, claimed: BTreeMap::new() };
    let mut roots = layout.roots.iter().map(|root| Ok((root, carrier.carry(root)?))).collect::<Result<Vec<_>>>()?;
    let states = roots.iter().rev().filter_map(|(root, outcome)| Some((outcome.state.clone()?, &*root.name))).collect();
    let anchored = relocate::run(old, &layout, &placement, &states, carrier.draft, carrier.notes)?;
    if !is_staged {
        carrier.strays()?;
    }
    for (index, (root, outcome)) in roots.iter().enumerate() {
        let is_anchored = anchored.contains(&index);
        let manifest = Manifest { old, placement: &placement, root, index, outcome, is_anchored };
        draft.add(format!("{}/{}.hcl", recipe::FOLDER, root.name), Content::Text(manifest.text()))?;
    }
    for (real, copies) in draft.forks() {
        let (first, count) = (copies.first().map(|it| it.display().to_string()), copies.len());
        notes.add(
            Topic::Forked,
            origin.name(real),
            format!("it is in {count} files, such as `{}`", first.unwrap_or_default()),
        );
    }
    for link in origin.text_links() {
        notes.add(Topic::TextLink, origin.name(&link), origin.target(&link).unwrap_or_default().display().to_string());
    }
    draft.write(&origin, &out)?;

    roots.sort_by_key(|(root, _)| &root.name);
    let (proofs, report) = proof::run(old, roots, &out, options).with_context(|| {
        format!("the project is written in `{}`, but could not be compared with its source", out.display())
    })?;
    Ok(Summary { notes, proofs, report })
}
