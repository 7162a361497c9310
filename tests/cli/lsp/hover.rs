use super::{DB, SHOP, shop};
use crate::common::editor::Editor;

fn hover(editor: &mut Editor, file: &str, marked: &str) -> String {
    let at = editor.at(file, marked);
    editor.request("textDocument/hover", at)["contents"]["value"].as_str().unwrap_or_default().to_owned()
}

#[test]
fn a_hover_has_the_description_the_type_and_the_value_in_each_environment() {
    let project = shop();
    let editor = &mut Editor::new(&project);
    assert_eq!(
        hover(editor, DB, "[v|ar.env]"),
        "`var.env`: variable in `library/net/main.tf`\n\nWhich copy this is\n\nType: `string`\n\n\
         **shop@dev**\n```hcl\n\"dev\"\n```\n\n**shop@prod**\n```hcl\n\"prod\"\n```"
    );
    editor.replace(
        DB,
        "terraform_data.network.id",
        "f([for disk in local.disks : disk.gb], local.gb, terraform_data.network.id +",
    );
    for (file, marked, expected) in [
        (DB, "local.g|b, ", "**shop@dev**\n```hcl\n10\n```\n\n**shop@prod**\n```hcl\n1500\n```"),
        (DB, "disk.g|b]", "**shop@dev, shop@prod**\n```hcl\n10\n500\n```"),
        (DB, "network.i|d", "(known after apply)"),
        (DB, "  g|b    =", "1500"),
        (DB, "  g|b     =", "1500"),
        (DB, "disk.la|bel", "\"1500 GB of ssd\""),
        (DB, "templ|atefile", "templatefile(path: string, variables: any)"),
        ("library/db/disk/main.tf", "var.g|b", "1500"),
        ("library/db/motd.tftpl", "ho|st", "\"prod.example\""),
        ("values/prod.tfvars", "si|ze", "Type: `number`"),
        (SHOP, "output.zo|ne", "\"dev.example\""),
        (SHOP, "[\"n|et\"]", "`terraform_data.network`"),
    ] {
        let found = hover(editor, file, marked);
        assert!(found.contains(expected), "{marked}: {found}");
    }
}

#[test]
fn no_hover_completion_or_finding_shows_a_sensitive_or_private_value() {
    let project = shop().env("TF_VAR_token", "SECRET-token");
    project.add(
        r#"
        //- vars/shop@dev.tfvars
        users = { SECRET_key = { name = "SECRET-name" } }
        //- library/db/secrets.tf
        variable "password" {
          default   = "SECRET-password"
          sensitive = true
        }
        variable "token" { type = string }
        variable "users" { default = {} }
        locals {
          mixed = { open = "plain", shut = upper(var.password), bare = nonsensitive(var.password) }
          names = [for key, user in var.users : "${key} ${user.name} ${var.token}"]
          keyed = { (var.token) = 1 }
          wrong = local.disks[var.token]
          other = [local.mixed.shut, local.names, local.keyed.x, var.users.x, local.mixed]
        }
        resource "terraform_data" "user" {
          for_each = var.users
          input    = [each.key, each.value.name]
        }
        output "users" { value = terraform_data.user }
        output "literal" {
          value     = "SECRET-output"
          sensitive = true
        }
        "#,
    );
    let editor = &mut Editor::new(&project);
    let mut said = String::new();
    for file in ["library/db/secrets.tf", "vars/shop@dev.tfvars"] {
        let (text, mut at) = (editor.text(file), editor.at(file, "|"));
        for offset in (0..text.len())
            .filter(|at| text[*at..].starts_with(char::is_alphabetic) && !text[..*at].ends_with(char::is_alphabetic))
        {
            at["position"] = crate::common::editor::position(&text, offset);
            said += &editor.request("textDocument/hover", at.clone()).to_string();
            said += &editor.request("textDocument/completion", at.clone()).to_string();
        }
    }
    assert!(!editor.findings().is_empty());
    said += &format!("{:?}", editor.diagnostics);
    assert_eq!(said.find("SECRET").map(|at| &said[at.saturating_sub(200)..at + 20]), None);
    assert!(["(sensitive value)", "(hidden)", "plain"].iter().all(|it| said.contains(it)));
}

#[test]
fn a_secret_stays_hidden_while_its_block_is_half_typed() {
    let project = shop();
    let editor = &mut Editor::new(&project);
    let (variable, output) =
        ("variable \"tier\" {\n  default = \"SECRET\"", "output \"label\" {\n  value = \"SECRET\"");
    let (child, whole) = ("library/db/disk/main.tf", "variable \"gb\" {}\noutput \"label\" { value = var.tier }");
    for rest in [
        "validation {\n  sensitive = true",
        "description = <<E\n  sensitive = true",
        "sensitive = tru",
        "sensitive =",
        "ephemeral = t",
    ] {
        editor.set(child, &format!("{whole}\n{variable}\n  {rest}\n}}\n"));
        let mut said = vec![hover(editor, child, "\"ti|er\""), hover(editor, DB, "disk.la|bel")];
        editor.set(child, &format!("variable \"gb\" {{}}\n{output}\n  {rest}\n}}\n"));
        said.extend([hover(editor, child, "\"la|bel\""), hover(editor, DB, "disk.la|bel")]);
        assert!(said.iter().all(|it| !it.is_empty() && !it.contains("SECRET")), "{rest}: {said:#?}");
    }
    editor.set(child, &format!("{whole}\n{variable}\n  validation {{\n}}\n"));
    assert!(hover(editor, child, "\"ti|er\"").contains("SECRET"));
}
