//! A build touches only what is its own, and loses nothing when it is stopped.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use crate::common::{ASSEMBLE, Run, Sandbox};

const PROJECT: &str = r#"
    //- recipes/app.hcl
    stage "one" { modules = ["a"] }
    stage "two" { modules = ["b"] }
    //- library/a/main.tf
    locals { a = 1 }
    //- library/b/main.tf
    locals { b = file("${path.module}/b.txt") }
    //- library/b/b.txt
    b
"#;

fn built() -> Sandbox {
    let project = Sandbox::project(PROJECT);
    project.run("app").succeeds();
    project
}

/// What a first build of the project as it now is would write.
fn fresh(project: &Sandbox) -> std::collections::BTreeMap<String, String> {
    let copy = Sandbox::new("");
    for folder in ["library", "recipes"] {
        copy.copy_in(&project.path(folder), folder);
    }
    copy.run("build").succeeds();
    copy.tree("blueprints")
}

#[test]
fn an_unchanged_file_is_not_rewritten() {
    let project = built();
    let inode = |name: &str| fs::metadata(project.path("blueprints/app").join(name)).unwrap().ino();
    let before = ["01-one.tf", "02-two.tf", ".assemble.lock"].map(inode);
    project.run("app").succeeds().says("up to date");
    assert_eq!(["01-one.tf", "02-two.tf", ".assemble.lock"].map(inode), before);
    project.edit("library/a/main.tf", "1", "2");
    project.run("app").succeeds().says("1 changed");
    assert_eq!(inode("02-two.tf"), before[1]);
}

#[test]
fn what_is_no_longer_wanted_goes_and_the_engines_files_stay() {
    let project = built();
    let theirs = ["terraform.tfstate", ".terraform.lock.hcl", ".terraform/x", "notes.md"]
        .map(|name| format!("blueprints/app/{name}"));
    theirs.iter().for_each(|path| project.write(path, "theirs"));
    project.write("recipes/app.hcl", "stage \"one\" { modules = [\"a\"] }");
    project.run("app --force").succeeds().says("2 removed");
    assert!(!project.exists("blueprints/app/02-two.tf") && !project.exists("blueprints/app/files"));
    assert!(theirs.iter().all(|path| project.read(path) == "theirs"));
}

#[test]
fn a_file_edited_by_hand_goes_only_with_force() {
    let project = built();
    project.write("blueprints/app/02-two.tf", "# mine\n");
    project.edit("library/a/main.tf", "1", "2");
    let before = project.tree("blueprints");
    assert_eq!(project.findings("app"), ["error edited-file blueprints/app/02-two.tf:1"]);
    assert_eq!(project.tree("blueprints"), before);
    project.run("app --force").succeeds();
    assert_eq!(project.tree("blueprints"), fresh(&project));
}

#[test]
fn a_file_that_the_lock_does_not_list_is_never_replaced() {
    let project = built();
    project.write("blueprints/app/extra.tf", "# mine\n");
    assert_eq!(project.findings("app --force"), ["error foreign-file blueprints/app/extra.tf:1"]);
    fs::rename(project.path("blueprints/app/extra.tf"), project.path("blueprints/app/01-one.tf")).unwrap();
    fs::remove_file(project.path("blueprints/app/.assemble.lock")).unwrap();
    assert_eq!(project.findings("app --force"), ["error foreign-file blueprints/app/01-one.tf:1"]);
    assert_eq!(project.read("blueprints/app/01-one.tf"), "# mine\n");
}

#[test]
fn a_lock_cannot_claim_state_or_anything_outside_its_folder() {
    let project = built();
    let victims = ["../../library/a/main.tf", "terraform.tfstate", ".terraform.lock.hcl"];
    victims[1..].iter().for_each(|name| project.write(&format!("blueprints/app/{name}"), "theirs"));
    let claims: String = victims.iter().map(|path| format!("{}  {path}\n", "0".repeat(64))).collect();
    project.write("blueprints/app/.assemble.lock", project.read("blueprints/app/.assemble.lock") + &claims);
    project.run("app --force").succeeds();
    assert!(victims.iter().all(|path| project.exists(&format!("blueprints/app/{path}"))));
}

#[test]
fn one_failing_recipe_keeps_all_from_being_written() {
    let project = Sandbox::project(PROJECT);
    project.write("recipes/broken.hcl", "stage \"one\" { modules = [\"absent\"] }");
    project.run("build").fails().says("Nothing was written");
    assert!(!project.exists("blueprints"));
}

#[test]
fn a_file_may_become_a_folder_and_back() {
    let project = built();
    project.write("library/b/main.tf", "locals { b = fileset(path.module, \"**\") }");
    fs::remove_file(project.path("library/b/b.txt")).unwrap();
    project.write("library/b/b.txt/inner", "x");
    project.run("app").succeeds();
    fs::remove_dir_all(project.path("library/b/b.txt")).unwrap();
    project.write("library/b/b.txt", "b");
    project.run("app").succeeds();
    assert_eq!(project.tree("blueprints"), fresh(&project));
}

/// Writes past a size limit fail as they do on a full disk. Unless the signal is ignored, they kill the process instead.
fn build_with_little_room(project: &Sandbox, prelude: &str) -> Run {
    Run::of(project.program("sh").args(["-c", &format!("{prelude} ulimit -f 8; exec \"$0\" app"), ASSEMBLE]))
}

#[test]
fn a_full_disk_or_a_kill_in_mid_write_loses_nothing_and_the_next_build_mends_it() {
    for (prelude, code) in [("trap '' XFSZ;", 1), ("", -1)] {
        let project = built();
        let second = project.read("blueprints/app/02-two.tf");
        project.edit("library/a/main.tf", "1", "2");
        project.write("library/b/more.tf", "# padding\n".repeat(5000));
        assert_eq!(build_with_little_room(&project, prelude).code, code);
        assert!(project.read("blueprints/app/01-one.tf").contains("a = 2"));
        assert_eq!(project.read("blueprints/app/02-two.tf"), second);

        // The half-done build's file is neither the old content nor what is wanted now.
        project.edit("library/a/main.tf", "2", "3");
        project.run("app").succeeds();
        assert_eq!(project.tree("blueprints"), fresh(&project));
    }
}

#[test]
fn kill_9_at_any_moment_needs_no_force_afterwards() {
    let project = built();
    let change_all =
        |round: u32| (0..150).for_each(|index| project.write(&format!("library/b/{index}.txt"), round.to_string()));
    for round in 0..6 {
        change_all(round);
        let watched = format!("blueprints/app/files/b/{}.txt", round + 1);
        let mut build = project.command("app").stdout(Stdio::null()).spawn().unwrap();
        while fs::read_to_string(project.path(&watched)).ok() != Some(round.to_string()) {
            assert!(build.try_wait().unwrap().is_none_or(|status| status.success()));
        }
        build.kill().unwrap();
        build.wait().unwrap();
    }
    project.run("app").succeeds();
    assert_eq!(project.tree("blueprints"), fresh(&project));
}

#[test]
fn concurrent_builds_all_succeed() {
    let project = Sandbox::project(PROJECT);
    (0..100).for_each(|index| project.write(&format!("library/b/{index}.txt"), "x"));
    let builds: Vec<_> =
        (0..6).map(|_| project.command("app").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()).collect();
    builds.into_iter().for_each(|build| _ = Run::from(build.wait_with_output().unwrap()).succeeds());
    assert_eq!(project.tree("blueprints"), fresh(&project));
}

#[test]
fn a_read_only_folder_is_a_clear_error_and_loses_nothing() {
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;

    let project = built();
    project.edit("library/a/main.tf", "1", "2");
    let before = project.tree("blueprints");
    let set_mode =
        |path: &str, mode| fs::set_permissions(project.path(path), fs::Permissions::from_mode(mode)).unwrap();
    set_mode("", 0o755);
    set_mode("blueprints/app", 0o555);
    // No mode stops root, so root runs a copy of the binary as nobody. `cp` leaves this process no handle to it.
    Run::of(project.program("cp").args([ASSEMBLE, "assemble"])).succeeds();
    let mut build = project.program(project.path("assemble"));
    if fs::metadata(project.root()).unwrap().uid() == 0 {
        build.uid(65534);
    }
    Run::of(build.arg("app")).fails().says("cannot write `blueprints/app/").says("Permission denied");
    assert_eq!(project.tree("blueprints"), before);
    set_mode("blueprints/app", 0o755);
    project.run("app").succeeds();
}
