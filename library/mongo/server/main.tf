# What a single host and a replica set have in common. The machine's module gives
# `local.mongo_data_device`, and a release module gives the image and its tuning.

terraform {
  required_providers {
    random = {
      source  = "hashicorp/random"
      version = ">= 3.6, < 4.0"
    }
  }
}

variable "mongo_database" {
  description = "Name of the application's database, and of the user who may read and write it. It is read at the first start only."
  type        = string
  default     = "app"

  validation {
    condition     = can(regex("^[a-z][a-z0-9_]{0,37}$", var.mongo_database)) && !contains(["admin", "config", "local"], var.mongo_database)
    error_message = "Use up to 38 lowercase letters, digits and underscores, and not admin, config or local."
  }
}

resource "random_password" "mongo_root" {
  length  = 40
  special = false
}

resource "random_password" "mongo_user" {
  length  = 40
  special = false
}

locals {
  mongo_credentials = "${var.mongo_database}:${random_password.mongo_user.result}"

  mongo_docker_arguments = [
    "--ulimit", "nofile=64000:64000",
    "--volume", "/srv/mongo/db:/data/db",
  ]

  # With these, the image creates both users when it finds an empty disk.
  mongo_seed_arguments = ["--volume", "/etc/stack/create-user.js:/docker-entrypoint-initdb.d/create-user.js:ro"]
  mongo_seed_environment = {
    MONGO_INITDB_ROOT_USERNAME = "root"
    MONGO_INITDB_ROOT_PASSWORD = random_password.mongo_root.result
    MONGO_INITDB_DATABASE      = var.mongo_database
    MONGO_USER_PASSWORD        = random_password.mongo_user.result
  }

  mongo_files = {
    "/etc/stack/create-user.js" = { mode = "0644", content = file("${path.module}/create-user.js") }
    "/etc/stack/mongo.prepare" = {
      mode = "0644"
      content = templatefile("${path.module}/prepare.sh.tftpl", {
        device    = local.mongo_data_device
        hugepages = local.mongo_hugepages
      })
    }
  }
}

output "mongo_root_password" {
  description = "Password of MongoDB's user `root`."
  value       = random_password.mongo_root.result
  sensitive   = true
}
