resource "google_compute_firewall" "ssh_from_admins" {
  name          = "${var.name}-ssh-from-admins"
  network       = google_compute_network.deployment.id
  source_ranges = var.admin_cidrs
  target_tags   = ["bastion"]

  allow {
    protocol = "tcp"
    ports    = ["22"]
  }
}

resource "google_compute_firewall" "ssh_from_bastion" {
  name        = "${var.name}-ssh-from-bastion"
  network     = google_compute_network.deployment.id
  source_tags = ["bastion"]

  allow {
    protocol = "tcp"
    ports    = ["22"]
  }
}
