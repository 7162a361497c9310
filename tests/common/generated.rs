//! Seeded configurations, valid by construction, into which one fault can be planted.

use fastrand::Rng;

/// One top-level block, which refers only to blocks before it.
pub struct Block {
    pub text: String,
    /// An expression that reads it.
    pub reference: String,
}

/// The ways in which a reference can be buried. `@` stands for it, and each gives some value.
const DISGUISES: [&str; 16] = [
    "@",
    "[@]",
    "{ key = @, key = 1 }",
    "try(@, null)",
    "(\n    true\n    ? [@]\n    : []\n  )",
    "[for item in [1] : @]",
    "{ for name, item in { a = 1 } :\n    name =>\n    item > 0\n    ? [@]\n    : []\n  }",
    "[for var in [@] : var]",
    "\"text ${jsonencode(@)} $${var.literal}\"",
    "\"%{for item in [1]}${jsonencode(@)}%{endfor}\"",
    "(<<-END\n    END is near # ${jsonencode(@)}\n    END\n  )",
    "{ (\"k${length(jsonencode(@))}\") = 1 }",
    "concat([[@]]...)",
    "[/* var.commented */ @][0]",
    "[{ id = @ }].*.id",
    "merge({}, { \"var.quoted\" = @ })",
];

/// Each is a fault wherever it stands in a local value, with the code that it gets.
const FAULTS: [(&str, &str); 10] = [
    ("var.absent", "undeclared-reference"),
    ("local.absent", "undeclared-reference"),
    ("terraform_data.absent.id", "undeclared-reference"),
    ("data.terraform_remote_state.absent.outputs", "undeclared-reference"),
    ("module.absent.id", "undeclared-reference"),
    ("count.index", "invalid-reference"),
    ("each.key", "invalid-reference"),
    ("self.id", "invalid-reference"),
    ("stray", "invalid-reference"),
    ("local.planted", "dependency-cycle"),
];

fn disguised(rng: &mut Rng, reference: &str) -> String {
    (0..rng.usize(1..4))
        .fold(reference.to_owned(), |inner, _| DISGUISES[rng.usize(..DISGUISES.len())].replace('@', &inner))
}

pub fn blocks(rng: &mut Rng) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for index in 0..rng.usize(4..14) {
        let name = format!("{}{index}", ["a", "for-", "é_"][rng.usize(..3)]);
        let earlier = if blocks.is_empty() { "path.root" } else { &blocks[rng.usize(..blocks.len())].reference };
        let value = disguised(rng, earlier);
        let resource = |repeat: &str, own: &str| {
            format!("resource \"terraform_data\" \"{name}\" {{\n  {repeat}\n  input = [{own}, {value}]\n}}\n")
        };
        let (text, reference) = match rng.u8(..6) {
            0 => (format!("variable \"{name}\" {{ default = {index} }}\n"), format!("var.{name}")),
            1 | 2 => (format!("locals {{\n  {name} = {value}\n}}\n"), format!("local.{name}")),
            3 => (resource("# single", "1"), format!("terraform_data.{name}.id")),
            4 => (resource("count = 2", "count.index"), format!("terraform_data.{name}[*].id")),
            _ => (resource("for_each = { k = 1 }", "each.value"), format!("terraform_data.{name}[\"k\"].id")),
        };
        blocks.push(Block { text, reference });
    }
    blocks
}

/// A whole root module, and the code of its one fault: odd seeds have one planted.
pub fn configuration(seed: u64) -> (String, Option<&'static str>) {
    let rng = &mut Rng::with_seed(seed);
    let mut texts: Vec<String> = blocks(rng).into_iter().map(|block| block.text).collect();
    let planted = (seed % 2 == 1).then(|| match FAULTS.get(rng.usize(..=FAULTS.len())) {
        Some((reference, code)) => (format!("locals {{\n  planted = {}\n}}\n", disguised(rng, reference)), *code),
        None => (texts[rng.usize(..texts.len())].clone(), "duplicate-declaration"),
    });
    let code = planted.as_ref().map(|(_, code)| *code);
    texts.extend(planted.map(|(text, _)| text));
    rng.shuffle(&mut texts);
    (texts.concat(), code)
}
