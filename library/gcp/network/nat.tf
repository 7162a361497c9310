# The machines have no public addresses. They fetch packages and images through Cloud NAT.

resource "google_compute_address" "nat" {
  name = "${var.name}-nat"

  depends_on = [google_project_service.compute]
}

resource "google_compute_router" "deployment" {
  name    = var.name
  network = google_compute_network.deployment.id
}

resource "google_compute_router_nat" "deployment" {
  name                               = var.name
  router                             = google_compute_router.deployment.name
  nat_ip_allocate_option             = "MANUAL_ONLY"
  nat_ips                            = [google_compute_address.nat.self_link]
  source_subnetwork_ip_ranges_to_nat = "ALL_SUBNETWORKS_ALL_IP_RANGES"
  enable_dynamic_port_allocation     = true
}

output "outbound_ip" {
  description = "Address from which the machines reach the internet."
  value       = google_compute_address.nat.address
}
