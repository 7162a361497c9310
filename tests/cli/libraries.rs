//! Libraries of other repositories, with a local git repository as the remote.

use std::fs;

use crate::common::{Run, Sandbox};

/// `platform` has the tags `v1` and `v2`, and the project `app` takes the second in dev alone.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new(
        r#"
        //- platform/library/net/vpc/main.tf
        resource "terraform_data" "vpc" { input = [local.size, file("${path.module}/cidr"), module.dns.zone] }
        module "dns" { source = "../../dns" }
        //- platform/library/net/vpc/cidr
        10.0.0.0/16
        //- platform/library/dns/main.tf
        output "zone" { value = path.module }
        //- platform/library/size/main.tf
        locals { size = 1 }
        //- platform/recipes/own.hcl
        this is never read
        //- app/recipes/net.hcl
        library "platform" {
          git = "../platform"
          ref = "v1"
        }
        stage "net" { modules = ["platform:size", "platform:net/vpc"] }
        environment "dev" {
          library "platform" { ref = "v2" }
        }
        environment "prod" {}
        "#,
    );
    release(&sandbox, "v1");
    sandbox.edit("platform/library/size/main.tf", "1", "2");
    release(&sandbox, "v2");
    let cache = sandbox.path("cache");
    sandbox.env("ASSEMBLE_CACHE_DIR", cache)
}

fn commit(sandbox: &Sandbox, folder: &str) {
    for command in ["init -q -b main", "add -A", "commit -q --allow-empty -m next"] {
        sandbox.git(&format!("-C {folder} {command}")).succeeds();
    }
}

/// Gives the commit.
fn release(sandbox: &Sandbox, tag: &str) -> String {
    commit(sandbox, "platform");
    sandbox.git(&format!("-C platform tag -f {tag}")).succeeds();
    sandbox.git("-C platform rev-parse HEAD").stdout.trim().to_owned()
}

fn app(sandbox: &Sandbox, arguments: &str) -> Run {
    sandbox.run(&format!("-C app {arguments}"))
}

#[test]
fn each_environment_has_its_version_and_a_clone_builds_the_same_bytes() {
    let sandbox = sandbox();
    let not_fetched = ["error not-fetched recipes/net.hcl:3", "error not-fetched recipes/net.hcl:7"];
    assert_eq!(sandbox.findings("-C app check"), not_fetched);
    app(&sandbox, "fetch").succeeds().says("Fetching `platform` at `v1` from ../platform").says("Wrote libraries.lock");
    app(&sandbox, "build --strict").succeeds();
    for (environment, tag, size) in [("dev", "v2", "size = 2"), ("prod", "v1", "size = 1")] {
        let text = sandbox.read(&format!("app/blueprints/net@{environment}/01-net.tf"));
        let commit = sandbox.git(&format!("-C platform rev-parse {tag}")).stdout;
        assert!(
            text.contains(size) && text.contains(&format!("platform:size/main.tf at commit {}", commit.trim())),
            "{text}"
        );
        assert!(sandbox.exists(&format!("app/blueprints/net@{environment}/files/@platform/net/vpc/cidr")));
    }
    sandbox.run("check --dir app/blueprints/net@dev --strict").succeeds();
    app(&sandbox, "preview net@dev").succeeds().says("10.0.0.0/16").says("files/@platform/dns");

    commit(&sandbox, "app");
    sandbox.git("clone -q app clone").succeeds();
    fs::remove_dir_all(sandbox.path("cache")).unwrap();
    fs::remove_dir_all(sandbox.path("clone/blueprints")).unwrap();
    sandbox.run("-C clone fetch").succeeds().never_says("Wrote");
    fs::remove_dir_all(sandbox.path("platform")).unwrap();
    sandbox.run("-C clone fetch").succeeds().says("are fetched");
    sandbox.run("-C clone build").succeeds();
    assert_eq!(sandbox.git("-C clone status --short").stdout, "");
}

#[test]
fn a_cache_inside_the_checkout_is_no_part_of_the_project() {
    for folder in [".cache", ".assemble/cache"] {
        let sandbox = sandbox().env("ASSEMBLE_CACHE_DIR", folder);
        sandbox.write("app/.gitignore", ".cache\n.assemble\n");
        app(&sandbox, "fetch").succeeds();
        app(&sandbox, "build --strict").succeeds();
        assert!(sandbox.exists("app/blueprints/net@dev/files/@platform/net/vpc/cidr"));
    }
}

#[test]
fn only_an_update_follows_a_moved_tag_and_shows_whom_that_reaches() {
    let sandbox = sandbox();
    app(&sandbox, "fetch").succeeds();
    commit(&sandbox, "app");
    let lock = sandbox.read("app/libraries.lock");
    sandbox.edit("platform/library/size/main.tf", "2", "3");
    let moved = release(&sandbox, "v2");
    fs::remove_dir_all(sandbox.path("cache")).unwrap();
    app(&sandbox, "fetch").succeeds();
    assert_eq!(sandbox.read("app/libraries.lock"), lock);

    app(&sandbox, "fetch --update platfrom").fails().says("did you mean `platform`?");
    app(&sandbox, "fetch --update platform").succeeds().says("Moved `platform` at `v2`").says("in `net@dev`.");
    assert!(sandbox.read("app/libraries.lock").contains(&moved));
    app(&sandbox, "list --changed HEAD").succeeds().says("net@dev").never_says("net@prod");

    fs::remove_dir_all(sandbox.path("cache")).unwrap();
    app(&sandbox, "fetch").succeeds();
    app(&sandbox, "preview --against HEAD").fails().says("assemble fetch --against HEAD");
    app(&sandbox, "fetch --against HEAD").succeeds();
    app(&sandbox, "preview --against HEAD").succeeds().says("net@dev").says("[2, ").says("[3, ");
}

#[test]
fn a_changed_cache_or_lock_is_refused() {
    let sandbox = sandbox();
    app(&sandbox, "fetch").succeeds();
    let lock = sandbox.read("app/libraries.lock");
    let copy = sandbox.tree("cache").into_keys().find(|path| path.ends_with("size/main.tf")).unwrap();
    for (path, text) in [(copy.clone(), "locals { size = 9 }"), (copy.replace("main", "extra"), "")] {
        sandbox.write(&format!("cache/{path}"), text);
        app(&sandbox, "build").fails().says("differs from `libraries.lock`");
        app(&sandbox, "fetch").succeeds();
        app(&sandbox, "check").succeeds();
    }
    let hash = lock.split("sha256 = \"").nth(1).unwrap()[..64].to_owned();
    sandbox.edit("app/libraries.lock", &hash, &"0".repeat(64));
    app(&sandbox, "fetch").fails().says("is not what `libraries.lock` records");
    sandbox.write("app/libraries.lock", "library {{");
    app(&sandbox, "check").fails().says("is damaged");
    app(&sandbox, "fetch").fails().says("is damaged");
    app(&sandbox, "fetch --update").succeeds();
    assert_eq!(sandbox.read("app/libraries.lock"), lock);
    sandbox.write("app/libraries.lock", format!("\u{feff}{}", lock.replace('\n', "\r\n")));
    app(&sandbox, "check").succeeds();
}

#[test]
fn branches_that_move_different_libraries_merge_and_a_conflict_is_mended() {
    let sandbox = sandbox();
    let recipe = |name: &str, tag: &str| {
        let text = format!(
            "library \"{name}\" {{\ngit = \"../platform\"\nref = \"{tag}\"\n}}\nstage \"s\" {{ modules = [\"{name}:size\"] }}\n"
        );
        sandbox.write(&format!("app/recipes/{name}.hcl"), text);
        app(&sandbox, "fetch").succeeds();
        commit(&sandbox, "app");
    };
    let merge = |ours: (&str, &str), theirs: (&str, &str)| {
        sandbox.git("-C app checkout -q -B theirs").succeeds();
        recipe(theirs.0, theirs.1);
        sandbox.git("-C app checkout -q main").succeeds();
        recipe(ours.0, ours.1);
        sandbox.git("-C app merge -q theirs -m merge")
    };
    recipe("a", "v1");
    recipe("b", "v1");
    merge(("a", "v2"), ("b", "v2")).succeeds();
    app(&sandbox, "check").succeeds();
    merge(("c", "v1"), ("d", "v2")).fails();
    app(&sandbox, "check").fails().says("merge conflict");
    app(&sandbox, "fetch").succeeds().never_says("Fetching");
    app(&sandbox, "check").succeeds();
}

#[test]
fn what_git_must_not_be_handed_is_an_error() {
    let cases = [
        ("\"../platform\"", "\"--upload-pack=touch x\"", "invalid-manifest recipes/net.hcl:2"),
        ("\"v1\"", "\"-v1\"", "invalid-manifest recipes/net.hcl:3"),
        ("\"v1\"", "\"v1:refs/heads/x\"", "invalid-manifest recipes/net.hcl:3"),
        ("\"v1\"", "\"v1\"\npath = \"library/../..\"", "outside-project recipes/net.hcl:4"),
        ("\"v1\"", "\"v1\"\npath = \"/etc\"", "outside-project recipes/net.hcl:4"),
        ("git = \"../platform\"", "", "invalid-manifest recipes/net.hcl:7"),
    ];
    for (old, new, finding) in cases {
        let sandbox = sandbox();
        sandbox.edit("app/recipes/net.hcl", old, new);
        assert!(sandbox.findings("-C app check").contains(&format!("error {finding}")), "{new}");
        app(&sandbox, "fetch").fails().says("nothing was fetched");
    }
}

#[test]
fn nothing_leads_out_of_a_library() {
    let sandbox = sandbox();
    sandbox.link("platform/library/size/alias.txt", "../net/vpc/cidr");
    release(&sandbox, "v2");
    app(&sandbox, "fetch").succeeds();
    for target in ["../../recipes/own.hcl", "/etc/hostname", "absent", ".."] {
        sandbox.link("platform/library/size/way", target);
        release(&sandbox, "v2");
        app(&sandbox, "fetch --update").fails().says("the link `size/way` leads");
        fs::remove_file(sandbox.path("platform/library/size/way")).unwrap();
    }
    let text = "module \"m\" { source = \"../../recipes\" }\noutput \"o\" { value = \"${path.module}/../../../x\" }\n";
    sandbox.write("platform/library/size/out.tf", text);
    release(&sandbox, "v2");
    app(&sandbox, "fetch --update").succeeds();
    let outside = [1, 2].map(|line| format!("error outside-project platform:size/out.tf:{line}"));
    assert_eq!(sandbox.findings("-C app check"), outside);
    sandbox.edit(
        "app/recipes/net.hcl",
        "\"platform:size\"",
        "\"platform:size\", \"platform:../recipes\", \"other:size\"",
    );
    let found = sandbox.findings("-C app check net@prod");
    assert_eq!(found, ["error outside-project recipes/net.hcl:5", "error unknown-module recipes/net.hcl:5"]);
}

#[test]
fn credentials_in_a_url_are_never_stored_or_shown() {
    let url = "https://ci:hunter2@example.invalid/platform";
    let sandbox = sandbox()
        .env("GIT_CONFIG_COUNT", "1")
        .env("GIT_CONFIG_KEY_0", "url.../platform.insteadOf")
        .env("GIT_CONFIG_VALUE_0", url);
    sandbox.edit("app/recipes/net.hcl", "../platform", url);
    app(&sandbox, "fetch").succeeds().says("from https://example.invalid/platform").never_says("hunter2");
    for command in ["build", "check --format sarif", "why net@dev platform:size", "new other --with platform:size"] {
        app(&sandbox, command).succeeds().never_says("hunter2");
    }
    assert_eq!(sandbox.findings("-C app check"), ["warning committed-secret recipes/net.hcl:2"]);
    let holders = sandbox.tree("").into_iter().filter(|(_, text)| text.contains("hunter2")).map(|(path, _)| path);
    assert_eq!(Vec::from_iter(holders), ["app/recipes/net.hcl"]);
    fs::remove_dir_all(sandbox.path("platform")).unwrap();
    app(&sandbox, "fetch --update").fails().never_says("hunter2");
}

#[test]
fn a_fetch_that_fails_or_was_interrupted_leaves_all_usable() {
    let sandbox = sandbox();
    app(&sandbox, "fetch").succeeds();
    let (lock, recipe) = (sandbox.read("app/libraries.lock"), sandbox.read("app/recipes/net.hcl"));
    let cases = [
        ("\"v2\"", "\"v9\"", "has no tag, branch or commit `v9`"),
        ("../platform", "../gone", "cannot fetch `platform` at `v1` from ../gone"),
        ("ref = \"v1\"", "ref = \"v1\"\npath = \"modules\"", "has no folder `modules`"),
    ];
    for (old, new, message) in cases {
        sandbox.write("app/recipes/net.hcl", recipe.replace(old, new));
        app(&sandbox, "fetch").fails().says(message);
        assert_eq!(sandbox.read("app/libraries.lock"), lock);
    }
    sandbox.write("app/recipes/net.hcl", &recipe);
    sandbox.add("//- cache/.assemble-incomplete/left/library/main.tf\n//- app/libraries.lock.tmp");
    app(&sandbox, "check").succeeds();
    let short = &release(&sandbox, "v3")[..10];
    sandbox.edit("app/recipes/net.hcl", "v2", short);
    app(&sandbox, "fetch").succeeds().says(short);
    assert!(!sandbox.exists("cache/.assemble-incomplete") && !sandbox.read("app/libraries.lock").contains("v2"));
}

#[test]
fn fetches_at_the_same_time_take_turns() {
    let sandbox = sandbox();
    let runs: Vec<Run> = std::thread::scope(|scope| {
        Vec::from_iter((0..4).map(|_| scope.spawn(|| app(&sandbox, "fetch"))))
            .into_iter()
            .map(|it| it.join().unwrap().succeeds())
            .collect()
    });
    assert_eq!(runs.iter().filter(|run| run.stdout.contains("Wrote libraries.lock")).count(), 1);
    app(&sandbox, "check --strict").succeeds();
}

#[test]
fn the_authoring_commands_know_a_librarys_modules() {
    let sandbox = sandbox();
    sandbox.write("platform/library/size/now.tf", "resource \"terraform_data\" \"now\" { input = timestamp() }\n");
    release(&sandbox, "v2");
    app(&sandbox, "fetch").succeeds();
    app(&sandbox, "check --strict").succeeds();
    app(&sandbox, "list --modules")
        .succeeds()
        .says("platform:size  (at v1, in net@prod)")
        .says("platform:size  (at v2, in net@dev)");
    app(&sandbox, "why net@prod platform:size").succeeds().says("platform:net/vpc").says("../platform");
    app(&sandbox, "new other --with platform:net/vpc").succeeds().says("Added `platform:size`");
    app(&sandbox, "check other").succeeds();

    sandbox.edit("app/recipes/net.hcl", "\"platform:size\", ", "");
    app(&sandbox, "check").fails().says("platform:net/vpc/main.tf:1").says("module `platform:size` declares it");
    app(&sandbox, "fix").succeeds();
    app(&sandbox, "check").succeeds();
}

#[test]
fn a_computed_path_does_not_lead_from_a_library_to_the_projects_files() {
    let sandbox = sandbox();
    let text =
        "locals { up = \"../../../notes.txt\" }\noutput \"o\" { value = file(\"${path.module}/${local.up}\") }\n";
    sandbox.write("platform/library/size/out.tf", text);
    sandbox.write("app/notes.txt", "hunter2");
    release(&sandbox, "v2");
    app(&sandbox, "fetch").succeeds();
    assert_eq!(sandbox.findings("-C app check"), ["error outside-project platform:size/out.tf:2"]);
    app(&sandbox, "preview").fails().never_says("hunter2");
}

#[test]
fn a_copy_that_git_would_ignore_is_an_error_until_it_has_an_exception() {
    let sandbox = sandbox();
    app(&sandbox, "fetch").succeeds();
    sandbox.write("app/.gitignore", "cidr\n");
    app(&sandbox, "build").fails().says("ignored-file").says("`!**/files/@*/**`");
    sandbox.write("app/.gitignore", "cidr\n!**/files/@*/**\n");
    app(&sandbox, "build").succeeds();
}

#[test]
fn another_spelling_of_the_url_keeps_the_commit_and_the_projects_git_settings_apply() {
    let sandbox = sandbox();
    app(&sandbox, "fetch").succeeds();
    let lock = sandbox.read("app/libraries.lock");
    release(&sandbox, "v1");
    commit(&sandbox, "app");
    sandbox.git("-C app config url.../platform.insteadOf ../alias").succeeds();
    sandbox.edit("app/recipes/net.hcl", "../platform", "../alias");
    app(&sandbox, "fetch").succeeds();
    assert_eq!(sandbox.read("app/libraries.lock"), lock.replace("../platform", "../alias"));
}

#[test]
fn a_warm_cache_hides_neither_a_swapped_hash_nor_a_lost_executable_bit() {
    let sandbox = sandbox();
    app(&sandbox, "fetch").succeeds();
    let copy = sandbox.tree("cache").into_keys().find(|path| path.ends_with("cidr")).unwrap();
    Run::of(sandbox.program("chmod").args(["+x", &format!("cache/{copy}")])).succeeds();
    app(&sandbox, "check").fails().says("differs from `libraries.lock`");
    app(&sandbox, "fetch").succeeds();
    app(&sandbox, "check").succeeds();
    let lock = sandbox.read("app/libraries.lock");
    let hashes: Vec<&str> = lock.split("sha256 = \"").skip(1).map(|rest| &rest[..64]).collect();
    sandbox.edit("app/libraries.lock", hashes[1], hashes[0]);
    app(&sandbox, "check").fails().says("not-fetched");
    app(&sandbox, "fetch").fails().says("is not what `libraries.lock` records");
}

#[test]
fn a_remote_source_takes_no_login_and_only_a_registrys_takes_a_version() {
    let sandbox = Sandbox::new(
        r#"
        //- main.tf
        module "a" { source = "git::https://ci:hunter2@example.invalid/a.git" }
        module "b" {
          source  = "git::https://example.invalid/a.git"
          version = "1.0"
        }
        "#,
    );
    let found = ["warning committed-secret ./main.tf:1", "error unknown-argument ./main.tf:4"];
    assert_eq!(sandbox.findings("check --dir ."), found);
    sandbox.run("check --dir .").never_says("hunter2");
}
