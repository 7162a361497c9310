variable "zones" {
  description = "Availability zones that the machines are spread over. Empty for a region without zones."
  type        = list(string)
  default     = ["1", "2", "3"]
}

variable "vm_image" {
  description = "Marketplace image of every machine: a generation 2 Ubuntu."
  type        = object({ publisher = string, offer = string, sku = string, version = string })
  default     = { publisher = "Canonical", offer = "ubuntu-24_04-lts", sku = "server", version = "latest" }
}

locals {
  # `element` picks a machine's zone from this, and cannot pick from an empty list.
  vm_zones = coalescelist(var.zones, [null])
}
