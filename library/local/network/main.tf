# The `local` modules only pretend: each object is a `terraform_data`, which lives in the state alone.

terraform {
  required_version = ">= 1.6"
}

variable "name" {
  description = "Starts the name of everything in the demo."
  type        = string
  default     = "demo"
}

variable "network_cidr" {
  description = "The address range of the network."
  type        = string
  default     = "10.0.0.0/24"
}

resource "terraform_data" "network" {
  input = var.network_cidr
}
