//! `assemble import` on the konterraform layout.

use crate::common::Sandbox;

fn layout(more: &str) -> Sandbox {
    let sandbox = Sandbox::new(
        r#"
        //- old/library/db/db.tf
        variable "db_url" { default = "unset" }
        resource "null_resource" "db" {}
        output "db_host" { value = "${null_resource.db.id}" }
        //- old/library/web/web.tf
        resource "null_resource" "web" {
          triggers {
            page = "${file("library/pages/index.html")}"
            db   = "${var.db_url}"
          }
          provisioner "remote-exec" {
            scripts = ["library/web/start.sh"]
          }
        }
        //- old/library/web/start.sh
        //- old/library/pages/index.html
        //- old/stages/lab/db
        library/db
        //- old/stages/lab/web/main
        library/pages
        library/web/
        //- old/recipes/common/names.sh
        PROVIDER_NAME=$(basename $(dirname $(dirname $0)))
        RECIPE_NAME=`basename $(dirname "$0")`
        //- old/recipes/lab/site/create
        #!/bin/bash
        set -e
        source recipes/common/names.sh
        helpers/apply_stage $PROVIDER_NAME db $RECIPE_NAME
        HOST=$(bin/output $PROVIDER_NAME $RECIPE_NAME db_host)
        echo "db_url = \"db://$HOST/\"" >> vars/$PROVIDER_NAME-${RECIPE_NAME}.tfvars
        touch ran # Slowly.
        helpers/apply_stage lab web/main "$RECIPE_NAME"
        "#,
    );
    sandbox.add(more);
    sandbox
}

#[test]
fn a_script_becomes_a_recipe_with_its_stages_and_bindings() {
    let sandbox = layout("");
    sandbox.run("import old --out new").succeeds().says("recipes/lab/site/create:7: touch ran");
    let recipe = r#"description = "Imported from recipes/lab/site/create"
engine      = "terraform-0.11"

stage "db" {
  modules = ["db"]
}

# Not translated, from recipes/lab/site/create:
#   touch ran # Slowly.
stage "web-main" {
  modules = [
    # library/pages is no module. Its files come with the code that names them.
    "web",
  ]

  inputs = {
    db_url = "db://${output.db_host}/"
  }
}
"#;
    assert_eq!(sandbox.read("new/recipes/lab/site.hcl"), recipe);
    let web = sandbox.read("old/library/web/web.tf");
    let web = web.replace("library/pages", "${path.module}/../pages").replace("library/web", "${path.module}");
    assert_eq!(sandbox.read("new/library/web/web.tf"), web);
    assert!(sandbox.exists("new/blueprints/lab/site/files/pages/index.html"));
    assert!(!sandbox.exists("ran") && !sandbox.exists("old/ran"));
    sandbox.run("-C new check --strict").succeeds();
}

#[test]
fn a_linked_recipe_is_an_include_with_its_own_values_and_state() {
    let sandbox = layout(
        r#"
        //- old/library/db/size.tf
        variable "size" {}
        //- old/vars/lab-copy.tfvars
        size = "hunter1"
        size = "hunter2"
        //- old/state/lab-copy.tfstate
        {"modules": [{"path": ["root"], "resources": {"null_resource.db": {}, "null_resource.old.0": {}}}]}
        //- old/state/lab-gone.tfstate
        "#,
    );
    sandbox.link("old/recipes/lab/copy", "site");
    let run = sandbox.run("import old --out new").succeeds().never_says("hunter");
    run.says("delete it: null_resource.old\n").says("state/lab-gone.tfstate: it belongs to no recipe");
    assert!(sandbox.read("new/recipes/lab/copy.hcl").contains("include \"lab/site\" {}"));
    assert_eq!(sandbox.read("new/vars/lab/copy.tfvars"), "# size = \"hunter1\"\nsize = \"hunter2\"\n");
    assert_eq!(sandbox.read("new/state/lab/copy.tfstate"), sandbox.read("old/state/lab-copy.tfstate"));
    sandbox.run("-C new check lab/copy --vars --strict").succeeds();
}

#[test]
fn a_file_whose_name_was_taken_is_reported_and_stays_out() {
    let sandbox = layout("//- old/library/web/db.tf\nresource \"null_resource\" \"never\" {}");
    let run = sandbox.run("import old --out new").succeeds().says("lab/site: the same 3 addresses");
    run.says("library/web/db.tf: in lab/site, `library/db/db.tf` had the name");
    assert!(sandbox.exists("new/library/web/db/db.tf"));
}

#[test]
fn a_file_put_into_a_blueprint_by_hand_is_kept() {
    let sandbox = layout("//- old/blueprints/lab/site/extra.tf\nresource \"null_resource\" \"extra\" {}");
    sandbox.link("old/blueprints/lab/site/db.tf", "../../../library/db/db.tf");
    sandbox.run("import old --out new").succeeds().says("lab/site: the same 4 addresses").never_says("skipped");
    assert!(sandbox.read("new/blueprints/lab/site/02-web-main.tf").contains("\"extra\""));
}

#[test]
fn a_missing_folder_is_imported_as_a_fault() {
    let sandbox = layout("//- old/stages/lab/db\nlibrary/db library/absent");
    sandbox.run("import old --out new").succeeds().says("there is no module `absent`");
    assert_eq!(sandbox.findings("-C new check"), ["error unknown-module recipes/lab/site.hcl:8"]);
}

#[test]
fn an_output_that_no_stage_has_is_reported_and_not_bound() {
    let sandbox = layout("");
    sandbox.edit("old/recipes/lab/site/create", "db_host", "db_name");
    sandbox.run("import old --out new").succeeds().says("create:5: no stage up to here has the output `db_name`");
    let recipe = sandbox.read("new/recipes/lab/site.hcl");
    assert!(recipe.contains("#   HOST=$(bin/output") && !recipe.contains("inputs"), "{recipe}");
}

#[test]
fn an_export_is_kept_and_its_value_is_not_shown() {
    let sandbox = layout("");
    sandbox.edit("old/recipes/lab/site/create", "touch ran", "export TOKEN=hunter2");
    sandbox.run("import old --out new").succeeds().says("create:7: export TOKEN …").never_says("hunter2");
    assert!(sandbox.read("new/recipes/lab/site.hcl").contains("#   export TOKEN="));
}

#[test]
fn a_loop_is_followed_and_a_conditional_stage_fails_the_proof() {
    let sandbox = layout(
        r#"
        //- old/recipes/lab/site/create
        for stage in db web/main; do
          helpers/apply_stage lab $stage site
        done
        if [ -n "$1" ]; then helpers/apply_stage lab more site; fi
        "#,
    );
    let run = sandbox.run("import old --out new").fails().says("the same 3 addresses, but not proven");
    run.says("recipes/lab/site/create:4 may add a stage that the recipe lacks");
}
