terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = ">= 4.35, < 5.0"
    }
  }
}

variable "subscription_id" {
  description = "Azure subscription. When null, it comes from ARM_SUBSCRIPTION_ID or the Azure CLI."
  type        = string
  default     = null
}

variable "location" {
  description = "Azure region, such as swedencentral."
  type        = string
}

provider "azurerm" {
  subscription_id = var.subscription_id

  features {}
}

resource "azurerm_resource_group" "deployment" {
  name     = var.name
  location = var.location
}

output "resource_group" {
  description = "Name of the resource group that holds everything."
  value       = azurerm_resource_group.deployment.name
}
