//! Runs the real binary in a temporary folder. Both test suites share this, and neither uses all of it.
#![allow(dead_code)]

pub mod conformance;
pub mod editor;
pub mod fixtures;
pub mod generated;
pub mod spacing;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

pub const ASSEMBLE: &str = env!("CARGO_BIN_EXE_assemble");

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The files of example values for a shipped recipe: its cloud's, and then its own.
pub fn example_values(recipe: &str) -> Vec<PathBuf> {
    let names = [recipe.split('/').next().unwrap(), recipe];
    names
        .iter()
        .map(|name| repository().join(format!("tests/previews/{name}.tfvars")))
        .filter(|it| it.exists())
        .collect()
}

pub struct Sandbox {
    folder: TempDir,
    env: Vec<(OsString, OsString)>,
}

impl Sandbox {
    /// A folder with the files of a fixture, in which each `//- path` line starts a file.
    pub fn new(fixture: &str) -> Self {
        let sandbox = Self { folder: TempDir::new().unwrap(), env: Vec::new() };
        sandbox.add(fixture);
        sandbox
    }

    /// The same, with the folders that make it a project.
    pub fn project(fixture: &str) -> Self {
        let sandbox = Self::new(fixture);
        fs::create_dir_all(sandbox.path("library")).unwrap();
        fs::create_dir_all(sandbox.path("recipes")).unwrap();
        sandbox
    }

    /// A copy of the shipped library and recipes.
    pub fn shipped() -> Self {
        let sandbox = Self::new("");
        for folder in ["library", "recipes"] {
            sandbox.copy_in(&repository().join(folder), folder);
        }
        sandbox
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Adds a fixture's files. The indentation of its first marker is taken off every line.
    pub fn add(&self, fixture: &str) {
        let indent = fixture.lines().find_map(|line| line.find("//- ")).unwrap_or(0);
        let mut files: Vec<(&str, String)> = Vec::new();
        for line in fixture.trim_end().lines().map(|line| line.get(indent..).unwrap_or("")) {
            match (line.strip_prefix("//- "), files.last_mut()) {
                (Some(path), _) => files.push((path, String::new())),
                (None, Some((_, text))) => text.extend([line, "\n"]),
                (None, None) => assert_eq!(line, "", "a fixture starts with a `//- path` line"),
            }
        }
        files.iter().for_each(|(path, text)| self.write(path, text));
    }

    pub fn copy_in(&self, from: &Path, to: &str) {
        for entry in WalkDir::new(from).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
            let target = self.path(to).join(entry.path().strip_prefix(from).unwrap());
            fs::create_dir_all(target.parent().unwrap()).unwrap();
            fs::copy(entry.path(), target).unwrap();
        }
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no `{old}`");
        self.write(path, text.replacen(old, new, 1));
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    /// Every file below a folder, by its path in it.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, String> {
        tree(&self.path(folder))
    }

    /// Any program, set to run here with none of the caller's engine settings or credentials.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let foreign = ["TF_", "ASSEMBLE_", "KONTERRAFORM_", "AWS_", "ARM_", "GOOGLE_", "GIT_", "CLICOLOR", "NO_COLOR"];
        for (name, _) in std::env::vars().filter(|(name, _)| foreign.iter().any(|prefix| name.starts_with(prefix))) {
            command.env_remove(name);
        }
        command.env("CHECKPOINT_DISABLE", "1").env("AWS_EC2_METADATA_DISABLED", "true");
        command.env("ASSEMBLE_CACHE_DIR", self.path(".cache"));
        command.envs(self.env.iter().cloned()).current_dir(self.root()).stdin(Stdio::null());
        command
    }

    /// `assemble`, with arguments that are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(ASSEMBLE);
        command.args(arguments.split_whitespace());
        command
    }

    /// `assemble preview` of a shipped recipe, with its example values.
    pub fn preview_example(&self, recipe: &str, flags: &str) -> Run {
        let mut command = self.command(&format!("preview {recipe} {flags}"));
        for path in example_values(recipe) {
            command.arg("--var-file").arg(path);
        }
        Run::of(&mut command).succeeds()
    }

    /// The names of the project's recipes.
    pub fn recipes(&self) -> Vec<String> {
        let list = self.run("list --format json").json();
        list["recipes"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_owned()).collect()
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// `git`, with none of the user's settings.
    pub fn git(&self, arguments: &str) -> Run {
        let mut command = self.program("git");
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
        Run::of(command.args(arguments.split(' ')))
    }

    /// Each finding of a command, as `error code file:line`. The exit status must agree with them.
    #[track_caller]
    pub fn findings(&self, arguments: &str) -> Vec<String> {
        let run = self.run(&format!("{arguments} --format json"));
        let report = run.json();
        assert_eq!(run.code, if report["valid"] == true { 0 } else { 1 }, "{run}");
        let brief = |found: &Value| {
            let text = |key: &str| found[key].as_str().unwrap().to_owned();
            format!("{} {} {}:{}", text("severity"), text("code"), text("file"), found["line"])
        };
        report["diagnostics"].as_array().unwrap().iter().map(brief).collect()
    }
}

pub fn tree(folder: &Path) -> BTreeMap<String, String> {
    let files = WalkDir::new(folder).into_iter().filter_map(Result::ok).filter(|entry| entry.file_type().is_file());
    let read = |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    files.map(|entry| (entry.path().strip_prefix(folder).unwrap().display().to_string(), read(entry.path()))).collect()
}

/// A finished process. `code` is -1 when a signal ended it.
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program())).into()
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, 0, "{self}");
        self
    }

    #[track_caller]
    pub fn fails(self) -> Self {
        assert_eq!(self.code, 1, "{self}");
        self
    }

    /// Asserts that stdout or stderr holds this text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no `{text}` in {self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "`{text}` is in {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self}"))
    }
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exit {}\n--- stdout\n{}--- stderr\n{}", self.code, self.stdout, self.stderr)
    }
}
