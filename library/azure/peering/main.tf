variable "peer_network_ids" {
  description = "Virtual networks of this subscription to peer with, by a short name. Their ranges must not overlap `network_cidr`."
  type        = map(string)
  default     = {}

  validation {
    condition = alltrue([
      for id in values(var.peer_network_ids) :
      can(regex("^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\\.Network/virtualNetworks/[^/]+$", id))
    ])
    error_message = "Give the resource IDs of virtual networks."
  }
}

resource "azurerm_virtual_network_peering" "outward" {
  for_each = var.peer_network_ids

  name                      = "to-${each.key}"
  resource_group_name       = azurerm_resource_group.deployment.name
  virtual_network_name      = azurerm_virtual_network.deployment.name
  remote_virtual_network_id = each.value
}

resource "azurerm_virtual_network_peering" "inward" {
  for_each = var.peer_network_ids

  name                      = "to-${var.name}"
  resource_group_name       = split("/", each.value)[4]
  virtual_network_name      = split("/", each.value)[8]
  remote_virtual_network_id = azurerm_virtual_network.deployment.id
}
