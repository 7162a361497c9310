//! `assemble fmt`. The engine suite holds it against `tofu fmt`.

use std::os::unix::fs::PermissionsExt;

use crate::common::Sandbox;

#[test]
fn the_library_recipes_and_values_are_laid_out_and_nothing_else() {
    let project = Sandbox::project(
        r#"
        //- recipes/r.hcl
        var_files=["values/r.tfvars"]
        stage s { modules=["m"] }
        //- library/m/main.tf
        variable a { type="list" }
        output "a" { value="${var.a}" }
        //- library/m/a.tftpl
        a=1
        //- values/r.tfvars
        a=[ ]
        //- vars/r.tfvars
        a=["SECRET"]
        //- blueprints/r/01-s.tf
        locals { a=1 }
        "#,
    );
    std::fs::set_permissions(project.path("vars/r.tfvars"), PermissionsExt::from_mode(0o640)).unwrap();
    let before = project.tree("");
    let run = project.run("fmt --check").fails();
    assert_eq!(run.stdout, "library/m/main.tf\nrecipes/r.hcl\nvalues/r.tfvars\nvars/r.tfvars\n");
    project.run("fmt --check --diff").fails().says("+output \"a\" { value = var.a }").never_says("SECRET");
    assert_eq!(project.tree(""), before);

    project.run("fmt").succeeds().says("4 of 4 files changed");
    project.run("fmt --check").succeeds();
    assert_eq!(
        project.read("library/m/main.tf"),
        "variable \"a\" { type = list(string) }\noutput \"a\" { value = var.a }\n"
    );
    assert_eq!(project.path("vars/r.tfvars").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(project.tree("").iter().filter(|(file, text)| before[*file] == **text).count(), 2);
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_left_and_the_others_are_done() {
    let folder = Sandbox::new("//- a/broken.tfvars\nkey=\"SECRET\n//- a/.terraform/m.tf\nlocals { a=1 }");
    folder.write("a/b/crlf.tf", "\u{feff}locals {\r\na=1\nbb=\"${\r\n2\r\n}\"\r\n}");
    folder.write("a/wide.tf", b"\xff\xfea\0=\x001\0");
    folder.link("a/link.tf", "b/crlf.tf");
    let before = folder.tree("");
    folder.run("fmt").fails().says("assemble fmt .");
    folder.run("fmt a").fails().says("a/broken.tfvars:1").says("UTF-16").never_says("SECRET").says("1 of 3 files");
    assert_eq!(folder.read("a/link.tf"), "locals {\r\n  a  = 1\n  bb = 2\r\n}");
    assert!(folder.path("a/link.tf").is_symlink());
    assert_eq!(folder.tree("").iter().filter(|(file, text)| before[*file] != **text).count(), 1);
}

#[test]
fn code_for_terraform_0_11_keeps_its_quotes() {
    let project = Sandbox::project(
        r#"
        //- recipes/old.hcl
        engine = "terraform-0.11"
        stage "s" { modules = ["m"] }
        //- library/m/main.tf
        variable "a" { type="list" }
        output "a" { value="${var.a}" }
        "#,
    );
    for arguments in ["fmt library/m/main.tf", "fmt"] {
        project.run(arguments).succeeds();
        assert_eq!(
            project.read("library/m/main.tf"),
            "variable \"a\" { type = \"list\" }\noutput \"a\" { value = \"${var.a}\" }\n"
        );
    }
}

#[test]
fn a_recipe_called_fmt_is_still_built_by_its_bare_name() {
    let project = Sandbox::project("//- recipes/fmt.hcl\nstage \"s\" { modules=[\"m\"] }\n//- library/m/main.tf");
    project.run("fmt").succeeds().says("assemble fmt --");
    assert!(project.exists("blueprints/fmt"));
    project.run("fmt --").succeeds().says("recipes/fmt.hcl");
}

#[test]
fn the_shipped_project_is_laid_out() {
    Sandbox::shipped().run("fmt --check").succeeds();
}
