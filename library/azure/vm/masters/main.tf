resource "azurerm_application_security_group" "masters" {
  name                = "${var.name}-masters"
  resource_group_name = azurerm_resource_group.deployment.name
  location            = azurerm_resource_group.deployment.location
}

resource "azurerm_network_interface" "master" {
  count = var.master_count

  name                = "${var.name}-master-${count.index}"
  resource_group_name = azurerm_resource_group.deployment.name
  location            = azurerm_resource_group.deployment.location

  ip_configuration {
    name                          = "primary"
    subnet_id                     = local.subnet_id
    private_ip_address_allocation = "Dynamic"
  }
}

resource "azurerm_network_interface_application_security_group_association" "master" {
  count = var.master_count

  network_interface_id          = azurerm_network_interface.master[count.index].id
  application_security_group_id = azurerm_application_security_group.masters.id
}

resource "azurerm_linux_virtual_machine" "master" {
  count = var.master_count

  name                  = "${var.name}-master-${count.index}"
  resource_group_name   = azurerm_resource_group.deployment.name
  location              = azurerm_resource_group.deployment.location
  zone                  = element(local.vm_zones, count.index)
  size                  = var.master_size
  network_interface_ids = [azurerm_network_interface_application_security_group_association.master[count.index].network_interface_id]
  secure_boot_enabled   = true
  vtpm_enabled          = true
  admin_username        = "ubuntu"

  custom_data = data.cloudinit_config.master.rendered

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

output "master_private_ips" {
  description = "Addresses of the masters, for SSH through the bastion."
  value       = azurerm_network_interface.master[*].private_ip_address
}
