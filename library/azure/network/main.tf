resource "azurerm_virtual_network" "deployment" {
  name                = var.name
  resource_group_name = azurerm_resource_group.deployment.name
  location            = azurerm_resource_group.deployment.location
  address_space       = [var.network_cidr]
}

resource "azurerm_subnet" "machines" {
  name                            = "machines"
  resource_group_name             = azurerm_resource_group.deployment.name
  virtual_network_name            = azurerm_virtual_network.deployment.name
  address_prefixes                = [local.subnet_cidr]
  default_outbound_access_enabled = false
}

locals {
  subnet_cidr = cidrsubnet(var.network_cidr, 8, 0)

  # Taken from the association, so that no machine starts before its firewall does.
  subnet_id = azurerm_subnet_network_security_group_association.machines.subnet_id
}

output "network_id" {
  description = "ID of the virtual network, for another deployment's `peer_network_ids`."
  value       = azurerm_virtual_network.deployment.id
}
