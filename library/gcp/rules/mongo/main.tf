resource "google_compute_firewall" "mongo_from_masters" {
  name        = "${var.name}-mongo-from-masters"
  network     = google_compute_network.deployment.id
  source_tags = ["masters"]
  target_tags = ["mongo"]

  allow {
    protocol = "tcp"
    ports    = ["27017"]
  }
}
