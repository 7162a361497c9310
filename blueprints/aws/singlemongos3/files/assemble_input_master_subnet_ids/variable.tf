variable "master_subnet_ids" {
  description = "Subnets that the masters are spread over."
  type        = list(string)
}
