variable "master_addon" {
  description = "More containers, files by path, and systemd units to enable on each master. A recipe binds it to an add-on module."
  type = object({
    containers = optional(map(object({ arguments = list(string), environment = map(string) })), {})
    files      = optional(map(object({ mode = string, content = string })), {})
    units      = optional(list(string), [])
  })
  default   = {}
  sensitive = true
}
