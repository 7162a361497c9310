//! How time and memory grow with the input.

use crate::common::Sandbox;
use crate::timing::{medians, peak_memory, row, run};

/// Recipes with one module of 20 resources a stage. Each resource reads a variable, a local and the one before it.
pub fn synthetic(recipes: usize, stages: usize) -> Sandbox {
    let project = Sandbox::project("");
    for recipe in 0..recipes {
        let mut manifest = String::new();
        for stage in 0..stages {
            let mut text = format!(
                "variable \"name_{stage}\" {{\n  type = string\n}}\n\nlocals {{\n  tags_{stage} = {{ stage = {stage} }}\n}}\n"
            );
            for number in stage * 20..(stage + 1) * 20 {
                let earlier =
                    number.checked_sub(1).map_or("null".to_owned(), |earlier| format!("terraform_data.r{earlier}.id"));
                text += &format!(
                    "\nresource \"terraform_data\" \"r{number}\" {{\n  input = {{\n    name = \"${{var.name_{stage}}}-{number}\"\n    \
                     tags = local.tags_{stage}\n  }}\n  triggers_replace = [{earlier}]\n}}\n"
                );
            }
            project.write(&format!("library/r{recipe}/m{stage}/main.tf"), text);
            manifest += &format!("stage \"s{stage}\" {{\n  modules = [\"r{recipe}/m{stage}\"]\n}}\n");
        }
        project.write(&format!("recipes/r{recipe}.hcl"), manifest);
    }
    project
}

/// Times a command on an input, and on one of a tenth its size.
fn growth(command: &str, what: &str, make: impl Fn(usize) -> Sandbox, size: usize, rounds: usize) {
    let [large, small] = [size, size / 10].map(make);
    let [ours, theirs] =
        medians(rounds, [&mut run(large.command(command), &[0]), &mut run(small.command(command), &[0])]);
    row(&format!("`{command}` of {size} {what}"), ours, "a tenth of that", theirs);
}

/// A project of one recipe with one module, which can call `./child`.
fn one_module(text: &str) -> Sandbox {
    let project = Sandbox::project("//- recipes/r.hcl\nstage \"s\" { modules = [\"m\"] }");
    project.write("library/m/main.tf", text);
    let child = "variable \"name\" { type = string }\nresource \"terraform_data\" \"r\" { input = upper(var.name) }\n\
                 output \"name\" { value = terraform_data.r.input }\n";
    project.write("library/m/child/main.tf", child);
    project
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

/// A local map with this many keys.
fn table(count: usize) -> String {
    format!("locals {{\ntable = {{\n{}}}\n}}\n", lines(count, |n| format!("k{n} = \"v{n}\"")))
}

/// Each key of a map is read by a local value of its own, by index or with `lookup`.
fn look_ups(count: usize) -> Sandbox {
    let read = |n: usize| match n % 2 {
        0 => format!("l{n} = local.table[\"k{n}\"]"),
        _ => format!("l{n} = lookup(local.table, \"k{n}\", null)"),
    };
    one_module(&format!("{}locals {{\n{}}}\n", table(count), lines(count, read)))
}

/// Half are of one resource, and each of the others reads one of those.
fn instances(count: usize) -> Sandbox {
    let resource = |name: &str, input: &str| {
        format!("resource \"terraform_data\" \"{name}\" {{\nfor_each = local.table\ninput = {input}\n}}\n")
    };
    one_module(&(table(count / 2) + &resource("a", "each.value") + &resource("b", "terraform_data.a[each.key].input")))
}

/// Each call is given the output of the one before.
fn module_calls(count: usize) -> Sandbox {
    one_module(&lines(count, |n| {
        let name = n.checked_sub(1).map_or("\"first\"".to_owned(), |earlier| format!("module.m{earlier}.name"));
        format!("module \"m{n}\" {{\nsource = \"./child\"\nname = {name}\n}}")
    }))
}

/// Chains of 64 local values, of which each is twice the size of the one before.
fn doubling() -> Sandbox {
    let kinds = [
        ("[1]", "concat(@, @)"),
        ("\"x\"", "\"${@}${@}\""),
        ("1", "{ a = @, b = @ }"),
        ("[1]", "flatten([for _ in [1, 2] : @])"),
        ("\"x\"", "jsonencode([@, @])"),
    ];
    let chains = kinds.iter().enumerate().map(|(kind, (first, step))| {
        let link = |n: usize| format!("l{kind}_{} = {}", n + 1, step.replace('@', &format!("local.l{kind}_{n}")));
        format!("locals {{\nl{kind}_0 = {first}\n{}}}\n", lines(64, link))
    });
    one_module(&chains.collect::<String>())
}

/// Prints its rows, and gives what it has to say of memory. It must come before any engine runs.
pub fn measure() -> String {
    growth("check", "states with dependencies", |states| crate::estate::services(states / 4), 1000, 21);
    let estate = peak_memory();
    growth("check", "modules of 20 resources, 20 to a recipe", |modules| synthetic(modules / 20, 20), 10_000, 9);
    let modules = peak_memory();
    let chains = doubling();
    let [doubled] = medians(3, [&mut run(chains.command("check"), &[0])]);
    let peak = peak_memory();
    growth("check", "stages in one recipe", |stages| synthetic(1, stages), 900, 41);
    growth("check", "look-ups in a map of as many keys", look_ups, 20_000, 41);
    growth("check", "instances", instances, 50_000, 41);
    growth("check", "module calls", module_calls, 10_000, 41);
    growth("preview", "instances", instances, 10_000, 41);
    format!(
        "The 1000 states took at most {estate} MiB, and the 10000 modules {modules} MiB.\n\
         Five chains of values that double 64 times took {doubled:.0} ms and at most {peak} MiB."
    )
}
