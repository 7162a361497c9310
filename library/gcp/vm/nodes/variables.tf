variable "node_count" {
  description = "Number of nodes."
  type        = number
  default     = 2

  validation {
    condition     = contains(range(1, 101), var.node_count)
    error_message = "Give a whole number from 1 to 100."
  }
}

variable "node_size" {
  description = "Machine type of a node."
  type        = string
  default     = "e2-medium"
}
