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
}

override_resource {
  target = azurerm_application_security_group.bastion
  values = {
    id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/applicationSecurityGroups/bastion"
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
  master_url     = "https://masters.example.com"
  join_token     = "example"
  node_count     = 3
}

run "nodes_are_wired" {
  assert {
    condition = anytrue([
      for file in yamldecode(data.cloudinit_config.node.part[0].content).write_files :
      strcontains(base64decode(file.content), "JOIN_TOKEN=example\nMASTER_URL=https://masters.example.com\n")
      if file.path == "/etc/stack/node.env"
    ])
    error_message = "The nodes do not get the masters' URL and the join token."
  }

  assert {
    condition     = alltrue([for vm in azurerm_linux_virtual_machine.node : vm.custom_data == data.cloudinit_config.node.rendered])
    error_message = "A node machine does not boot with its own configuration."
  }

  assert {
    condition     = length(azurerm_network_interface_backend_address_pool_association.node) == 3
    error_message = "A node is not behind the load balancer."
  }
}

run "only_the_web_and_ssh_are_open" {
  assert {
    condition = alltrue([
      for rule in [
        azurerm_network_security_rule.ssh_from_admins,
        azurerm_network_security_rule.ssh_from_bastion,
        azurerm_network_security_rule.nodes_http,
      ] : contains(["22", "80", "443"], rule.destination_port_range)
    ])
    error_message = "A rule for SSH or the web opens another port."
  }

  assert {
    condition = alltrue([
      for nic in flatten([azurerm_network_interface.node]) :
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
