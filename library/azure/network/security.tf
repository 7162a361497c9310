resource "azurerm_network_security_group" "machines" {
  name                = var.name
  resource_group_name = azurerm_resource_group.deployment.name
  location            = azurerm_resource_group.deployment.location
}

resource "azurerm_subnet_network_security_group_association" "machines" {
  subnet_id                 = azurerm_subnet.machines.id
  network_security_group_id = azurerm_network_security_group.machines.id
}

# Azure lets a network talk to itself. With this rule, each path needs a rule of its own.
resource "azurerm_network_security_rule" "deny_network" {
  name                        = "deny-network"
  resource_group_name         = azurerm_resource_group.deployment.name
  network_security_group_name = azurerm_network_security_group.machines.name

  priority                   = 4096
  direction                  = "Inbound"
  access                     = "Deny"
  protocol                   = "*"
  source_port_range          = "*"
  source_address_prefix      = "VirtualNetwork"
  destination_address_prefix = "*"
  destination_port_range     = "*"
}

# Health probes come from a host address that also counts as VirtualNetwork.
resource "azurerm_network_security_rule" "probes" {
  name                        = "probes"
  resource_group_name         = azurerm_resource_group.deployment.name
  network_security_group_name = azurerm_network_security_group.machines.name

  priority                   = 4000
  direction                  = "Inbound"
  access                     = "Allow"
  protocol                   = "Tcp"
  source_port_range          = "*"
  source_address_prefix      = "AzureLoadBalancer"
  destination_address_prefix = "*"
  destination_port_ranges    = ["80", "443"]
}
