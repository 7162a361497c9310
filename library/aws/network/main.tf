variable "zone_letters" {
  description = "Letters of the region's availability zones to use."
  type        = list(string)
  default     = ["a", "b"]

  validation {
    condition     = length(var.zone_letters) >= 2 && length(distinct(var.zone_letters)) == length(var.zone_letters)
    error_message = "A load balancer needs at least two zones, each named once."
  }
}

resource "aws_vpc" "deployment" {
  cidr_block           = var.network_cidr
  enable_dns_hostnames = true
  tags                 = { Name = var.name }
}

resource "aws_subnet" "public" {
  count = length(var.zone_letters)

  vpc_id            = aws_vpc.deployment.id
  availability_zone = "${var.region}${var.zone_letters[count.index]}"
  cidr_block        = cidrsubnet(var.network_cidr, 8, count.index)
  tags              = { Name = "${var.name}-public-${var.zone_letters[count.index]}" }
}

resource "aws_internet_gateway" "deployment" {
  vpc_id = aws_vpc.deployment.id
  tags   = { Name = var.name }
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.deployment.id
  tags   = { Name = "${var.name}-public" }
}

resource "aws_route" "internet" {
  route_table_id         = aws_route_table.public.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.deployment.id
}

resource "aws_route_table_association" "public" {
  count = length(var.zone_letters)

  subnet_id      = aws_subnet.public[count.index].id
  route_table_id = aws_route.internet.route_table_id
}

# Taken from the associations, so that nothing starts in a subnet before it has its route.
locals {
  public_subnet_ids  = aws_route_table_association.public[*].subnet_id
  private_subnet_ids = aws_route_table_association.private[*].subnet_id
}
