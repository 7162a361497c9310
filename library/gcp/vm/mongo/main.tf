# A fixed address, so that replacing this machine does not replace the masters.
resource "google_compute_address" "mongo" {
  name         = "${var.name}-mongo"
  address_type = "INTERNAL"
  subnetwork   = google_compute_subnetwork.machines.id
}

# The data has a disk of its own, which outlives a replaced machine.
resource "google_compute_disk" "mongo" {
  name = "${var.name}-mongo-data"
  zone = local.vm_zones[0]
  type = "pd-balanced"
  size = var.mongo_disk_gb

  depends_on = [google_project_service.compute]
}

locals {
  mongo_data_device = "/dev/disk/by-id/google-mongo-data"
}

# cloud-init reads its configuration once, so a new one needs a new machine.
resource "terraform_data" "mongo_configuration" {
  triggers_replace = sha256(data.cloudinit_config.mongo.rendered)
}

resource "google_compute_instance" "mongo" {
  name                      = "${var.name}-mongo"
  zone                      = local.vm_zones[0]
  machine_type              = var.mongo_size
  tags                      = ["mongo"]
  allow_stopping_for_update = true

  metadata = merge(local.vm_metadata, {
    user-data          = sensitive(data.cloudinit_config.mongo.rendered)
    user-data-encoding = "base64"
  })

  boot_disk {
    initialize_params {
      image = var.vm_image
      type  = "pd-balanced"
      size  = 30
    }
  }

  attached_disk {
    source      = google_compute_disk.mongo.id
    device_name = "mongo-data"
  }

  network_interface {
    subnetwork = google_compute_subnetwork.machines.id
    network_ip = google_compute_address.mongo.address
  }

  shielded_instance_config {
    enable_secure_boot = true
  }

  lifecycle {
    replace_triggered_by = [terraform_data.mongo_configuration]
  }
}

output "mongo_private_ip" {
  description = "Address of the MongoDB host."
  value       = google_compute_address.mongo.address
}

output "mongodb_uri" {
  description = "Connection string of the application's database."
  value       = "mongodb://${local.mongo_credentials}@${google_compute_address.mongo.address}:27017/${var.mongo_database}"
  sensitive   = true
}
