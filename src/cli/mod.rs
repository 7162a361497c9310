//! The command line: one file a command.

mod apply;
mod build;
mod changed;
mod check;
mod choice;
mod color;
mod completions;
mod destroy;
mod doctor;
mod drift;
mod exclude;
mod exec;
mod explain;
mod fetch;
mod fix;
mod fmt;
mod graph;
mod import;
mod init;
mod list;
mod lsp;
mod man;
mod many;
mod mv;
mod new;
mod output;
mod outputs;
mod plan;
mod preview;
mod providers;
mod running;
mod schema;
mod shorthand;
mod status;
mod taint;
mod values;
mod vars;
mod why;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::base::Engine;
use crate::check::Options;
use crate::checkout::Project;
use crate::project::values::Supplied;

/// Assemble staged Terraform from library modules, and check every stage before any plan.
#[derive(Parser)]
#[command(
    name = "assemble",
    version,
    override_usage = "assemble [OPTIONS] <NAME>...\n       assemble [OPTIONS] <COMMAND>"
)]
#[command(after_help = "`assemble NAME...` is short for `assemble build NAME...`.

Examples:
  assemble init                     Start a project from the shipped library
  assemble azure/singlemongolbed    Check a recipe and write its blueprint
  assemble build                    The same for every recipe
  assemble build --check            In CI: fail on a fault or a stale blueprint")]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Write a project with the shipped library and recipes
    Init(init::Init),
    /// Make a project of a repository that symlinks its Terraform files
    Import(import::Import),
    /// Check recipes, or plain Terraform folders, and write nothing
    Check(check::Check),
    /// Check recipes, then write their blueprints
    Build(build::Build),
    /// Show what recipes would create, or what a commit changes, with no engine or credential
    Preview(preview::Preview),
    /// Plan every stage with pending changes, up to the first that cannot be planned yet
    Plan(plan::Plan),
    /// Check, build, and apply the stages in turn, carrying on where the state stands
    Apply(apply::Apply),
    /// Destroy all that a recipe's state holds
    Destroy(destroy::Destroy),
    /// Show how far a recipe's state has got
    Status(status::Status),
    /// Show the outputs in a recipe's state
    Output(outputs::Output),
    /// Show changes made outside Terraform and, separately, unapplied changes; exit with 2 if there are any
    Drift(drift::Drift),
    /// Mark objects to be replaced by the next apply
    Taint(taint::Taint),
    /// Run any engine command on a recipe's stages and state
    Exec(exec::Exec),
    /// Write a recipe with some modules and all that they need
    New(new::New),
    /// Add the modules that recipes lack
    Fix(fix::Fix),
    /// Rename a recipe, with its blueprint, values and local state
    Mv(mv::Mv),
    /// Lay out the library, the recipes and the values as `tofu fmt` does
    Fmt(fmt::Fmt),
    /// Print a commented .tfvars skeleton for a recipe, required values first
    Vars(vars::Vars),
    /// Show the recipes and their variants
    List(list::List),
    /// Show who declares a module or an address, who needs it, and from which stage
    Why(why::Why),
    /// Draw a recipe's modules by stage, with what flows between them, or all recipes by wave
    Graph(graph::Graph),
    /// Say what a diagnostic's code means, and what to do about it
    Explain(explain::Explain),
    /// Download the libraries that recipes pin, and the remote modules that they call
    Fetch(fetch::Fetch),
    /// Store the providers' schemas, so that `check` knows their arguments and attributes
    Schema(schema::Schema),
    /// Renew the blueprints' provider lock files, and the stored schemas with them
    Providers(providers::Providers),
    /// See whether the engine and the project are ready to run
    Doctor(doctor::Doctor),
    /// Serve an editor over standard input and output
    Lsp(lsp::Lsp),
    /// Print a shell's completion script
    Completions(completions::Completions),
    /// Print or install the manual pages
    Man(man::Man),
}

/// The options that every command takes.
#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// Whose rules and binary to use, in place of the recipe's `engine`
    #[arg(long, global = true, value_parser = engine_parser())]
    engine: Option<Engine>,
    /// The engine's program, in place of `tofu` or `terraform` from PATH
    #[arg(long, global = true, value_name = "PROGRAM", env = "ASSEMBLE_ENGINE_PATH")]
    engine_path: Option<PathBuf>,
    /// When to use colours; `auto` heeds NO_COLOR
    #[arg(long, value_name = "WHEN", global = true, default_value = "auto")]
    color: clap::ColorChoice,
}

fn engine_parser() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(Engine::NAMED.map(|(name, _)| name))
        .map(|name| Engine::from_name(&name).unwrap_or_default())
}

impl Global {
    fn project(&self) -> Result<Project> {
        Project::find(Path::new("."))
    }

    fn options(&self) -> Options {
        let environment = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.to_str()?.strip_prefix("TF_VAR_")?.to_owned(), value.to_string_lossy().into_owned()))
        });
        let supplied = Supplied { environment: environment.collect(), ..Supplied::default() };
        Options { engine: self.engine, supplied, ..Options::default() }
    }
}

pub fn run(mut arguments: Vec<OsString>) -> ExitCode {
    let cli = Cli::command();
    let name = shorthand::expand(&cli, &mut arguments);
    let status = execute(&arguments);
    if status != ExitCode::SUCCESS
        && let Some(command) = name.and_then(|name| shorthand::meant_command(&cli, &name))
    {
        output::remark(&format!("help: did you mean the command `assemble {command}`?\n"));
    }
    status
}

fn execute(arguments: &[OsString]) -> ExitCode {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            color::set(color::guess(arguments));
            _ = error.print();
            // Exit status 2 is kept for pending changes, as in Terraform.
            return if error.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        }
    };
    dispatch(cli).unwrap_or_else(|error| {
        output::failure(&error);
        ExitCode::FAILURE
    })
}

fn dispatch(Cli { global, command }: Cli) -> Result<ExitCode> {
    color::set(global.color);
    if let Some(directory) = &global.directory {
        std::env::set_current_dir(directory).with_context(|| format!("cannot enter `{}`", directory.display()))?;
    }
    match command {
        Some(Command::Build(command)) => command.run(&global),
        Some(Command::Check(command)) => command.run(&global),
        Some(Command::Preview(command)) => command.run(&global),
        Some(Command::Fetch(command)) => command.run(&global),
        Some(Command::Schema(command)) => command.run(&global),
        Some(Command::List(command)) => command.run(&global),
        Some(Command::Import(command)) => command.run(&global),
        Some(Command::Explain(command)) => command.run(),
        Some(Command::Vars(command)) => command.run(&global),
        Some(Command::Init(command)) => command.run(),
        Some(Command::New(command)) => command.run(&global),
        Some(Command::Mv(command)) => command.run(&global),
        Some(Command::Providers(command)) => command.run(&global),
        Some(Command::Fix(command)) => command.run(&global),
        Some(Command::Fmt(command)) => command.run(&global),
        Some(Command::Lsp(command)) => command.run(&global),
        Some(Command::Why(command)) => command.run(&global),
        Some(Command::Graph(command)) => command.run(&global),
        Some(Command::Completions(command)) => command.run(),
        Some(Command::Man(command)) => command.run(),
        Some(Command::Plan(command)) => command.run(&global),
        Some(Command::Apply(command)) => command.run(&global),
        Some(Command::Destroy(command)) => command.run(&global),
        Some(Command::Drift(command)) => command.run(&global),
        Some(Command::Status(command)) => command.run(&global),
        Some(Command::Output(command)) => command.run(&global),
        Some(Command::Taint(command)) => command.run(&global),
        Some(Command::Exec(command)) => command.run(&global),
        Some(Command::Doctor(command)) => command.run(&global),
        None => output::print(&Cli::command().render_help().ansi().to_string()).map(|()| ExitCode::SUCCESS),
    }
}
