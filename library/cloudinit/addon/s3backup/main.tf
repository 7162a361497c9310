# Timers on the MongoDB host that send dumps and logs to `local.backup_bucket`, in
# `local.backup_region`, with the machine's own role.

variable "backup_schedule" {
  description = "When MongoDB is dumped, as a systemd calendar event in UTC."
  type        = string
  default     = "*-*-* 03:00:00"

  validation {
    condition     = can(regex("^[A-Za-z0-9*][A-Za-z0-9*:,./~ -]*$", var.backup_schedule))
    error_message = "Give a systemd calendar event, such as daily or *-*-* 03:00:00."
  }
}

variable "backup_image" {
  description = "Container image of the AWS command line, which uploads dumps and logs."
  type        = string
  default     = "amazon/aws-cli:latest"

  validation {
    condition     = can(regex("^[a-z0-9][A-Za-z0-9._/:@-]*$", var.backup_image))
    error_message = "Give an image reference, such as amazon/aws-cli:latest."
  }
}

locals {
  backup_addon = {
    files = {
      "/usr/local/sbin/archive" = { mode = "0755", content = file("${path.module}/archive.sh") }
      "/etc/stack/archive.env" = {
        mode    = "0600"
        content = "BUCKET=${local.backup_bucket}\nAWS_REGION=${local.backup_region}\nIMAGE=${var.backup_image}\n"
      }
      "/etc/stack/mongodump.yaml"            = { mode = "0600", content = yamlencode({ password = random_password.mongo_root.result }) }
      "/etc/systemd/system/archive@.service" = { mode = "0644", content = file("${path.module}/archive.service") }
      "/etc/systemd/system/archive-backups.timer" = {
        mode    = "0644"
        content = templatefile("${path.module}/archive.timer.tftpl", { kind = "backups", schedule = var.backup_schedule })
      }
      "/etc/systemd/system/archive-logs.timer" = {
        mode    = "0644"
        content = templatefile("${path.module}/archive.timer.tftpl", { kind = "logs", schedule = "hourly" })
      }
    }
    units = ["archive-backups.timer", "archive-logs.timer"]
  }
}
