//! Real clients of the language server, and the extension for VS Code.

use std::path::PathBuf;
use std::process::Command;

use crate::common::{ASSEMBLE, Run, Sandbox, repository};
use crate::tools::{conda, installed, pip};

fn path_with(folder: PathBuf) -> std::ffi::OsString {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&inherited))).unwrap()
}

fn neovim() -> PathBuf {
    conda("neovim", &["nvim=0.12"])
}

/// The shipped project in a folder with a space and an accent, and a program that is set to run there.
fn in_project(program: PathBuf) -> (Sandbox, Command) {
    let sandbox = Sandbox::new("");
    for folder in ["library", "recipes"] {
        sandbox.copy_in(&repository().join(folder), &format!("mon projet é/{folder}"));
    }
    sandbox.link("bin/assemble", ASSEMBLE);
    let mut command = sandbox.program(program);
    command.current_dir(sandbox.path("mon projet é")).env("PATH", path_with(sandbox.path("bin")));
    for name in ["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"] {
        command.env(name, sandbox.path("home"));
    }
    (sandbox, command)
}

#[test]
fn neovim_shows_findings_completes_jumps_fixes_and_renames() {
    let (sandbox, mut neovim) = in_project(neovim().join("bin/nvim"));
    neovim.args(["--headless", "--clean", "-n", "-l"]);
    neovim.args(["tests/engine/editors/drive.lua", "editors/neovim/assemble.lua"].map(|it| repository().join(it)));
    Run::of(&mut neovim).succeeds().says("driven");
    assert!(sandbox.read("mon projet é/library/local/network/main.tf").contains("to   = terraform_data.backbone"));
    Run::of(sandbox.command("check --strict -C").arg("mon projet é")).succeeds();
}

#[test]
fn lua_passes_its_formatter_and_its_language_servers_check() {
    let (tools, sandbox) = (conda("lua", &["stylua", "lua-language-server"]), Sandbox::new(""));
    for file in ["tests/engine/editors/drive.lua", "editors/neovim/assemble.lua"] {
        sandbox.write(&format!("lua/{file}"), std::fs::read(repository().join(file)).unwrap());
    }
    let mut stylua = sandbox.program(tools.join("bin/stylua"));
    Run::of(stylua.args(["--check", "--indent-type=Spaces", "--indent-width=2", "lua"])).succeeds();
    let runtime = neovim().join("share/nvim/runtime/lua");
    let settings = serde_json::json!({ "runtime.version": "LuaJIT", "workspace.library": [runtime] });
    sandbox.write("lua/.luarc.json", settings.to_string());
    let mut checker = sandbox.program(tools.join("bin/lua-language-server"));
    checker.arg("--check").arg(sandbox.path("lua")).arg("--logpath").arg(sandbox.path("log"));
    Run::of(checker.arg("--metapath").arg(sandbox.path("meta"))).succeeds().says("no problems found");
}

#[test]
fn every_answer_suits_the_capabilities_of_vs_code() {
    let (_sandbox, mut pytest) = in_project(pip("pytest-lsp", "pytest-lsp==1.0.1").join("bin/pytest"));
    pytest.args(["-q", "-p", "no:cacheprovider", "-W", "error::pytest_lsp.LspSpecificationWarning"]);
    pytest.arg(repository().join("tests/engine/editors/test_vscode.py"));
    Run::of(pytest.env("ASSEMBLE", ASSEMBLE).env("PYTHONDONTWRITEBYTECODE", "1")).succeeds().says("4 passed");
}

/// It leaves `target/tmp/assemble.vsix`.
#[test]
fn the_extension_passes_its_linters_and_is_packaged() {
    let (source, node) = (repository().join("editors/vscode"), conda("node", &["nodejs=22"]).join("bin"));
    let npm = |folder: &std::path::Path, arguments: &str| {
        let mut command = Command::new(node.join("npm"));
        Run::of(command.args(arguments.split(' ')).current_dir(folder).env("PATH", path_with(node.clone()))).succeeds()
    };
    let copy = |files: &[&str], to: &std::path::Path| {
        for file in files {
            std::fs::create_dir_all(to.join(file).parent().unwrap()).unwrap();
            std::fs::copy(source.join(file), to.join(file)).unwrap();
        }
    };
    let packages = installed("vscode", &std::fs::read_to_string(source.join("package-lock.json")).unwrap(), |folder| {
        copy(&["package.json", "package-lock.json", ".npmrc"], folder);
        npm(folder, "ci --no-audit --no-fund");
    });
    let sandbox = Sandbox::new("");
    copy(&["package.json", "README.md", "tsconfig.json", "eslint.config.mjs", "src/extension.ts"], sandbox.root());
    sandbox.link("node_modules", packages.join("node_modules"));
    npm(sandbox.root(), "run check");
    npm(sandbox.root(), "run package").says("extension.js");
    std::fs::copy(sandbox.path("assemble.vsix"), PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("assemble.vsix"))
        .unwrap();
}
