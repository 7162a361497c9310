# The data has a disk of its own, which outlives a replaced machine.
resource "azurerm_managed_disk" "mongo" {
  count = var.mongo_count

  name                          = "${var.name}-mongo-${count.index}-data"
  resource_group_name           = azurerm_resource_group.deployment.name
  location                      = azurerm_resource_group.deployment.location
  zone                          = element(local.vm_zones, count.index)
  storage_account_type          = "Premium_LRS"
  create_option                 = "Empty"
  disk_size_gb                  = var.mongo_disk_gb
  network_access_policy         = "DenyAll"
  public_network_access_enabled = false
}

resource "azurerm_virtual_machine_data_disk_attachment" "mongo" {
  count = var.mongo_count

  virtual_machine_id = azurerm_linux_virtual_machine.mongo[count.index].id
  managed_disk_id    = azurerm_managed_disk.mongo[count.index].id
  lun                = 0
  caching            = "None"
}

locals {
  mongo_data_device = "/dev/disk/azure/scsi1/lun0"
}
