variable "mongo_members" {
  description = "IPv4 addresses of the replica set's members. The first one creates the users and initiates the set."
  type        = list(string)

  validation {
    condition     = alltrue([for address in var.mongo_members : can(cidrnetmask("${address}/32"))])
    error_message = "Give IPv4 addresses."
  }
}
