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
  target = azurerm_public_ip.nat
  values = {
    id         = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/publicIPAddresses/nat"
    ip_address = "198.51.100.1"
  }
}

variables {
  name               = "demo"
  admin_cidrs        = ["203.0.113.7/32"]
  ssh_public_key     = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBNbaHmn+uTmNx3cvL8d9HIRgFqobJzbszy6+38C/xOc"
  location           = "swedencentral"
  mongo_client_cidrs = ["10.42.0.0/24"]
}

run "public_clients_are_refused" {
  command = plan

  variables {
    mongo_client_cidrs = ["203.0.113.0/24"]
  }

  expect_failures = [var.mongo_client_cidrs]
}

run "the_internet_is_refused" {
  command = plan

  variables {
    mongo_client_cidrs = ["0.0.0.0/0"]
  }

  expect_failures = [var.mongo_client_cidrs]
}

run "an_even_set_is_refused" {
  command = plan

  variables {
    mongo_count = 4
  }

  expect_failures = [var.mongo_count]
}

run "members_form_a_set" {
  assert {
    condition = alltrue([
      for index, vm in azurerm_linux_virtual_machine.mongo : vm.custom_data == data.cloudinit_config.mongocluster[index].rendered
    ])
    error_message = "A member does not boot with its own configuration."
  }

  assert {
    condition = alltrue([
      for file in yamldecode(data.cloudinit_config.mongocluster[0].part[0].content).write_files : alltrue([
        for nic in azurerm_network_interface.mongo :
        strcontains(base64decode(file.content), "${nic.ip_configuration[0].private_ip_address}:27017")
      ]) if file.path == "/etc/stack/initiate.js"
    ])
    error_message = "The set is not initiated with every member."
  }

  assert {
    condition     = [for config in data.cloudinit_config.mongocluster : strcontains(config.part[0].content, "/etc/stack/initiate.js")] == [true, false, false]
    error_message = "The first member, and no other, must initiate the set."
  }

  assert {
    condition = alltrue([
      for config in data.cloudinit_config.mongocluster : strcontains(config.part[0].content, base64encode(random_password.mongo_key.result))
    ])
    error_message = "The members do not share one key file."
  }

  assert {
    condition     = length(distinct(azurerm_linux_virtual_machine.mongo[*].zone)) == 3
    error_message = "Two members share a zone."
  }

  assert {
    condition     = endswith(output.mongodb_uri, "@10.41.0.240:27017,10.41.0.241:27017,10.41.0.242:27017/app?replicaSet=rs0")
    error_message = "The connection string does not name the whole set."
  }
}

run "mongodb_is_private" {
  assert {
    condition = (
      azurerm_network_security_rule.mongo_from_members.source_application_security_group_ids == toset([azurerm_application_security_group.mongo.id]) &&
      azurerm_network_security_rule.mongo_from_members.source_address_prefix == null &&
      azurerm_network_security_rule.mongo_from_members.source_address_prefixes == null
    )
    error_message = "The rule mongo_from_members admits more than the mongo group."
  }

  assert {
    condition     = azurerm_network_security_rule.mongo_from_clients.source_address_prefixes == toset(["10.42.0.0/24"])
    error_message = "MongoDB is open to more than the named addresses."
  }

  assert {
    condition = alltrue([
      for rule in [
        azurerm_network_security_rule.ssh_from_admins,
        azurerm_network_security_rule.ssh_from_bastion,
      ] : contains(["22", "80", "443"], rule.destination_port_range)
    ])
    error_message = "A rule for SSH or the web opens another port."
  }

  assert {
    condition = alltrue([
      for nic in flatten([azurerm_network_interface.mongo]) :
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
