variable "ami_id" {
  description = "Ubuntu image of new machines. When null, Canonical's latest 24.04 LTS for x86-64. A change leaves existing machines alone."
  type        = string
  default     = null
}

data "aws_ami" "ubuntu" {
  count = var.ami_id == null ? 1 : 0

  most_recent = true
  owners      = ["099720109477"] # Canonical

  filter {
    name   = "name"
    values = ["ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-amd64-server-*"]
  }
}

locals {
  ami_id = coalesce(var.ami_id, one(data.aws_ami.ubuntu[*].id))
}

resource "aws_key_pair" "admin" {
  key_name   = var.name
  public_key = trimspace(var.ssh_public_key)
}

resource "aws_security_group" "machines" {
  name        = "${var.name}-machines"
  description = "Every machine"
  vpc_id      = aws_vpc.deployment.id
}

resource "aws_vpc_security_group_egress_rule" "machines" {
  security_group_id = aws_security_group.machines.id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "-1"
}
