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

resource "random_password" "join_token" {
  length  = 48
  special = false
}

data "cloudinit_config" "master" {
  gzip = false

  part {
    content_type = "text/cloud-config"
    content = templatefile("${path.module}/../shared/cloud-config.yaml.tftpl", {
      containers = merge(var.master_addon.containers, {
        master = {
          arguments = ["--publish", "80:${var.master_port}", var.master_image]
          environment = merge(var.master_environment, {
            MONGODB_URI = var.mongodb_uri
            JOIN_TOKEN  = random_password.join_token.result
          })
        }
      })
      files = var.master_addon.files
      units = var.master_addon.units
    })
  }
}

output "join_token" {
  description = "Secret with which a node joins the masters."
  value       = random_password.join_token.result
  sensitive   = true
}
