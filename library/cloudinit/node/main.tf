terraform {
  required_providers {
    cloudinit = {
      source  = "hashicorp/cloudinit"
      version = ">= 2.3, < 3.0"
    }
  }
}

data "cloudinit_config" "node" {
  gzip = false

  part {
    content_type = "text/cloud-config"
    content = templatefile("${path.module}/../shared/cloud-config.yaml.tftpl", {
      containers = {
        node = {
          arguments = ["--publish", "80:${var.node_port}", var.node_image]
          environment = merge(var.node_environment, {
            MASTER_URL = var.master_url
            JOIN_TOKEN = var.join_token
          })
        }
      }
      files = {}
      units = []
    })
  }
}
