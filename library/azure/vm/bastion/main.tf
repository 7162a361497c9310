variable "bastion_size" {
  description = "Size of the bastion."
  type        = string
  default     = "Standard_B2ts_v2"
}

resource "azurerm_public_ip" "bastion" {
  name                = "${var.name}-bastion"
  resource_group_name = azurerm_resource_group.deployment.name
  location            = azurerm_resource_group.deployment.location
  zones               = var.zones
  allocation_method   = "Static"
  sku                 = "Standard"
}

resource "azurerm_application_security_group" "bastion" {
  name                = "${var.name}-bastion"
  resource_group_name = azurerm_resource_group.deployment.name
  location            = azurerm_resource_group.deployment.location
}

resource "azurerm_network_interface" "bastion" {
  name                = "${var.name}-bastion"
  resource_group_name = azurerm_resource_group.deployment.name
  location            = azurerm_resource_group.deployment.location

  ip_configuration {
    name                          = "primary"
    subnet_id                     = local.subnet_id
    private_ip_address_allocation = "Dynamic"
    public_ip_address_id          = azurerm_public_ip.bastion.id
  }
}

resource "azurerm_network_interface_application_security_group_association" "bastion" {
  network_interface_id          = azurerm_network_interface.bastion.id
  application_security_group_id = azurerm_application_security_group.bastion.id
}

resource "azurerm_linux_virtual_machine" "bastion" {
  name                  = "${var.name}-bastion"
  resource_group_name   = azurerm_resource_group.deployment.name
  location              = azurerm_resource_group.deployment.location
  zone                  = element(local.vm_zones, 0)
  size                  = var.bastion_size
  network_interface_ids = [azurerm_network_interface_application_security_group_association.bastion.network_interface_id]
  secure_boot_enabled   = true
  vtpm_enabled          = true
  admin_username        = "ubuntu"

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

output "bastion_ip" {
  description = "Jump host for SSH to every other machine."
  value       = azurerm_public_ip.bastion.ip_address
}
