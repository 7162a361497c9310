variable "zone_letters" {
  description = "Letters of the region's zones that the machines are spread over."
  type        = list(string)
  default     = ["b", "c"]

  validation {
    condition     = length(var.zone_letters) > 0 && length(distinct(var.zone_letters)) == length(var.zone_letters)
    error_message = "Give at least one zone, and name each once."
  }
}

variable "vm_image" {
  description = "Ubuntu image, or image family, of every machine."
  type        = string
  default     = "ubuntu-os-cloud/ubuntu-2404-lts-amd64"
}

locals {
  vm_zones = [for letter in var.zone_letters : "${var.region}-${letter}"]

  vm_metadata = {
    ssh-keys               = "ubuntu:${trimspace(var.ssh_public_key)}"
    block-project-ssh-keys = "true"
  }
}
