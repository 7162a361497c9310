//! Times `assemble` beside its peers, in one run: `cargo bench -- [MODULES [VPC]]`.
//!
//! MODULES is a large tree of Terraform folders, such as cloud-foundation-fabric's `modules/`, and VPC is a checkout of
//! terraform-aws-vpc. Every figure is the median wall time of whole processes, but for the bare parse, which runs in this one.
//!
//! `cargo bench -- --editing` and `cargo bench -- --typing` measure the language server instead.

#[path = "../../tests/common/mod.rs"]
mod common;
mod editing;
mod estate;
mod growth;
#[path = "../../tests/engine/install.rs"]
mod install;
mod timing;
#[allow(dead_code)]
#[path = "../../tests/engine/tools.rs"]
mod tools;

use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

use common::Sandbox;
use timing::{medians, row, run};

const RECIPE: &str = "azure/singlemongolbed";

fn main_recipe() {
    let project = Sandbox::shipped().with_engines();
    project.run(RECIPE).succeeds();
    let files = project.tree(&format!("blueprints/{RECIPE}"));
    let mut validate = 0.0;
    for (_, stage) in files.keys().filter_map(|name| name.strip_suffix(".tf")?.split_once('-')).skip(1) {
        project.run(&format!("build {RECIPE} --through {stage} --out stage")).succeeds();
        project.engine("tofu", "stage", "init").succeeds();
        validate += medians(3, [&mut || _ = project.engine("tofu", "stage", "validate").succeeds()])[0];
    }
    let bare = Sandbox::shipped();
    _ = std::fs::remove_dir_all(bare.path("library/_schemas"));
    let check = format!("check {RECIPE}");
    let [with, without] = medians(201, [&mut run(project.command(&check), &[0]), &mut run(bare.command(&check), &[0])]);
    row(&format!("`{check}`"), with, "`tofu validate`, summed over its stages", validate);
    row(&format!("`{check}`"), with, "the same with no provider schemas", without);
}

fn folders(top: &Path) {
    let sandbox = Sandbox::new("");
    let in_tree = |mut command: Command| {
        command.current_dir(top);
        command
    };
    let entries =
        WalkDir::new(top).into_iter().filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let paths: Vec<PathBuf> = entries
        .flatten()
        .map(walkdir::DirEntry::into_path)
        .filter(|path| path.extension().is_some_and(|extension| extension == "tf"))
        .collect();
    let mut parse = || {
        paths.iter().for_each(|path| {
            _ = std::hint::black_box(hcl::edit::parser::parse_body(&std::fs::read_to_string(path).unwrap_or_default()))
        })
    };
    let [ours, bare] =
        medians(21, [&mut run(in_tree(sandbox.command("check --dir . --recursive")), &[0, 1]), &mut parse]);
    let mut tflint = in_tree(sandbox.program(tools::conda("tflint", &["tflint"]).join("bin/tflint")));
    tflint.arg("--recursive").env("TFLINT_DISABLE_VERSION_CHECK", "1");
    let [linted] = medians(3, [&mut run(tflint, &[0, 1, 2])]);
    let work = format!("`check --dir --recursive` on {} files", paths.len());
    row(&work, ours, "`tflint --recursive`", linted);
    row(&work, ours, "a bare hcl-edit parse on one core", bare);
}

/// A network of three zones with every kind of subnet, previewed and planned.
fn network(checkout: &Path) {
    let root = Sandbox::new(
        r#"
        //- main.tf
        # Without this, the mock would not stand in for the child's provider.
        terraform {
          required_providers {
            aws = { source = "hashicorp/aws" }
          }
        }
        locals { ranges = chunklist([for number in range(15) : cidrsubnet("10.0.0.0/16", 8, number)], 3) }
        module "vpc" {
          source              = "./vpc"
          name                = "demo"
          azs                 = ["eu-north-1a", "eu-north-1b", "eu-north-1c"]
          public_subnets      = local.ranges[0]
          private_subnets     = local.ranges[1]
          database_subnets    = local.ranges[2]
          elasticache_subnets = local.ranges[3]
          intra_subnets       = local.ranges[4]
          enable_nat_gateway  = true
        }
        //- plan.tftest.hcl
        mock_provider "aws" {}
        run "plan" { command = plan }
        "#,
    )
    .with_engines();
    root.copy_in(checkout, "vpc");
    root.engine("terraform", "", "init").succeeds();
    let mut plan = || _ = root.engine("terraform", "", "test").succeeds();
    let [ours, theirs] = medians(7, [&mut run(root.command("preview --dir ."), &[0]), &mut plan]);
    row("`preview` of terraform-aws-vpc", ours, "Terraform's plan under a mock provider", theirs);
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("--editing") => return editing::measure(),
        Some("--typing") => return editing::type_everything(),
        _ => {}
    }
    println!("| Work | Time | Beside | Its time | Ratio |\n|---|---|---|---|---|");
    let memory = growth::measure();
    main_recipe();
    estate::measure();
    let paths = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    for (path, measure) in paths.zip([folders, network]) {
        measure(&dunce::canonicalize(path).expect("the argument is a folder"));
    }
    println!("\n{memory}");
}
