variable "mongo_size" {
  description = "Instance type of the MongoDB host. It must be a Nitro type, whose disks are NVMe."
  type        = string
  default     = "t3.medium"
}

variable "mongo_disk_gb" {
  description = "Size of MongoDB's data disk, in GiB. It can grow, but not shrink."
  type        = number
  default     = 64
}

variable "mongo_instance_profile" {
  description = "Name of the MongoDB host's instance profile. When null, the host has no role."
  type        = string
  default     = null
}
