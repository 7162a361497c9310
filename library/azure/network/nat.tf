# The machines have no public addresses. They fetch packages and images through this gateway.

resource "azurerm_public_ip" "nat" {
  name                = "${var.name}-nat"
  resource_group_name = azurerm_resource_group.deployment.name
  location            = azurerm_resource_group.deployment.location
  allocation_method   = "Static"
  sku                 = "Standard"
}

resource "azurerm_nat_gateway" "deployment" {
  name                = var.name
  resource_group_name = azurerm_resource_group.deployment.name
  location            = azurerm_resource_group.deployment.location
}

resource "azurerm_nat_gateway_public_ip_association" "deployment" {
  nat_gateway_id       = azurerm_nat_gateway.deployment.id
  public_ip_address_id = azurerm_public_ip.nat.id
}

resource "azurerm_subnet_nat_gateway_association" "machines" {
  subnet_id      = azurerm_subnet.machines.id
  nat_gateway_id = azurerm_nat_gateway_public_ip_association.deployment.nat_gateway_id
}

output "outbound_ip" {
  description = "Address from which the machines reach the internet."
  value       = azurerm_public_ip.nat.ip_address
}
