# cloud-init reads its configuration once, so a new one needs a new machine.
resource "terraform_data" "master_configuration" {
  triggers_replace = sha256(data.cloudinit_config.master.rendered)
}

resource "google_compute_instance" "master" {
  count = var.master_count

  name                      = "${var.name}-master-${count.index}"
  zone                      = element(local.vm_zones, count.index)
  machine_type              = var.master_size
  tags                      = ["masters"]
  allow_stopping_for_update = true

  metadata = merge(local.vm_metadata, {
    user-data          = sensitive(data.cloudinit_config.master.rendered)
    user-data-encoding = "base64"
  })

  boot_disk {
    initialize_params {
      image = var.vm_image
      type  = "pd-balanced"
      size  = 30
    }
  }

  network_interface {
    subnetwork = google_compute_subnetwork.machines.id
  }

  shielded_instance_config {
    enable_secure_boot = true
  }

  lifecycle {
    replace_triggered_by = [terraform_data.master_configuration]
  }
}

output "master_private_ips" {
  description = "Addresses of the masters, for SSH through the bastion."
  value       = google_compute_instance.master[*].network_interface[0].network_ip
}
