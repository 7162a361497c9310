//! A commented `.tfvars` file for a recipe, for its user to fill in.

use crate::addr::Kind;
use crate::blueprint::comment;
use crate::check::Checked;
use crate::config::Variable;
use crate::project::values::{self, Giver, GiverKind, Supplied};
use crate::syntax::{self, Dialect};

const WIDTH: usize = 96;

/// Every line is a comment, so that a value left unfilled is missing and not a placeholder that gets applied.
pub fn render(checked: &Checked, supplied: &Supplied) -> String {
    let recipe = checked.recipe;
    let free = checked.module.all(Kind::Variable).filter(|object| checked.module.binding(object.address).is_none());
    let (mut required, mut shared, mut optional) = Default::default();
    for (object, variable) in free.filter_map(|object| Some((object, object.variable()?))) {
        let givers = values::givers(recipe, object, &checked.value_files, supplied);
        let standing = givers.iter().find(|giver| giver.kind != GiverKind::Private);
        let section: &mut String = match standing.map(|giver| giver.kind) {
            None if variable.is_required => &mut required,
            Some(GiverKind::Committed) => &mut shared,
            _ => &mut optional,
        };
        let default = standing.and_then(|it| it.text.as_deref());
        *section += &entry(object.address.name, variable, default, &trail(&givers), checked.engine.dialect());
    }
    let mut text =
        comment(&format!("Values for {0}. Save this as vars/{0}.tfvars, which git must ignore.", recipe.name));
    for (heading, entries) in [
        ("Required: take the `#` off each, and give it a value", required),
        ("Set in committed files, which a value here would beat", shared),
        ("Optional, shown with their defaults", optional),
    ] {
        if !entries.is_empty() {
            text += &format!("\n# --- {heading} ---\n{entries}");
        }
    }
    text
}

/// Says what sets a variable, unless only a default does.
fn trail(givers: &[Giver]) -> String {
    let Some((winner, beaten)) = givers.split_first().filter(|(it, _)| it.kind != GiverKind::Default) else {
        return String::new();
    };
    let name = |giver: &Giver| {
        format!("{}{}", if giver.kind == GiverKind::Default { "the default at " } else { "" }, giver.place)
    };
    let beaten = beaten.iter().map(name).collect::<Vec<_>>().join(", ");
    format!("Set by {}{}{beaten}\n", winner.place, if beaten.is_empty() { "" } else { ", which beats " })
}

fn entry(name: &str, variable: &Variable, default: Option<&str>, trail: &str, dialect: Dialect) -> String {
    let kind = variable.declared_type.as_ref().map_or("any", |kind| kind.written.text().trim_matches('"'));
    let blank = match kind.split('(').next().unwrap_or_default().trim() {
        "number" => "0",
        "bool" => "false",
        "list" | "set" | "tuple" => "[]",
        "map" | "object" => "{}",
        _ => "\"\"",
    };
    let secret = if variable.sensitive { " (sensitive)" } else { "" };
    let assignment = syntax::format_as(&format!("{name} = {}", default.unwrap_or(blank)), dialect);
    format!(
        "\n{}",
        comment(
            format!("{}\nType: {}{secret}\n{trail}{assignment}", wrap(variable.description), syntax::format(kind))
                .trim_start()
        )
    )
}

fn wrap(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}
