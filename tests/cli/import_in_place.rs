//! `assemble import --in-place`.

use std::collections::BTreeMap;
use std::fs;

use crate::common::{Run, Sandbox};

const PROVEN: &str = "no state has to move";

/// Two roots that link to one file of code and one of values, and a child module that links to another.
fn estate(fixture: &str) -> Sandbox {
    let sandbox = Sandbox::new(
        r#"
        //- shared/app.tf
        variable "org" {}
        variable "size" { default = 1 }
        resource "terraform_data" "app" {
          count = var.size
          input = [var.org, file("${path.module}/motd")]
        }
        module "net" { source = "../../modules/net" }
        //- shared/org.tfvars
        org = "acme"
        //- shared/tags.inc
        variable "tags" { default = {} }
        //- modules/net/main.tf
        resource "terraform_data" "net" { input = var.tags }
        //- live/dev/motd
        dev
        //- live/prod/motd
        prod
        //- live/prod/terraform.tfvars
        size = 2
        "#,
    );
    sandbox.add(fixture);
    for root in ["dev", "prod"] {
        sandbox.link(&format!("live/{root}/app.tf"), "../../shared/app.tf");
        sandbox.link(&format!("live/{root}/org.auto.tfvars"), "../../shared/org.tfvars");
    }
    sandbox.link("modules/net/tags.tf", "../../shared/tags.inc");
    sandbox
}

fn commit(sandbox: &Sandbox) {
    for command in ["init -q", "add -A", "commit -q --allow-empty -m next"] {
        sandbox.git(command).succeeds();
    }
}

fn import(sandbox: &Sandbox) -> Run {
    commit(sandbox);
    sandbox.run("import . --in-place")
}

fn status(sandbox: &Sandbox) -> String {
    sandbox.git("status --short --untracked-files=all").stdout
}

fn links(sandbox: &Sandbox) -> Vec<String> {
    let all = walkdir::WalkDir::new(sandbox.root()).sort_by_file_name().into_iter().map(Result::unwrap);
    all.filter(|it| it.path_is_symlink())
        .map(|it| it.path().strip_prefix(sandbox.root()).unwrap().display().to_string())
        .collect()
}

#[track_caller]
fn assert_clone_is_built(sandbox: &Sandbox) {
    commit(sandbox);
    let other = Sandbox::new("");
    other.git(&format!("clone -q {} .", sandbox.root().display())).succeeds();
    other.run("build --check").succeeds();
}

#[test]
fn links_become_modules_and_values_and_all_else_stays() {
    let sandbox = estate("");
    let shared = sandbox.read("shared/app.tf");
    import(&sandbox).succeeds().says("adopts 3 folders.").says(PROVEN);
    assert_eq!(links(&sandbox), [""; 0]);
    assert_eq!(sandbox.read("library/shared/app/app.tf"), shared);
    insta::assert_snapshot!(
        status(&sandbox) + &sandbox.read("recipes/live.hcl") + &sandbox.read("recipes/modules/net.hcl")
    );
    sandbox.run("check --strict --vars").succeeds();
    assert_clone_is_built(&sandbox);
    sandbox.run("import . --in-place").succeeds().says("No folder is left");
}

#[test]
fn a_dry_run_lists_what_an_import_changes() {
    let sandbox = estate("");
    commit(&sandbox);
    let listed = sandbox.run("import . --in-place --dry-run").succeeds().says("Nothing was changed").stdout;
    assert_eq!(status(&sandbox), "");
    sandbox.run("import . --in-place").succeeds();
    for line in status(&sandbox).lines() {
        assert!(listed.contains(&format!("  {}\n", line.trim_start().replace("??", "A"))), "{line}\n{listed}");
    }
}

#[test]
fn the_roots_that_only_leaves_out_keep_working_from_the_one_source() {
    let sandbox = estate("");
    commit(&sandbox);
    sandbox.run("import . --in-place --only live/test").fails().says("matches no folder");
    sandbox.run("import . --in-place --only */dev").succeeds().says("adopts 1 folder.");
    assert!(!status(&sandbox).contains("live/prod") && !status(&sandbox).contains("modules/"));
    sandbox.edit("library/shared/app/app.tf", "\"app\"", "\"web\"");
    sandbox.run("preview --dir live/prod").succeeds().says("terraform_data.web[1]");
    sandbox.run("build").succeeds();
    import(&sandbox).succeeds().says("adopts 2 folders.");
    assert_eq!(links(&sandbox), [""; 0]);
    assert_eq!(sandbox.tree("library").values().filter(|text| text.contains("\"web\"")).count(), 1);
    assert_clone_is_built(&sandbox);
}

#[test]
fn a_root_that_holds_the_shared_files_keeps_them() {
    for only in ["dev", "prod", "*"] {
        let sandbox = Sandbox::new("//- dev/main.tf\nresource \"terraform_data\" \"a\" {}\n//- dev/terraform.tfvars");
        sandbox.link("prod/main.tf", "../dev/main.tf");
        sandbox.link("test/main.tf", "../prod/main.tf");
        commit(&sandbox);
        sandbox.run(&format!("import . --in-place --only {only}"));
        for root in ["dev", "prod", "test"] {
            sandbox.run(&format!("preview --dir {root}")).succeeds().says("terraform_data.a");
        }
        assert_eq!(links(&sandbox).is_empty(), only == "*");
    }
}

#[test]
fn uncommitted_changes_stop_it_only_where_it_would_touch_them() {
    for path in ["shared/app.tf", "shared/org.tfvars", "live/dev/new.tf"] {
        let sandbox = estate("");
        commit(&sandbox);
        sandbox.write(path, fs::read_to_string(sandbox.path(path)).unwrap_or_default() + "# More.\n");
        let before = status(&sandbox);
        sandbox.run("import . --in-place").fails().says(&format!("uncommitted changes in `{path}`"));
        assert_eq!(status(&sandbox), before);
    }
    let sandbox = estate("");
    commit(&sandbox);
    sandbox.write("README.md", "Notes.\n");
    sandbox.run("import . --in-place").succeeds();
}

#[test]
fn what_git_ignores_or_encrypts_is_never_copied() {
    let sandbox = estate(
        r#"
        //- .gitignore
        keys.*
        //- .gitattributes
        vault.* filter=git-crypt
        //- shared/keys.tf
        locals { key = "hunter2" }
        //- shared/keys.tfvars
        org = "hunter2"
        //- shared/vault.tf
        locals { vault = "hunter2" }
        "#,
    );
    for (link, file) in [("k.tf", "keys.tf"), ("z.auto.tfvars", "keys.tfvars"), ("v.tf", "vault.tf")] {
        sandbox.link(&format!("live/dev/{link}"), format!("../../shared/{file}"));
    }
    import(&sandbox).succeeds().says("live/dev/k.tf: git ignores it").says("git filter").never_says("hunter2");
    let holders = sandbox.tree("").into_iter().filter(|(_, text)| text.contains("hunter2")).map(|(path, _)| path);
    assert_eq!(Vec::from_iter(holders), ["shared/keys.tf", "shared/keys.tfvars", "shared/vault.tf"]);
    assert_clone_is_built(&sandbox);
}

#[test]
fn ignore_rules_hide_nothing_that_it_writes() {
    let sandbox = estate("");
    commit(&sandbox);
    sandbox.write(".gitignore", ".*\n!.gitignore\n*.tfvars\napp/\n*.hcl");
    import(&sandbox).succeeds().says("adopts 3 folders.");
    assert_clone_is_built(&sandbox);
}

#[test]
fn a_link_whose_values_would_change_places_stays() {
    let sandbox = estate("//- live/dev/a.auto.tfvars\norg = \"other\"");
    import(&sandbox).succeeds().says("live/dev/org.auto.tfvars: as one of `var_files`");
    assert_eq!(links(&sandbox), ["live/dev/org.auto.tfvars"]);
}

#[test]
fn a_root_with_faults_or_that_would_differ_keeps_its_links() {
    let sandbox = estate("//- live/dev/main.tf\noutput \"a\" { value = var.absent }");
    import(&sandbox).succeeds().says("live/dev: it has 1 error to mend first, such as live/dev/main.tf:1");
    assert!(!status(&sandbox).contains("live/dev"));

    let sandbox =
        estate("//- live/dev/main.tf\nresource \"terraform_data\" \"f\" { for_each = fileset(\".\", \"*.tf\") }");
    import(&sandbox).fails().says("only in the old root: terraform_data.f[\"app.tf\"]");
    assert!(!status(&sandbox).contains("live/dev") && sandbox.read("live/dev/app.tf").contains("variable"));
}

#[test]
fn an_interrupted_import_fails_every_plan_until_it_is_run_again() {
    let whole = estate("");
    import(&whole).succeeds();
    let files = |sandbox: &Sandbox| {
        BTreeMap::from_iter(sandbox.tree("").into_iter().filter(|(path, _)| !path.starts_with(".git/")))
    };
    for folder in ["library/shared/tags", "recipes"] {
        let sandbox = estate("");
        let obstacle = sandbox.path(&format!("{folder}/.assemble.tmp"));
        fs::create_dir_all(&obstacle).unwrap();
        import(&sandbox).fails().says("import again");
        for root in ["live/dev", "live/prod"] {
            sandbox.run(&format!("check --dir {root}")).fails().says("run_assemble_import_again");
        }
        fs::remove_dir(obstacle).unwrap();
        sandbox.run("import . --in-place").succeeds().says("Completed");
        assert_eq!(files(&sandbox), files(&whole));
    }
}

#[test]
fn the_recipe_records_the_backend_file_and_the_engine() {
    let sandbox = estate(
        r#"
        //- shared/backend.tf
        terraform {
          backend "s3" {}
        }
        //- live/dev/backend.hcl
        bucket = "dev"
        //- live/prod/backend.hcl
        secret_key = "hunter2"
        //- live/.terraform-version
        1.15.5
        "#,
    );
    for root in ["dev", "prod"] {
        sandbox.link(&format!("live/{root}/backend.tf"), "../../shared/backend.tf");
    }
    import(&sandbox).succeeds().says("`secret_key` may be a credential").never_says("hunter2");
    let recipe = sandbox.read("recipes/live.hcl");
    assert!(
        recipe.contains("\"terraform\"") && recipe.contains("dev/backend.hcl") && !recipe.contains("prod/backend.hcl")
    );
}

#[test]
fn code_for_an_old_engine_is_adopted_as_that() {
    let sandbox =
        Sandbox::new("//- shared/a.tf\nvariable \"a\" { type = \"string\" }\noutput \"a\" { value = \"${var.a}\" }");
    sandbox.link("prod/a.tf", "../shared/a.tf");
    import(&sandbox).succeeds();
    assert!(sandbox.read("recipes/prod.hcl").contains("terraform-0.11"));
}

/// Roots at several depths, which link code and values directly or through each other, and have some of their own.
fn random_tree(random: &mut fastrand::Rng) -> (Sandbox, Vec<String>) {
    let sandbox =
        Sandbox::new("//- modules/m/main.tf\nresource \"terraform_data\" \"m\" { input = [var.v0, path.module] }");
    let sets = |random: &mut fastrand::Rng| {
        String::from_iter(
            (0..4).map(|at| if random.bool() { format!("v{at} = {}\n", random.usize(..3)) } else { String::new() }),
        )
    };
    sandbox.write(
        "common/variables.tf",
        String::from_iter((0..4).map(|at| format!("variable \"v{at}\" {{ default = 1 }}\n"))),
    );
    sandbox.link("modules/m/variables.tf", "../../common/variables.tf");
    for at in 0..4 {
        let inputs = [
            "path.module",
            "file(\"${path.module}/name\")",
            "fileset(\".\", \"*.txt\")",
            "basename(path.cwd)",
            "var.v3",
        ];
        let input = inputs[random.usize(..inputs.len())];
        sandbox.write(
            &format!("common/r{at}.tf"),
            format!("resource \"terraform_data\" \"r{at}\" {{\ncount = var.v{at}\ninput = {input}\n}}\n"),
        );
        sandbox.write(&format!("values/s{at}.tfvars"), sets(random));
    }
    let mut roots: Vec<String> = Vec::new();
    for at in 0..random.usize(2..5) {
        let root = format!("{}e{at}", ["", "live/", "live/eu/"][random.usize(..3)]);
        let up = "../".repeat(root.split('/').count());
        let variables = roots.last().filter(|_| random.bool()).map_or("common", String::as_str);
        sandbox.link(&format!("{root}/variables.tf"), format!("{up}{variables}/variables.tf"));
        sandbox.write(&format!("{root}/name"), &root);
        sandbox.write(&format!("{root}/{at}.txt"), "");
        for (at, name) in
            ["terraform.tfvars", "0.auto.tfvars", "m.auto.tfvars", "z.auto.tfvars"].into_iter().enumerate()
        {
            if random.bool() {
                sandbox.link(&format!("{root}/{}{at}.tf", random.lowercase()), format!("{up}common/r{at}.tf"));
            }
            match random.usize(..3) {
                0 => sandbox.link(&format!("{root}/{name}"), format!("{up}values/s{at}.tfvars")),
                1 => sandbox.write(&format!("{root}/{name}"), sets(random)),
                _ => {}
            }
        }
        if random.bool() {
            sandbox.write(
                &format!("{root}/main.tf"),
                format!("module \"m\" {{\nsource = \"./{up}modules/m\"\nv0 = var.v1\n}}\n"),
            );
        }
        roots.push(root);
    }
    (sandbox, roots)
}

#[test]
fn any_linked_tree_has_the_same_preview_before_and_after() {
    for seed in 0..25 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (sandbox, roots) = random_tree(&mut random);
        let previews = |flag: &str| {
            let preview =
                |root| sandbox.run(&format!("preview {flag} {root} --show-values --format plan-json")).succeeds();
            Vec::from_iter(roots.iter().map(|root| preview(root).json()["planned_values"].clone()))
        };
        let before = previews("--dir");
        if random.bool() {
            commit(&sandbox);
            sandbox.run(&format!("import . --in-place --only {}", roots[0])).succeeds();
            assert_eq!(previews("--dir"), before, "seed {seed}");
        }
        import(&sandbox).succeeds().never_says("keep their links");
        assert_eq!(previews("--dir"), before, "seed {seed}");
        assert_eq!(previews(""), before, "seed {seed}");
        assert!(links(&sandbox).iter().all(|link| link.ends_with(".tfvars")), "seed {seed}: {:?}", links(&sandbox));
    }
}

#[test]
fn all_else_in_an_ignored_folder_stays_ignored() {
    let sandbox = estate("");
    commit(&sandbox);
    sandbox.add("//- .gitignore\nlive/prod/\nlibrary/\n//- live/prod/id_rsa\n//- library/shared/key\n//- library/key");
    import(&sandbox).succeeds();
    let listed = status(&sandbox);
    assert!(!listed.contains("id_rsa") && !listed.contains("key"), "{listed}");
    assert!(listed.contains("live/prod/01-shared.tf") && listed.contains("library/shared/app/app.tf"), "{listed}");
}

#[test]
fn a_link_stays_where_a_generated_copy_would_mean_something_else() {
    let sandbox = estate(
        r#"
        //- shared/keep.inc
        resource "terraform_data" "app" {
          lifecycle { prevent_destroy = true }
        }
        //- live/prod/m_override.tf
        resource "terraform_data" "app" {
          lifecycle { prevent_destroy = false }
        }
        "#,
    );
    sandbox.link("live/prod/z_override.tf", "../../shared/keep.inc");
    sandbox.write("shared/org.tfvars", "org = <<END\r\nacme\r\nEND\r\n");
    commit(&sandbox);
    let out = Sandbox::new("");
    sandbox.run(&format!("import . --out {}", out.path("new").display())).says("var.org changes, as its heredoc");
    import(&sandbox).succeeds().says("another override of the same block").says("CRLF line ends");
    assert!(
        sandbox.path("live/prod/z_override.tf").is_symlink() && sandbox.path("live/dev/org.auto.tfvars").is_symlink()
    );

    sandbox.link("live/copy/main.tf", "../dev/01-shared.tf");
    import(&sandbox);
    assert!(!sandbox.path("live/dev/01-shared.tf").is_symlink());
    sandbox.run("build --check").succeeds();
}

#[test]
fn what_the_rest_of_the_repository_or_a_test_uses_keeps_working() {
    let sandbox = Sandbox::new(
        r#"
        //- infra/called/main.tf
        resource "terraform_data" "a" {}
        //- infra/tested/main.tf
        resource "terraform_data" "b" {}
        //- infra/linked/main.tf
        resource "terraform_data" "c" {
          provisioner "local-exec" { command = "cat linked.tf" }
        }
        //- infra/prod/tests/a.tftest.hcl
        run "a" {
          module { source = "../tested" }
        }
        //- app/main.tf
        module "a" { source = "../infra/called" }
        "#,
    );
    for name in ["called", "tested", "linked"] {
        sandbox.link(&format!("infra/prod/{name}.tf"), format!("../{name}/main.tf"));
    }
    sandbox.link("app/linked.tf", "../infra/linked/main.tf");
    commit(&sandbox);
    sandbox.write("infra/prod/terraform.tfstate", "");
    let run = sandbox.run("import infra --in-place").succeeds();
    run.says("provisioner names `linked.tf`").says("neither tracks nor ignores").says("Taken for child modules");
    sandbox.run("preview --dir app").succeeds().says("module.a.terraform_data.a").says("terraform_data.c");
    sandbox.run("preview --dir infra/tested").succeeds().says("terraform_data.b");
}
