variable "master_count" {
  description = "Number of masters."
  type        = number
  default     = 2

  validation {
    condition     = contains(range(1, 101), var.master_count)
    error_message = "Give a whole number from 1 to 100."
  }
}

variable "master_size" {
  description = "Machine type of a master."
  type        = string
  default     = "e2-medium"
}
