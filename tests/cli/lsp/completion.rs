use serde_json::{Value, json};

use super::{DB, NET, SHOP, shop};
use crate::common::Sandbox;
use crate::common::editor::{Editor, edited};

/// The items at the `|` of `new`, which takes the place of `old` in the saved file.
fn items(editor: &mut Editor, file: &str, old: &str, new: &str) -> Vec<Value> {
    editor.texts.clone().keys().for_each(|open| editor.close(open));
    editor.replace(file, old, &new.replace('|', ""));
    let at = editor.at(file, new);
    editor.request("textDocument/completion", at)["items"].as_array().unwrap().clone()
}

/// `expected` has labels, with a `-` before each that must be absent and a `+` before each that adds a module.
#[track_caller]
fn offers(editor: &mut Editor, file: &str, old: &str, new: &str, expected: &str) {
    let label =
        |it: &Value| format!("{}{}", if it["command"].is_object() { "+" } else { "" }, it["label"].as_str().unwrap());
    let labels: Vec<String> = items(editor, file, old, new).iter().map(label).collect();
    for word in expected.split_whitespace() {
        let has = labels.iter().any(|it| it == word.trim_start_matches('-'));
        assert_eq!(has, !word.starts_with('-'), "{word} at `{new}`, among {labels:?}");
    }
    assert_eq!(expected.is_empty(), labels.is_empty(), "{labels:?}");
}

#[test]
fn expressions_get_what_is_in_scope_at_their_stage_inside_a_broken_block() {
    let project = shop();
    let editor = &mut Editor::new(&project);
    let input = "terraform_data.network.id";
    for (new, expected) in [
        ("f(var.|", "env size zone -url -gb +url"),
        ("\"a ${local.d|", "disks gb"),
        ("up|", "upper var.env terraform_data.network module.disk -terraform_data.server -count.index -output.zone"),
        ("[module.disk.|", "label -gb"),
        ("[terraform_data.network.|", "id input output"),
        ("local.disks.| +", "dev prod"),
        ("local.disks[var.env].|", "gb"),
        ("[for key, disk in local.disks : disk.|", "gb"),
        ("[for key, disk in local.disks : k|", "key disk"),
        ("each.|\n  for_each = local.disks", "key value"),
        ("each.value.|\n  for_each = local.disks", "gb"),
        ("1 # var.|", ""),
        ("\"var.|\"", ""),
    ] {
        offers(editor, DB, input, new, expected);
    }
    offers(editor, NET, "\"net-${var.env}\"", "(var.|", "env -size -zone -+size");
    offers(editor, DB, "  gb     = local.gb", "  t|\n}\n\nlocals {", "gb tier count -source");
    offers(editor, DB, "output \"disk\"", "re|\noutput \"disk\"", "resource variable");
    offers(editor, DB, "type = number", "type = nu|", "number list -var.env");
    offers(editor, "library/db/motd.tftpl", "${host}", "${h|", "host upper -var.env");
    offers(editor, "library/db/motd.tftpl", "Welcome", "h|i", "");
    offers(editor, "values/dev.tfvars", "\"dev\"", "\"dev\"\ns|", "size -env -zone");
}

#[test]
fn manifests_get_their_keys_modules_variables_and_outputs() {
    let project = shop();
    let editor = &mut Editor::new(&project);
    for (old, new, expected) in [
        ("defaults = { size = 1 }", "wor|", "workspace var_files stage environment -modules"),
        ("  modules = [\"net\"]", "  modules = [\"net\"]\n  in|", "inputs run wait -modules -stage"),
        ("  modules = [\"net\"]", "  run \"a\" {\n    com|\n  }", "command capture -url"),
        ("[\"db\"]", "[\"db\", \"ba|", "backups db/disk"),
        ("{ zone = output.zone }", "{ s| }", "size zone"),
        ("output.zone", "output.| ", "zone"),
        ("output.zone", "recipe.|", "environment"),
        ("\"_environments\"", "\"_|\"", "_environments app -shop"),
        ("defaults = { size = 1 }", "var_files = [\"values/|\"]", "values/dev.tfvars"),
    ] {
        offers(editor, SHOP, old, new, expected);
    }
    offers(editor, "recipes/app.hcl", "dependency.shop.zone", "dependency.shop.|", "zone disk");
    offers(editor, "recipes/app.hcl", "\"shop@dev\"", "\"s|\"", "shop shop@prod -app");
}

#[test]
fn stored_schemas_give_types_arguments_nested_blocks_and_attributes() {
    let project = Sandbox::shipped();
    let editor = &mut Editor::new(&project);
    let (file, old) = ("library/azure/vm/mongo/main.tf", "resource \"");
    let machine = "resource \"azurerm_linux_virtual_machine\" \"new\" {\n  name = \"a\"\n";
    for (new, expected) in [
        ("resource \"azurerm_sub|".to_owned(), "azurerm_subnet -aws_vpc"),
        ("provider \"azurerm\" {\n  alias = \"b\"\n  s|".to_owned(), "subscription_id features -alias"),
        (format!("{machine}  s|"), "size os_disk count lifecycle dynamic -name -id -private_ip_address"),
        (format!("{machine}  os_disk {{\n    c|"), "caching -size -count"),
        (format!("{machine}  dynamic \"|"), "os_disk -size"),
        (format!("{machine}  dynamic \"os_disk\" {{\n    content {{\n      c|"), "caching"),
        (format!("{machine}  lifecycle {{\n    p|"), "prevent_destroy -size"),
        (format!("{machine}}}\noutput \"a\" {{\n  value = azurerm_linux_virtual_machine.new.os_disk[0].|"), "caching"),
    ] {
        offers(editor, file, old, &format!("{new}\n\n{old}"), expected);
    }
}

#[test]
fn a_name_from_a_module_that_the_recipe_lacks_comes_with_the_edit_that_adds_it() {
    let project = shop();
    let editor = &mut Editor::new(&project);
    let vault = |items: Vec<Value>| items.into_iter().find(|it| it["label"] == "vault").unwrap();
    let item = vault(items(editor, DB, "terraform_data.network.id", "local.va|"));
    editor.set(DB, &edited(&editor.text(DB), &json!([item["textEdit"]])));
    assert_eq!(editor.findings(), ["undeclared-reference library/db/main.tf:10"]);
    editor.request("workspace/executeCommand", item["command"].clone());
    let asked = editor.asked.pop().unwrap();
    editor.apply(&asked["edit"]);
    assert!(editor.text(SHOP).contains("[\"db\", \"backups\"]"));
    assert_eq!(editor.findings(), [""; 0]);

    let item = vault(items(editor, SHOP, "output.zone", "local.|"));
    editor.set(SHOP, &edited(&editor.text(SHOP), &json!([item["textEdit"], item["additionalTextEdits"][0]])));
    assert!(editor.text(SHOP).contains("[\"db\", \"backups\"]\n  inputs  = { zone = local.vault }"));
}

#[test]
fn signature_help_follows_the_argument_in_an_open_call() {
    let project = shop();
    let mut editor = Editor::new(&project);
    editor.replace(DB, "terraform_data.network.id", "cidrsubnet(lower(\"a,b\"), [1, 2], ");
    let at = editor.at(DB, "[1, 2], |");
    let help = editor.request("textDocument/signatureHelp", at);
    assert!(help["signatures"][0]["label"].as_str().unwrap().starts_with("cidrsubnet("));
    assert_eq!(help["activeParameter"], 2);
}
