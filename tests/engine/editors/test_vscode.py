"""`assemble lsp` under pytest-lsp, which holds each answer against the capabilities that VS Code declares."""

import asyncio
import os
from collections.abc import AsyncIterator
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

ROOT = Path.cwd()
FILE = ROOT / "library/local/cluster/main.tf"
DOCUMENT = types.TextDocumentIdentifier(uri=FILE.as_uri())

pytestmark = pytest.mark.asyncio


@pytest_lsp.fixture(config=ClientServerConfig(server_command=[os.environ["ASSEMBLE"], "lsp", "--stdio"]))
async def client(lsp_client: LanguageClient) -> AsyncIterator[None]:
    folder = types.WorkspaceFolder(uri=ROOT.as_uri(), name="project")
    capabilities = client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(types.InitializeParams(capabilities=capabilities, workspace_folders=[folder]))
    yield
    await lsp_client.shutdown_session()


async def open_with(client: LanguageClient, marked: str) -> types.Position:
    """Opens the file with one more line, and gives the place of the `|` in that."""
    saved = FILE.read_text()
    text = saved + marked.replace("|", "")
    item = types.TextDocumentItem(uri=DOCUMENT.uri, language_id="terraform", version=1, text=text)
    client.text_document_did_open(types.DidOpenTextDocumentParams(text_document=item))
    async with asyncio.timeout(60):
        while DOCUMENT.uri not in client.diagnostics:
            await asyncio.sleep(0.01)
    return types.Position(line=saved.count("\n"), character=marked.index("|"))


async def test_a_finding_and_its_fixes(client: LanguageClient) -> None:
    await open_with(client, "locals { a = |var.database_ulr }")
    [found] = client.diagnostics[DOCUMENT.uri]
    assert found.code == "undeclared-reference"
    context = types.CodeActionContext(diagnostics=[found])
    actions = await client.text_document_code_action_async(types.CodeActionParams(DOCUMENT, found.range, context))
    assert [action.title.split()[0] for action in actions] == ["Change", "Silence"]


async def test_completion_and_signature_help(client: LanguageClient) -> None:
    at = await open_with(client, "locals { a = upper(var.|")
    found = await client.text_document_completion_async(types.CompletionParams(text_document=DOCUMENT, position=at))
    assert "database_url" in [item.label for item in found.items]
    assert any(item.command for item in found.items)
    shown = await client.text_document_signature_help_async(types.SignatureHelpParams(DOCUMENT, at))
    assert shown.signatures[0].label.startswith("upper(")


async def test_hover_and_navigation(client: LanguageClient) -> None:
    at = await open_with(client, "locals { a = terraform_data.net|work.id }")
    hover = await client.text_document_hover_async(types.HoverParams(DOCUMENT, at))
    assert "**local/demo**" in hover.contents.value
    [target] = await client.text_document_definition_async(types.DefinitionParams(DOCUMENT, at))
    assert target.uri == (ROOT / "library/local/network/main.tf").as_uri()
    context = types.ReferenceContext(include_declaration=True)
    assert target in await client.text_document_references_async(types.ReferenceParams(context, DOCUMENT, at))
    assert await client.text_document_prepare_rename_async(types.PrepareRenameParams(DOCUMENT, at))
    edit = await client.text_document_rename_async(types.RenameParams(DOCUMENT, at, "backbone"))
    assert "moved {" in edit.changes[target.uri][-1].new_text


async def test_symbols_and_formatting(client: LanguageClient) -> None:
    await open_with(client, "locals { |last=1 }")
    outline = await client.text_document_document_symbol_async(types.DocumentSymbolParams(DOCUMENT))
    assert outline[-1].name == "local.last"
    found = await client.workspace_symbol_async(types.WorkspaceSymbolParams("local.last"))
    assert found[0].location.uri == DOCUMENT.uri
    options = types.FormattingOptions(tab_size=2, insert_spaces=True)
    [edit] = await client.text_document_formatting_async(types.DocumentFormattingParams(DOCUMENT, options))
    assert edit.new_text == "locals { last = 1 }"
