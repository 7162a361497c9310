mock_provider "google" {}

override_resource {
  target = google_compute_address.mongo
  values = {
    address = "10.40.0.9"
  }
}

override_resource {
  target = google_compute_address.nat
  values = {
    address = "198.51.100.1"
  }
}

override_resource {
  target = google_compute_address.masters
  values = {
    address = "198.51.100.2"
  }
}

variables {
  name           = "demo"
  admin_cidrs    = ["203.0.113.7/32"]
  ssh_public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBNbaHmn+uTmNx3cvL8d9HIRgFqobJzbszy6+38C/xOc"
  project        = "demo-project"
  region         = "europe-north1"
}

run "ssh_is_never_open_to_everyone" {
  command = plan

  variables {
    admin_cidrs = ["0.0.0.0/0"]
  }

  expect_failures = [var.admin_cidrs]
}

run "tiers_are_wired" {
  assert {
    condition = anytrue([
      for file in yamldecode(data.cloudinit_config.mongo.part[0].content).write_files :
      strcontains(base64decode(file.content), "mongo:8.0\n--auth")
      if file.path == "/etc/stack/mongo.args"
    ])
    error_message = "MongoDB 8.0 does not start with authentication on."
  }

  assert {
    condition = anytrue([
      for file in yamldecode(data.cloudinit_config.mongo.part[0].content).write_files :
      strcontains(base64decode(file.content), "echo 'always' >/sys/kernel/mm/transparent_hugepage/enabled")
      if file.path == "/etc/stack/mongo.prepare"
    ])
    error_message = "Huge pages are not set for MongoDB 8.0."
  }

  assert {
    condition = anytrue([
      for file in yamldecode(data.cloudinit_config.master.part[0].content).write_files :
      strcontains(base64decode(file.content), "MONGODB_URI=mongodb://app:${random_password.mongo_user.result}@${google_compute_instance.mongo.network_interface[0].network_ip}:27017/app\n")
      if file.path == "/etc/stack/master.env"
    ])
    error_message = "The masters do not get the database's address and password."
  }

  assert {
    condition = anytrue([
      for file in yamldecode(data.cloudinit_config.node.part[0].content).write_files :
      strcontains(base64decode(file.content), "MASTER_URL=http://198.51.100.2\n")
      if file.path == "/etc/stack/node.env"
    ])
    error_message = "The nodes do not get the masters' URL."
  }

  assert {
    condition = anytrue([
      for file in yamldecode(data.cloudinit_config.master.part[0].content).write_files :
      strcontains(base64decode(file.content), "JOIN_TOKEN=${random_password.join_token.result}\n")
      if file.path == "/etc/stack/master.env"
    ])
    error_message = "The masters do not get the join token."
  }

  assert {
    condition = anytrue([
      for file in yamldecode(data.cloudinit_config.node.part[0].content).write_files :
      strcontains(base64decode(file.content), "JOIN_TOKEN=${random_password.join_token.result}\n")
      if file.path == "/etc/stack/node.env"
    ])
    error_message = "The nodes do not get the join token."
  }

  assert {
    condition     = alltrue([for vm in [google_compute_instance.mongo] : vm.metadata["user-data"] == data.cloudinit_config.mongo.rendered])
    error_message = "A mongo machine does not boot with its own configuration."
  }

  assert {
    condition     = alltrue([for vm in google_compute_instance.master : vm.metadata["user-data"] == data.cloudinit_config.master.rendered])
    error_message = "A master machine does not boot with its own configuration."
  }

  assert {
    condition     = alltrue([for vm in google_compute_instance.node : vm.metadata["user-data"] == data.cloudinit_config.node.rendered])
    error_message = "A node machine does not boot with its own configuration."
  }

  assert {
    condition = anytrue([
      for file in yamldecode(data.cloudinit_config.mongo.part[0].content).write_files :
      strcontains(base64decode(file.content), "/dev/disk/by-id/google-${google_compute_instance.mongo.attached_disk[0].device_name}")
      if file.path == "/etc/stack/mongo.prepare"
    ])
    error_message = "MongoDB does not wait for the disk that is attached."
  }

  assert {
    condition     = google_compute_instance_group_membership.master[*].zone == google_compute_instance_group.masters[*].zone
    error_message = "A master is not in its own zone's group."
  }
}

run "mongodb_is_private" {
  assert {
    condition = (
      google_compute_firewall.mongo_from_masters.source_tags == toset(google_compute_instance.master[0].tags) &&
      google_compute_firewall.mongo_from_masters.target_tags == toset(google_compute_instance.mongo.tags) &&
      google_compute_firewall.mongo_from_masters.source_ranges == null
    )
    error_message = "MongoDB is open to more than the masters."
  }

  assert {
    condition = alltrue([
      for rule in [
        google_compute_firewall.ssh_from_admins,
        google_compute_firewall.ssh_from_bastion,
        google_compute_firewall.masters_http,
        google_compute_firewall.masters_probes,
        google_compute_firewall.masters_from_nodes,
        google_compute_firewall.nodes_http,
        google_compute_firewall.nodes_probes,
      ] : contains(["22", "80"], one(one(rule.allow).ports))
    ])
    error_message = "A rule for SSH or the web opens another port."
  }

  assert {
    condition = alltrue([
      for vm in flatten([google_compute_instance.mongo, google_compute_instance.master, google_compute_instance.node]) :
      length(vm.network_interface[0].access_config) == 0
    ])
    error_message = "A machine other than the bastion has a public address."
  }

  assert {
    condition     = google_compute_firewall.ssh_from_admins.source_ranges == toset(["203.0.113.7/32"])
    error_message = "SSH is open to more than the named addresses."
  }
}
