//! Why a module or an object is in a recipe: who declares it, who needs it, and from which stage.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};

use super::inventory::spell;
use super::needs::{How, Need, Parties, Party, needs};
use crate::addr::{Address, Kind};
use crate::base::diagnostic::listed;
use crate::base::source::Place;
use crate::base::spelling;
use crate::check::Checked;
use crate::config::Object;
use crate::project::library::Library;
use crate::project::values::{self, Giver, GiverKind, Supplied};

/// A sentence, and titled tables whose rows are a party, its stage and a detail.
pub struct Account {
    pub headline: String,
    pub sections: Vec<(&'static str, Vec<[String; 3]>)>,
}

struct Inquiry<'c, 'a> {
    checked: &'c Checked<'c, 'a>,
    library: &'c Library<'a>,
    needs: Vec<Need<'a>>,
    supplied: &'c Supplied,
}

pub fn why<'a>(
    checked: &Checked<'_, 'a>,
    library: &Library<'a>,
    supplied: &Supplied,
    subject: &str,
) -> Result<Account> {
    let inquiry = Inquiry { checked, library, needs: needs(checked), supplied };
    let module = library.plain_name(subject);
    if let Some(index) = checked.members.iter().position(|member| member.name == module) {
        return Ok(inquiry.of_module(index));
    }
    let declared = checked.module.objects.iter().map(|object| object.address).filter(|address| address.kind.has_name());
    let needed = inquiry.needs.iter().filter(|need| need.how != How::Implies).map(|need| need.address);
    let known: BTreeMap<String, Address> = declared.chain(needed).map(|address| (spell(address), address)).collect();
    // An address may come with a key or an attribute behind it.
    let endings = subject.match_indices(['.', '[']).map(|(end, _)| &subject[..end]).chain([subject]);
    if let Some(address) = endings
        .rev()
        .find_map(|text| known.get(text).or(known.get(&format!("provider.{text}")).filter(|_| text == subject)))
    {
        return Ok(inquiry.of_address(*address));
    }
    let (recipe, shown) = (&checked.recipe.name, subject.escape_debug());
    if let Ok(folder) = library.find(&module) {
        return inquiry.of_outsider(&module, checked.children.contains(&folder));
    }
    let candidates = || known.keys().chain(checked.members.iter().map(|member| &member.name)).map(String::as_str);
    let whole: Vec<&str> =
        candidates().filter(|name| name.strip_suffix(subject).is_some_and(|rest| rest.ends_with(['.', '/']))).collect();
    let hint = match whole[..] {
        [] => spelling::hint(subject, candidates()),
        [only] => Some(format!("did you mean `{only}`?")),
        _ => Some(format!("did you mean one of {}?", listed(whole))),
    };
    let hint = hint.unwrap_or_else(|| "`assemble list --modules` shows what each module declares".to_owned());
    bail!("`{recipe}` has no module or address `{shown}`; {hint}")
}

fn giver_row((rank, giver): (usize, &Giver)) -> [String; 3] {
    let noun = if giver.kind == GiverKind::Default { "default, " } else { "" };
    let value = giver.text.as_ref().map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    [
        giver.place.clone(),
        format!("{noun}{}", if rank == 0 { "wins" } else { "beaten" }),
        value.unwrap_or("(not shown)".to_owned()),
    ]
}

fn line(place: &Place) -> String {
    format!("{}:{}", place.source.name, place.start().line)
}

impl<'a> Inquiry<'_, 'a> {
    fn stage(&self, index: usize) -> &str {
        self.checked.recipe.stages.get(index).map_or("", |stage| stage.name)
    }

    fn row(&self, party: Party, stage: usize, detail: String) -> [String; 3] {
        let who = match party {
            Party::Module(index) => self.checked.members[index].name.clone(),
            Party::Input(name) => format!("input {name}"),
            Party::Step(name) => format!("step {name}"),
            Party::Recipe => return ["the recipe".to_owned(), String::new(), detail],
        };
        [who, format!("stage {}", self.stage(stage)), detail]
    }

    /// One row a party, with all the addresses that pass.
    fn rows(&self, flows: impl Iterator<Item = (usize, Party<'a>, Address<'a>)>) -> Vec<[String; 3]> {
        let mut grouped: BTreeMap<(usize, Party), BTreeSet<String>> = BTreeMap::new();
        for (stage, party, address) in flows {
            grouped.entry((stage, party)).or_default().insert(spell(address));
        }
        grouped
            .into_iter()
            .map(|((stage, party), all)| self.row(party, stage, Vec::from_iter(all).join(", ")))
            .collect()
    }

    fn of_module(&self, index: usize) -> Account {
        let (member, own) = (&self.checked.members[index], Party::Module(index));
        let mention = self.checked.recipe.stages[member.stage].modules.iter().find(|named| named.name == member.name);
        let named_at = mention.map_or_else(String::new, |mention| format!(", named at {}", line(&mention.place)));
        let libraries = self.checked.recipe.libraries.iter();
        let mut holders =
            libraries.filter(|it| it.folder.as_ref().is_some_and(|top| member.folder.path.starts_with(top)));
        let source = holders
            .find_map(|it| Some([it.pin.git.clone(), it.pin.reference.clone(), it.locked.as_ref()?.commit.clone()]));
        let given = self.needs.iter().filter(|need| need.giver == Some(own) && need.taker != own);
        let taken = self.needs.iter().filter(|need| need.taker == own && need.giver != Some(own));
        let givers = taken
            .clone()
            .filter_map(|need| Some((self.checked.module.get(need.address)?.stage(), need.giver?, need.address)));
        let lacking = taken.filter(|need| need.giver.is_none() && need.how != How::Implies);
        let lacking = lacking.map(|need| [spell(need.address), String::new(), line(&need.place)]).collect::<Vec<_>>();
        let mut sections = vec![
            ("Needed by", self.rows(given.map(|need| (need.stage, need.taker, need.address)))),
            ("Needs", self.rows(givers)),
        ];
        sections.extend(source.map(|row| ("From", vec![row])));
        sections.extend((!lacking.is_empty()).then_some(("Needs, and nothing declares", lacking)));
        let (recipe, stage) = (&self.checked.recipe.name, self.stage(member.stage));
        Account { headline: format!("Module `{}` joins {recipe} in stage `{stage}`{named_at}.", member.name), sections }
    }

    fn of_address(&self, address: Address<'a>) -> Account {
        let (module, parties, recipe) = (&self.checked.module, Parties::of(self.checked), &self.checked.recipe.name);
        let declaration =
            |object: &Object<'a>| self.row(parties.declarer(object), object.stage(), line(&object.place()));
        let declarers = module.objects.iter().filter(|object| object.address == address).map(declaration).collect();
        let binding = module.get(address.with_kind(Kind::Input)).filter(|_| address.kind == Kind::Variable);
        let users = self.needs.iter().filter(|need| need.address == address);
        let users = users.filter(|need| {
            need.holder != Some(address) && (binding.is_none() || need.taker != Party::Input(address.name))
        });
        let mut users: Vec<[String; 3]> =
            users.map(|need| self.row(need.taker, need.stage, line(&need.place))).collect();
        users.dedup();
        let (headline, first) = match module.get(address) {
            Some(object) => (
                format!("{recipe} has {} from stage `{}` on.", address.described(), self.stage(object.stage())),
                ("Declared by", declarers),
            ),
            None => {
                let suppliers = self.library.suppliers(address, self.checked.engine.dialect());
                let rows = suppliers.into_iter().map(|name| [name.to_owned(), String::new(), String::new()]).collect();
                (
                    format!("{recipe} needs {}, and none of its modules declares it.", address.described()),
                    ("Declared in the library by", rows),
                )
            }
        };
        let bound = binding.map(|input| ("Bound by", vec![declaration(input)]));
        let free = module.get(address).filter(|_| address.kind == Kind::Variable && binding.is_none());
        let givers = free.map(|it| values::givers(self.checked.recipe, it, &self.checked.value_files, self.supplied));
        let givers = givers.filter(|all| all.iter().any(|giver| giver.kind != GiverKind::Default));
        let set = givers.map(|all| ("Set by", all.iter().enumerate().map(giver_row).collect()));
        Account {
            headline,
            sections: [first].into_iter().chain(bound).chain(set).chain([("Needed by", users)]).collect(),
        }
    }

    /// A module of the library that no stage names.
    fn of_outsider(&self, name: &str, is_child: bool) -> Result<Account> {
        let (recipe, folder) = (&self.checked.recipe.name, self.library.folder(name));
        if is_child {
            let calls = self.checked.local_sources.iter().filter(|(_, _, child)| *child == folder);
            let callers = calls.filter_map(|(file, source, _)| {
                let index = self.checked.members.iter().position(|member| member.folder.path == file.folder)?;
                Some(self.row(Party::Module(index), self.checked.members[index].stage, line(&file.place(source.span))))
            });
            let callers: Vec<[String; 3]> = callers.collect();
            let sections = Vec::from_iter((!callers.is_empty()).then_some(("Called by", callers)));
            return Ok(Account { headline: format!("`{name}` is a child module in {recipe}."), sections });
        }
        let declares =
            |need: &&Need| self.library.suppliers(need.address, self.checked.engine.dialect()).contains(&name);
        let unmet = self.needs.iter().filter(|need| need.giver.is_none() && need.how != How::Implies).filter(declares);
        let rows = self.rows(unmet.map(|need| (need.stage, need.taker, need.address)));
        if rows.is_empty() {
            bail!("module `{name}` is not in `{recipe}`, and nothing there lacks what it declares");
        }
        let headline = format!("Module `{name}` is not in {recipe}, which lacks what it declares.");
        Ok(Account { headline, sections: vec![("Needed by", rows)] })
    }
}
