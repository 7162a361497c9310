variable "database_url" {
  description = "Where the cluster keeps its data."
  type        = string
}

resource "terraform_data" "cluster" {
  input            = "${var.name}-cluster"
  triggers_replace = var.database_url
}

output "cluster_name" {
  description = "The name under which workers find the cluster."
  value       = terraform_data.cluster.output
}
