variable "bastion_size" {
  description = "Machine type of the bastion."
  type        = string
  default     = "e2-micro"
}

resource "google_compute_address" "bastion" {
  name = "${var.name}-bastion"

  depends_on = [google_project_service.compute]
}

resource "google_compute_instance" "bastion" {
  name                      = "${var.name}-bastion"
  zone                      = local.vm_zones[0]
  machine_type              = var.bastion_size
  tags                      = ["bastion"]
  allow_stopping_for_update = true

  metadata = local.vm_metadata

  boot_disk {
    initialize_params {
      image = var.vm_image
      type  = "pd-balanced"
      size  = 10
    }
  }

  network_interface {
    subnetwork = google_compute_subnetwork.machines.id

    access_config {
      nat_ip = google_compute_address.bastion.address
    }
  }

  shielded_instance_config {
    enable_secure_boot = true
  }
}

output "bastion_ip" {
  description = "Jump host for SSH to every other machine."
  value       = google_compute_address.bastion.address
}
