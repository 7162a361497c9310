variable "worker_count" {
  description = "How many workers join the cluster."
  type        = number
  default     = 2
}

variable "join_token" {
  description = "The secret with which a worker joins."
  type        = string
  sensitive   = true
}

resource "terraform_data" "worker" {
  count = var.worker_count

  input = "${terraform_data.cluster.output}-worker-${count.index}"
  # Not in `input`, which a plan would show again as `output`.
  triggers_replace = var.join_token
}

output "worker_names" {
  description = "The workers that have joined."
  value       = terraform_data.worker[*].output
}
