resource "terraform_data" "database" {
  input = cidrhost(terraform_data.network.output, 10)
}

output "database_address" {
  description = "The database's address in the network."
  value       = terraform_data.database.output
}
