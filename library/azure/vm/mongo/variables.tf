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
