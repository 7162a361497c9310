variable "master_url" {
  description = "URL of the masters that the nodes join."
  type        = string

  validation {
    condition     = can(regex("^https?://[^[:cntrl:] ]+$", var.master_url))
    error_message = "Give an http:// or https:// URL."
  }
}
