resource "aws_security_group" "masters" {
  name        = "${var.name}-masters"
  description = "Masters"
  vpc_id      = aws_vpc.deployment.id
}

resource "aws_instance" "master" {
  count = var.master_count

  ami                    = local.ami_id
  instance_type          = var.master_size
  key_name               = aws_key_pair.admin.key_name
  subnet_id              = element(var.master_subnet_ids, count.index)
  vpc_security_group_ids = [aws_security_group.machines.id, aws_security_group.masters.id]
  tags                   = { Name = "${var.name}-master-${count.index}" }

  user_data_base64            = sensitive(data.cloudinit_config.master.rendered)
  user_data_replace_on_change = true

  # One hop keeps the metadata service, and the user data in it, from bridged containers.
  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  root_block_device {
    encrypted   = true
    volume_type = "gp3"
    volume_size = 30
  }

  lifecycle {
    ignore_changes = [ami]
  }
}

output "master_private_ips" {
  description = "Addresses of the masters, for SSH through the bastion."
  value       = aws_instance.master[*].private_ip
}
