terraform {
  required_providers {
    cloudinit = {
      source  = "hashicorp/cloudinit"
      version = ">= 2.3, < 3.0"
    }
  }
}

variable "mongo_addon" {
  description = "More containers, files by path, and systemd units to enable on the MongoDB host. A recipe binds it to an add-on module."
  type = object({
    containers = optional(map(object({ arguments = list(string), environment = map(string) })), {})
    files      = optional(map(object({ mode = string, content = string })), {})
    units      = optional(list(string), [])
  })
  default   = {}
  sensitive = true
}

data "cloudinit_config" "mongo" {
  gzip = false

  part {
    content_type = "text/cloud-config"
    content = templatefile("${path.module}/../shared/cloud-config.yaml.tftpl", {
      containers = merge(var.mongo_addon.containers, {
        mongo = {
          arguments = concat(
            local.mongo_docker_arguments,
            local.mongo_seed_arguments,
            ["--publish", "27017:27017", var.mongo_image, "--auth"],
          )
          environment = merge(local.mongo_release_environment, local.mongo_seed_environment)
        }
      })
      files = merge(var.mongo_addon.files, local.mongo_files)
      units = var.mongo_addon.units
    })
  }
}
