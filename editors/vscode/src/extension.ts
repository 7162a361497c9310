import { commands, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

// By name, not by language, so that it works with any extension for Terraform's syntax, or with none.
const PATTERNS: readonly string[] = ["**/*.{tf,tofu,tfvars,tftpl,tpl}", "**/*.{tf,tofu,tfvars}.json", "**/recipes/**/*.hcl"];

let client: LanguageClient | undefined;

async function start(): Promise<void> {
  const command: string = workspace.getConfiguration("assemble").get("path", "assemble");
  const documentSelector = PATTERNS.map((pattern) => ({ scheme: "file", pattern }));
  client = new LanguageClient("assemble", "assemble", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    void window.showErrorMessage(`Cannot start "${command} lsp". Install assemble, or set "assemble.path".`);
  }
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  if (running?.isRunning() === true) {
    await running.dispose();
  }
}

async function restart(): Promise<void> {
  await deactivate();
  await start();
}

export async function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    commands.registerCommand("assemble.restart", restart),
    workspace.onDidChangeConfiguration(async (change): Promise<void> => {
      if (change.affectsConfiguration("assemble.path")) {
        await restart();
      }
    }),
  );
  await start();
}
