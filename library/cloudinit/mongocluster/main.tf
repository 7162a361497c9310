terraform {
  required_providers {
    cloudinit = {
      source  = "hashicorp/cloudinit"
      version = ">= 2.3, < 3.0"
    }
    random = {
      source  = "hashicorp/random"
      version = ">= 3.6, < 4.0"
    }
  }
}

variable "mongo_members" {
  description = "IPv4 addresses of the replica set's members. The first one creates the users and initiates the set."
  type        = list(string)

  validation {
    condition     = alltrue([for address in var.mongo_members : can(cidrnetmask("${address}/32"))])
    error_message = "Give IPv4 addresses."
  }
}

resource "random_password" "mongo_key" {
  length  = 756
  special = false
}

locals {
  mongo_replica_set = "rs0"

  mongo_initiate_files = {
    "/etc/systemd/system/mongo-initiate.service" = { mode = "0644", content = file("${path.module}/mongo-initiate.service") }
    "/etc/stack/initiate.js" = {
      mode = "0644"
      content = templatefile("${path.module}/initiate.js.tftpl", {
        replica_set = local.mongo_replica_set
        members     = var.mongo_members
      })
    }
  }
}

# Only the first member is seeded: a set cannot be initiated while another member holds data.
data "cloudinit_config" "mongocluster" {
  count = length(var.mongo_members)

  gzip = false

  part {
    content_type = "text/cloud-config"
    content = templatefile("${path.module}/../shared/cloud-config.yaml.tftpl", {
      containers = {
        mongo = {
          arguments = concat(
            local.mongo_docker_arguments,
            count.index == 0 ? local.mongo_seed_arguments : [],
            count.index == 0 ? ["--volume", "/etc/stack/initiate.js:/etc/initiate.js:ro"] : [],
            # On the host's network, a member finds its own address in the set's configuration.
            ["--network", "host", "--volume", "/etc/stack/mongo.key:/etc/mongo.key:ro"],
            [var.mongo_image, "--auth", "--keyFile", "/etc/mongo.key", "--replSet", local.mongo_replica_set],
          )
          environment = merge(local.mongo_release_environment, count.index == 0 ? local.mongo_seed_environment : {})
        }
      }
      files = merge(
        local.mongo_files,
        count.index == 0 ? local.mongo_initiate_files : {},
        { "/etc/stack/mongo.key" = { mode = "0400", content = random_password.mongo_key.result } },
      )
      units = count.index == 0 ? ["mongo-initiate.service"] : []
    })
  }
}
