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
  target = azurerm_application_security_group.masters
  values = {
    id = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers/Microsoft.Network/applicationSecurityGroups/masters"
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

variables {
  name                   = "demo"
  admin_cidrs            = ["203.0.113.7/32"]
  ssh_public_key         = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBNbaHmn+uTmNx3cvL8d9HIRgFqobJzbszy6+38C/xOc"
  location               = "swedencentral"
  mongodb_uri            = "mongodb://app:example@10.41.0.240:27017/app"
  master_tls_certificate = "-----BEGIN CERTIFICATE-----\ncertificate"
  master_tls_private_key = "-----BEGIN PRIVATE KEY-----\nkey"
  peer_network_ids       = { database = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/data/providers/Microsoft.Network/virtualNetworks/mongo" }
}

run "masters_are_wired" {
  assert {
    condition = anytrue([
      for file in yamldecode(data.cloudinit_config.master.part[0].content).write_files :
      strcontains(base64decode(file.content), "MONGODB_URI=mongodb://app:example@10.41.0.240:27017/app\n")
      if file.path == "/etc/stack/master.env"
    ])
    error_message = "The masters do not get the database's address."
  }

  assert {
    condition     = alltrue([for vm in azurerm_linux_virtual_machine.master : vm.custom_data == data.cloudinit_config.master.rendered])
    error_message = "A master machine does not boot with its own configuration."
  }

  assert {
    condition     = length(azurerm_network_interface_backend_address_pool_association.master) == length(azurerm_linux_virtual_machine.master)
    error_message = "A master is not behind its load balancer."
  }

  assert {
    condition     = azurerm_virtual_network_peering.inward["database"].resource_group_name == "data" && azurerm_virtual_network_peering.inward["database"].virtual_network_name == "mongo"
    error_message = "The database's network does not peer back."
  }
}

run "https_ends_on_the_masters" {
  assert {
    condition     = azurerm_lb_rule.masters_http.backend_port == 80 && azurerm_lb_rule.masters_https.backend_port == 443
    error_message = "The load balancer does not forward both HTTP and HTTPS."
  }

  assert {
    condition = anytrue([
      for file in yamldecode(data.cloudinit_config.master.part[0].content).write_files :
      strcontains(base64decode(file.content), "-----BEGIN PRIVATE KEY-----\nkey")
      if file.path == "/etc/stack/tls/key.pem"
    ])
    error_message = "The masters do not get the private key."
  }

  assert {
    condition     = strcontains(data.cloudinit_config.master.part[0].content, "container@tls.service")
    error_message = "Nothing listens on port 443."
  }
}

run "only_the_web_and_ssh_are_open" {
  assert {
    condition = alltrue([
      for rule in [
        azurerm_network_security_rule.ssh_from_admins,
        azurerm_network_security_rule.ssh_from_bastion,
        azurerm_network_security_rule.masters_http,
        azurerm_network_security_rule.masters_https,
      ] : contains(["22", "80", "443"], rule.destination_port_range)
    ])
    error_message = "A rule for SSH or the web opens another port."
  }

  assert {
    condition = alltrue([
      for nic in flatten([azurerm_network_interface.master]) :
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
