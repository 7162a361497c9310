-- For Neovim 0.11 or later. Save it as `lsp/assemble.lua` in your configuration folder, and call
-- `vim.lsp.enable("assemble")` in `init.lua`.

---@type vim.lsp.Config
return {
  cmd = { "assemble", "lsp" },
  filetypes = { "terraform", "terraform-vars", "opentofu", "opentofu-vars", "tf", "hcl", "tftpl" },
  root_markers = { "recipes", ".git" },
}
