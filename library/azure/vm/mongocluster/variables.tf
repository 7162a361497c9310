variable "mongo_count" {
  description = "Number of members. Choose it before the first apply: the set is initiated once, and a change replaces the first member's machine."
  type        = number
  default     = 3

  validation {
    condition     = contains([3, 5, 7], var.mongo_count)
    error_message = "A replica set has 3, 5 or 7 voting members."
  }
}

variable "mongo_size" {
  description = "Size of a MongoDB host. It must take premium disks over SCSI, which the NVMe-only sizes from v6 on do not."
  type        = string
  default     = "Standard_D2s_v5"
}

variable "mongo_disk_gb" {
  description = "Size of MongoDB's data disk, in GiB. It can grow, but not shrink."
  type        = number
  default     = 64
}
