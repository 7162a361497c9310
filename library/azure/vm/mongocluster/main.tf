locals {
  # Azure hands out addresses from the bottom of the subnet, so the top is free for fixed ones.
  mongo_addresses = [for index in range(var.mongo_count) : cidrhost(local.subnet_cidr, 240 + index)]
}

resource "azurerm_application_security_group" "mongo" {
  name                = "${var.name}-mongo"
  resource_group_name = azurerm_resource_group.deployment.name
  location            = azurerm_resource_group.deployment.location
}

resource "azurerm_network_interface" "mongo" {
  count = var.mongo_count

  name                = "${var.name}-mongo-${count.index}"
  resource_group_name = azurerm_resource_group.deployment.name
  location            = azurerm_resource_group.deployment.location

  ip_configuration {
    name                          = "primary"
    subnet_id                     = local.subnet_id
    private_ip_address_allocation = "Static"
    private_ip_address            = local.mongo_addresses[count.index]
  }
}

resource "azurerm_network_interface_application_security_group_association" "mongo" {
  count = var.mongo_count

  network_interface_id          = azurerm_network_interface.mongo[count.index].id
  application_security_group_id = azurerm_application_security_group.mongo.id
}

resource "azurerm_linux_virtual_machine" "mongo" {
  count = var.mongo_count

  name                  = "${var.name}-mongo-${count.index}"
  resource_group_name   = azurerm_resource_group.deployment.name
  location              = azurerm_resource_group.deployment.location
  zone                  = element(local.vm_zones, count.index)
  size                  = var.mongo_size
  network_interface_ids = [azurerm_network_interface_application_security_group_association.mongo[count.index].network_interface_id]
  secure_boot_enabled   = true
  vtpm_enabled          = true
  admin_username        = "ubuntu"

  custom_data = data.cloudinit_config.mongocluster[count.index].rendered

  admin_ssh_key {
    username   = "ubuntu"
    public_key = trimspace(var.ssh_public_key)
  }

  source_image_reference {
    publisher = var.vm_image.publisher
    offer     = var.vm_image.offer
    sku       = var.vm_image.sku
    version   = var.vm_image.version
  }

  os_disk {
    caching              = "ReadWrite"
    storage_account_type = "StandardSSD_LRS"
  }

  boot_diagnostics {}
}

output "mongo_private_ips" {
  description = "Addresses of the members."
  value       = local.mongo_addresses
}

output "mongodb_uri" {
  description = "Connection string of the application's database."
  value       = "mongodb://${local.mongo_credentials}@${join(",", formatlist("%s:27017", local.mongo_addresses))}/${var.mongo_database}?replicaSet=${local.mongo_replica_set}"
  sensitive   = true
}
