//! The files that a stage reads, as they will be once the stages and steps before it have run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::references::References;
use super::site::Site;
use super::survey::each_site;
use super::walk::{Pass, Walk};
use crate::base::files;
use crate::config::{Argument, Item, Object};
use crate::eval::fault::Maker;
use crate::eval::{Fault, Host, Lookup, Template};
use crate::value::{Marks, Value};

/// The types that write a file or a folder, each with the argument that names it.
const WRITERS: [(&str, &str); 4] = [
    ("archive_file", "output_path"),
    ("local_file", "filename"),
    ("local_sensitive_file", "filename"),
    ("template_dir", "destination_dir"),
];

/// What lies at a path, as far as it matters to a command that might write there.
#[derive(Clone, Copy, Default)]
pub struct Spot {
    /// It lies outside the library, or git ignores it.
    pub is_open: bool,
    /// The engine reads a copy, which is made before anything runs.
    pub is_copied: bool,
    pub is_folder: bool,
}

/// What applying one block writes.
pub struct Written {
    stage: usize,
    address: String,
    extent: Extent,
}

enum Extent {
    At(PathBuf),
    /// Something with a name that is not known, below this folder or else anywhere.
    Below(Option<PathBuf>),
    /// Whatever a command does.
    Command,
}

fn argument<'e>(items: &[Item<'e>], name: &str) -> Option<Argument<'e>> {
    items.iter().find(|item| item.name == name)?.value()
}

fn output_path<'e>(object: &Object<'e>) -> Option<Argument<'e>> {
    let (_, name) = WRITERS.iter().find(|(type_name, _)| *type_name == object.address.type_name)?;
    argument(&object.resource()?.items, name)
}

/// Those of its `local-exec` provisioners.
fn commands<'e>(object: &'e Object<'e>) -> impl Iterator<Item = Argument<'e>> {
    let provisioners = object.resource().into_iter().flat_map(|resource| &resource.provisioners);
    let creating = provisioners
        .filter(|it| argument(&it.items, "when").is_none_or(|when| when.expr.as_keyword() != Some("destroy")));
    creating.filter_map(|provisioner| argument(&provisioner.items, "command"))
}

/// One spelling for all paths that lead the engine to the same place.
fn resolved(host: &dyn Host, written: &str) -> Option<PathBuf> {
    match written.strip_prefix("~/") {
        Some(inside) => Some(files::join(host.home()?, inside)),
        None => Some(files::join(host.working_folder()?, written)),
    }
}

fn extent(host: &dyn Host, path: &Value) -> Option<Extent> {
    if path.is_known() {
        return resolved(host, path.as_str()?).map(Extent::At);
    }
    let start = path.refinement().prefix;
    Some(Extent::Below(start.rfind('/').and_then(|end| resolved(host, &start[..=end]))))
}

impl Walk<'_> {
    fn written(&self) -> &[Written] {
        self.written.get_or_init(|| {
            let (host, mut all) = (self.root.surroundings.host(), Vec::new());
            let writes = |object: &Object| {
                output_path(object).is_some() || object.resource().is_some_and(|it| !it.provisioners.is_empty())
            };
            each_site(self.root, writes, |site| {
                let is_absent = site.expand().keys.is_some_and(|keys| keys.is_empty());
                // Another value for a variable may yet give it an instance.
                if is_absent && self.root.inputs.is_some_and(|inputs| inputs.are_final) {
                    return;
                }
                let extents = std::cell::RefCell::new(Vec::new());
                site.each_instance(|site| {
                    let named = output_path(site.object).and_then(|path| extent(host, &site.evaluate(path)));
                    let run = commands(site.object).map(|command| {
                        let may_write_copies = site.evaluate(command).marks().contains(Marks::MODULE_PATH);
                        if may_write_copies { Extent::Below(None) } else { Extent::Command }
                    });
                    extents.borrow_mut().extend(named.into_iter().chain(run));
                });
                let address = format!("{}{}", site.walk.module_prefix(site.instance, false), site.object.address);
                let stage = site.instance.stage(site.object.base.unit);
                let written = |extent| Written { stage, address: address.clone(), extent };
                all.extend(extents.into_inner().into_iter().map(written));
            });
            all
        })
    }
}

/// What may become of a path before a stage is planned.
enum Outlook {
    Stays,
    /// A resource names it as its output.
    Written,
    /// Why it may be written.
    Open(String, Spot),
}

impl References<'_, '_, '_> {
    fn disk(&self) -> &dyn Host {
        self.site.walk.root.surroundings.host()
    }

    /// The first `run` step, if it comes before this stage is planned.
    fn step_before(&self) -> Option<&str> {
        let (stage, name) = self.site.walk.root.surroundings.first_run_step()?;
        (stage <= self.site.instance.stage(self.unit)).then_some(name)
    }

    /// With `is_listed`, what is written below the path counts too.
    fn outlook(&self, written: &str, marks: Marks, is_listed: bool) -> Outlook {
        let Site { walk, instance, .. } = self.site;
        let stage = instance.stage(self.unit);
        // A survey looks for the files that are there now.
        if walk.pass == Pass::Survey || (stage == 0 && self.step_before().is_none()) {
            return Outlook::Stays;
        }
        let Some(path) = resolved(self.disk(), written) else { return Outlook::Stays };
        let meets = |other: &Path| path.starts_with(other) || (is_listed && other.starts_with(&path));
        let mut earlier = walk.written().iter().filter(|it| it.stage < stage);
        if earlier.clone().any(|it| matches!(&it.extent, Extent::At(output) if meets(output))) {
            return Outlook::Written;
        }
        let spot = || walk.root.surroundings.spot(written, marks);
        if let Some(step) = self.step_before().filter(|_| spot().is_open) {
            return Outlook::Open(format!("step `{step}` runs first, and may make the file"), spot());
        }
        let writer = earlier.find(|it| match &it.extent {
            Extent::At(_) => false,
            Extent::Below(folder) => folder.as_deref().is_none_or(meets),
            Extent::Command => spot().is_open,
        });
        writer.map_or(Outlook::Stays, |it| {
            Outlook::Open(format!("`{}` is applied first, and may make the file", it.address), spot())
        })
    }

    fn file<T>(&self, path: &str, marks: Marks, look: impl FnOnce() -> Lookup<T>) -> Lookup<T> {
        match (self.outlook(path, marks, false), look()) {
            (Outlook::Written, _) => Lookup::NotKnownHere,
            (Outlook::Open(why, spot), Lookup::Failed(fault)) if !spot.is_folder => {
                Lookup::Failed(Box::new(Fault { maker: Some(Maker::Run(why)), ..*fault }))
            }
            // What is there now may be left from an earlier run.
            (Outlook::Open(_, spot), Lookup::Found(_)) if spot.is_open && !spot.is_copied => Lookup::NotKnownHere,
            (Outlook::Stays, Lookup::Failed(fault)) if self.step_before().is_some() => {
                let help = "if a step makes it, have the step write it outside `library/`, \
                            and read it by a path that does not start at `path.module`";
                Lookup::Failed(Box::new(fault.help(help)))
            }
            (_, found) => found,
        }
    }
}

impl Host for References<'_, '_, '_> {
    fn read(&self, path: &str, marks: Marks) -> Lookup<Arc<[u8]>> {
        self.file(path, marks, || self.disk().read(path, marks))
    }

    fn template(&self, path: &str, marks: Marks) -> Lookup<Arc<Template>> {
        self.file(path, marks, || self.disk().template(path, marks))
    }

    fn exists(&self, path: &str, marks: Marks) -> Lookup<bool> {
        match self.disk().exists(path, marks) {
            Lookup::Found(false) if !matches!(self.outlook(path, marks, false), Outlook::Stays) => Lookup::NotKnownHere,
            found => found,
        }
    }

    fn files_below(&self, folder: &str, marks: Marks, depth: Option<usize>) -> Lookup<Vec<String>> {
        match self.outlook(folder, marks, true) {
            Outlook::Stays => self.disk().files_below(folder, marks, depth),
            Outlook::Written | Outlook::Open(..) => Lookup::NotKnownHere,
        }
    }

    fn is_private(&self, path: &str, marks: Marks) -> bool {
        self.disk().is_private(path, marks)
    }

    fn working_folder(&self) -> Option<&Path> {
        self.disk().working_folder()
    }

    fn home(&self) -> Option<&Path> {
        self.disk().home()
    }

    fn is_validating(&self) -> bool {
        self.site.is_validating()
    }
}
