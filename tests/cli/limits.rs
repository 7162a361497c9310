//! Input far larger or deeper than users bring gets an answer or a short refusal, never a crash.

use crate::common::Sandbox;

fn check(name: &str, text: impl AsRef<[u8]>) -> Vec<String> {
    let folder = Sandbox::new("");
    folder.write(name, text);
    let found = folder.findings("check --dir .");
    assert!(found.is_empty() || folder.run("check --dir .").stdout.len() < 20_000);
    found.iter().map(|found| found.split(' ').nth(1).unwrap().to_owned()).collect()
}

#[test]
fn a_file_past_the_size_limit_is_not_read() {
    let folder = Sandbox::new("");
    std::fs::File::create(folder.path("main.tf")).unwrap().set_len(1 << 30).unwrap();
    folder.run("check --dir .").fails().says("larger than the limit of 32 MiB");
}

#[test]
fn nesting_and_chains_past_their_limits_are_refused() {
    let nested =
        |open: &str, close: &str| format!("locals {{\n  a = {}1{}\n}}\n", open.repeat(50_000), close.repeat(50_000));
    for (open, close) in [("[", "]"), ("(", ")"), ("{a=", "}"), ("\"${", "}\""), ("!", ""), ("1+", ""), ("true?1:", "")]
    {
        assert_eq!(check("main.tf", nested(open, close)), ["limit-exceeded"], "{open}");
    }
    assert_eq!(check("main.tf", format!("locals {{ a = \"{}\" }}", "%{if true}".repeat(50_000))), ["limit-exceeded"]);
    assert_eq!(check("main.tf", "a {\n".repeat(50_000)), ["limit-exceeded"]);
    assert_eq!(check("main.tf.json", "[".repeat(50_000)), ["limit-exceeded"]);
    assert_eq!(check("main.tf", format!("locals {{ a = [{}] }}", "1,".repeat(1_100_000))), ["limit-exceeded"]);
}

#[test]
fn a_file_of_many_small_blocks_has_a_limit_too() {
    let block = format!("locals {{ a = [{}] }}\n", "\"\",".repeat(10_000));
    assert_eq!(check("main.tf", block.repeat(170)), ["limit-exceeded"]);
}

#[test]
fn a_flood_of_findings_is_cut_off() {
    let folder = Sandbox::new("");
    folder.write("main.tf", format!("locals {{ a = [{}] }}", "var.x,".repeat(30_000)));
    let found = folder.findings("check --dir .");
    assert_eq!((found.len(), &*found[20_000]), (20_001, "error limit-exceeded ./main.tf:1"));
}

#[test]
fn a_chain_of_100_000_locals_overflows_no_stack() {
    let chain = |last: &str| {
        let links: String = (0..100_000).map(|index| format!("l{index} = local.l{}\n", index + 1)).collect();
        format!("locals {{\n{links}l100000 = {last}\n}}\noutput \"o\" {{ value = file(local.l0) }}\n")
    };
    assert_eq!(check("main.tf", chain("timestamp()")), [""; 0]);
    assert_eq!(check("main.tf", chain("local.l0")), ["dependency-cycle"]);
}

#[test]
fn locals_that_double_at_each_step_are_given_up_on() {
    let links: String =
        (0..40).map(|index| format!("l{index} = \"${{local.l{0}}}${{local.l{0}}}\"\n", index + 1)).collect();
    assert_eq!(check("main.tf", format!("locals {{\n{links}l40 = \"x\"\nf = file(local.l0)\n}}\n")), [""; 0]);
}

#[test]
fn a_long_line_is_cut_in_the_report() {
    let padding = "x".repeat(200_000);
    assert_eq!(
        check("main.tf", format!("locals {{ a = [\"{padding}\", var.absent, \"{padding}\"] }}")),
        ["undeclared-reference"]
    );
    assert_eq!(check("main.tf", format!("locals {{ a = var.{padding} }}")), ["undeclared-reference"]);
}

#[test]
fn a_binary_file_gives_a_few_errors_and_no_control_characters() {
    let folder = Sandbox::new("");
    folder.write(
        "main.tf",
        (0..200_000_u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 13) as u8).collect::<Vec<_>>(),
    );
    let run = folder.run("check --dir .").fails();
    assert!(run.stdout.len() < 50_000 && !run.stdout.contains(|c: char| c.is_control() && c != '\n'), "{run}");
}

#[test]
fn includes_and_child_modules_have_a_depth_limit() {
    let project = Sandbox::project("//- recipes/app.hcl\ninclude \"_0\" {}");
    for level in 0..80 {
        project
            .write(&format!("recipes/_{level}.hcl"), format!("include \"_{}\" {{}}\ninclude \"_{0}\" {{}}", level + 1));
        let calls = ["a", "b"].map(|name| format!("module \"{name}\" {{ source = \"../{}\" }}\n", level + 1));
        project.write(
            &format!("chain/{level}/main.tf"),
            calls.concat() + "locals { a = file(\"${path.module}/main.tf\") }",
        );
    }
    project.add("//- recipes/_80.hcl\n//- chain/80/main.tf");
    project.run("check app").fails().says("includes may nest at most 64 deep");
    project.run("check --dir chain/0").fails().says("child modules may nest at most 64 deep");
}
