variable "bastion_size" {
  description = "Instance type of the bastion."
  type        = string
  default     = "t3.micro"
}

resource "aws_security_group" "bastion" {
  name        = "${var.name}-bastion"
  description = "Bastion"
  vpc_id      = aws_vpc.deployment.id
}

resource "aws_instance" "bastion" {
  ami                    = local.ami_id
  instance_type          = var.bastion_size
  key_name               = aws_key_pair.admin.key_name
  subnet_id              = local.public_subnet_ids[0]
  vpc_security_group_ids = [aws_security_group.machines.id, aws_security_group.bastion.id]
  tags                   = { Name = "${var.name}-bastion" }

  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  root_block_device {
    encrypted   = true
    volume_type = "gp3"
    volume_size = 8
  }

  lifecycle {
    ignore_changes = [ami]
  }
}

resource "aws_eip" "bastion" {
  domain   = "vpc"
  instance = aws_instance.bastion.id
  tags     = { Name = "${var.name}-bastion" }
}

output "bastion_ip" {
  description = "Jump host for SSH to every other machine."
  value       = aws_eip.bastion.public_ip
}
