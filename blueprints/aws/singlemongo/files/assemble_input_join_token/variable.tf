variable "join_token" {
  description = "Secret with which a node joins the masters."
  type        = string
  sensitive   = true

  validation {
    condition     = can(regex("^[^[:cntrl:]]+$", var.join_token))
    error_message = "Give a token of one line."
  }
}
