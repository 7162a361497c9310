# azurerm parses the IDs that it is given, so the mocks need well-formed ones.
mock_provider "azurerm" {
  mock_resource "azurerm_virtual_network" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/virtualNetworks/demo" }
  }

  mock_resource "azurerm_subnet" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/virtualNetworks/demo/subnets/machines" }
  }

  mock_resource "azurerm_network_security_group" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/networkSecurityGroups/demo" }
  }

  mock_resource "azurerm_nat_gateway" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/natGateways/demo" }
  }

  mock_resource "azurerm_public_ip" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/publicIPAddresses/demo" }
  }

  mock_resource "azurerm_network_interface" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/networkInterfaces/demo" }
  }

  mock_resource "azurerm_lb" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/loadBalancers/demo" }
  }

  mock_resource "azurerm_lb_backend_address_pool" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/loadBalancers/demo/backendAddressPools/demo" }
  }

  mock_resource "azurerm_lb_probe" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/loadBalancers/demo/probes/demo" }
  }

  mock_resource "azurerm_linux_virtual_machine" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Compute/virtualMachines/demo" }
  }

  mock_resource "azurerm_managed_disk" {
    defaults = { id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Compute/disks/demo" }
  }
}

override_resource {
  target = azurerm_application_security_group.bastion
  values = {
    id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/applicationSecurityGroups/bastion"
  }
}

override_resource {
  target = azurerm_application_security_group.mongo
  values = {
    id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/applicationSecurityGroups/mongo"
  }
}

override_resource {
  target = azurerm_application_security_group.masters
  values = {
    id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/applicationSecurityGroups/masters"
  }
}

override_resource {
  target = azurerm_application_security_group.nodes
  values = {
    id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/applicationSecurityGroups/nodes"
  }
}

override_resource {
  target = azurerm_public_ip.nat
  values = {
    id         = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/publicIPAddresses/nat"
    ip_address = "198.51.100.1"
  }
}

override_resource {
  target = azurerm_public_ip.masters
  values = {
    id   = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/publicIPAddresses/masters"
    fqdn = "masters.example.com"
  }
}

override_resource {
  target = azurerm_public_ip.nodes
  values = {
    id   = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/publicIPAddresses/nodes"
    fqdn = "nodes.example.com"
  }
}

variables {
  name           = "demo"
  admin_cidrs    = ["203.0.113.7/32"]
  ssh_public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBNbaHmn+uTmNx3cvL8d9HIRgFqobJzbszy6+38C/xOc"
  location       = "swedencentral"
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
      strcontains(base64decode(file.content), "MONGODB_URI=mongodb://app:${random_password.mongo_user.result}@${azurerm_network_interface.mongo.ip_configuration[0].private_ip_address}:27017/app\n")
      if file.path == "/etc/stack/master.env"
    ])
    error_message = "The masters do not get the database's address and password."
  }

  assert {
    condition = anytrue([
      for file in yamldecode(data.cloudinit_config.node.part[0].content).write_files :
      strcontains(base64decode(file.content), "MASTER_URL=http://masters.example.com\n")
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
    condition     = alltrue([for vm in [azurerm_linux_virtual_machine.mongo] : vm.custom_data == data.cloudinit_config.mongo.rendered])
    error_message = "A mongo machine does not boot with its own configuration."
  }

  assert {
    condition     = alltrue([for vm in azurerm_linux_virtual_machine.master : vm.custom_data == data.cloudinit_config.master.rendered])
    error_message = "A master machine does not boot with its own configuration."
  }

  assert {
    condition     = alltrue([for vm in azurerm_linux_virtual_machine.node : vm.custom_data == data.cloudinit_config.node.rendered])
    error_message = "A node machine does not boot with its own configuration."
  }

  assert {
    condition     = length(azurerm_network_interface_backend_address_pool_association.master) == length(azurerm_linux_virtual_machine.master)
    error_message = "A master is not behind its load balancer."
  }

  assert {
    condition     = length(azurerm_network_interface_backend_address_pool_association.node) == length(azurerm_linux_virtual_machine.node)
    error_message = "A node is not behind its load balancer."
  }
}

run "mongodb_is_private" {
  assert {
    condition = (
      azurerm_network_security_rule.mongo_from_masters.source_application_security_group_ids == toset([azurerm_application_security_group.masters.id]) &&
      azurerm_network_security_rule.mongo_from_masters.source_address_prefix == null &&
      azurerm_network_security_rule.mongo_from_masters.source_address_prefixes == null
    )
    error_message = "The rule mongo_from_masters admits more than the masters group."
  }

  assert {
    condition = alltrue([
      for rule in [
        azurerm_network_security_rule.ssh_from_admins,
        azurerm_network_security_rule.ssh_from_bastion,
        azurerm_network_security_rule.masters_http,
        azurerm_network_security_rule.masters_from_nodes,
        azurerm_network_security_rule.nodes_http,
      ] : contains(["22", "80", "443"], rule.destination_port_range)
    ])
    error_message = "A rule for SSH or the web opens another port."
  }

  assert {
    condition = alltrue([
      for nic in flatten([azurerm_network_interface.mongo, azurerm_network_interface.master, azurerm_network_interface.node]) :
      nic.ip_configuration[0].public_ip_address_id == null
    ])
    error_message = "A machine other than the bastion has a public address."
  }

  assert {
    condition     = azurerm_network_security_rule.ssh_from_admins.source_address_prefixes == toset(["203.0.113.7/32"])
    error_message = "SSH is open to more than the named addresses."
  }

  assert {
    condition     = azurerm_network_security_rule.deny_network.access == "Deny"
    error_message = "The network may talk to itself freely."
  }
}

run "region_without_zones" {
  command = plan

  variables {
    zones = []
  }

  assert {
    condition     = azurerm_linux_virtual_machine.mongo.zone == null && azurerm_managed_disk.mongo.zone == null
    error_message = "A zone is set where the region has none."
  }
}
