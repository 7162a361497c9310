-- Drives `assemble lsp` from a headless Neovim, with the shipped settings, in a copy of the shipped project.

vim.lsp.config("assemble", dofile(arg[1]))
vim.lsp.enable("assemble")
vim.cmd("filetype on")

local function wait(what, is_done)
  assert(vim.wait(60000, is_done, 10), "no " .. what)
end

local function text(file)
  return table.concat(vim.api.nvim_buf_get_lines(vim.fn.bufnr(file), 0, -1, false), "\n")
end

local function open(file)
  vim.cmd.edit(file)
  wait("client", function()
    return #vim.lsp.get_clients({ bufnr = 0, name = "assemble" }) == 1
  end)
end

local function go_to(excerpt)
  assert(vim.fn.search("\\V" .. excerpt, "cew") > 0, "no " .. excerpt)
end

local file = "library/local/cluster/main.tf"
open(file)
local buffer = vim.api.nvim_get_current_buf()
local function findings()
  return vim.diagnostic.get(buffer)
end

-- Diagnostics, at the right bytes after a character of two UTF-16 units.
local line = 'locals { odd = ["😀", var.database_ulr] }'
vim.api.nvim_buf_set_lines(0, -1, -1, false, { line })
wait("finding", function()
  return #findings() == 1
end)
local found = findings()[1]
assert(
  found.code == "undeclared-reference" and found.message:find("stage `cluster` of local/demo", 1, true),
  found.message
)
assert(line:sub(found.col + 1, found.end_col) == "var.database_ulr")

-- A quick fix.
go_to("database_ulr")
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.title == "Change to `var.database_url`"
  end,
})
wait("fix", function()
  return #findings() == 0 and text(file):find('"😀", var.database_url]', 1, true) ~= nil
end)

-- Completion, in a block that does not parse.
vim.api.nvim_buf_set_lines(0, -1, -1, false, { "locals {", "  half = upper(var.data" })
local at = { line = vim.api.nvim_buf_line_count(0) - 1, character = 23 }
local client = vim.lsp.get_clients({ bufnr = 0 })[1]
local document = vim.lsp.util.make_text_document_params()
local list =
  client:request_sync("textDocument/completion", { textDocument = document, position = at }, 60000, buffer).result
local item = vim.iter(list.items):find(function(it)
  return it.label == "database_url"
end)
assert(item, vim.inspect(list))
vim.lsp.util.apply_text_edits({ item.textEdit }, buffer, client.offset_encoding)
assert(vim.endswith(text(file), "upper(var.database_url"))

-- A definition in another fragment.
vim.api.nvim_buf_set_lines(0, -3, -1, false, { "locals { far = terraform_data.network.id }" })
go_to("far = terraform_data.net")
vim.lsp.buf.definition()
local other = "library/local/network/main.tf"
wait("jump", function()
  return vim.endswith(vim.api.nvim_buf_get_name(0), other)
end)
assert(vim.startswith(vim.api.nvim_get_current_line(), 'resource "terraform_data" "network"'))

-- A rename, which the test then holds against `check`.
open(other)
vim.lsp.buf.rename("backbone")
wait("rename", function()
  return text(file):find("far = terraform_data.backbone.id", 1, true) ~= nil
end)
vim.cmd("silent wall")
io.write("driven\n")
