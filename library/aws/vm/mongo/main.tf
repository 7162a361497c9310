resource "aws_security_group" "mongo" {
  name        = "${var.name}-mongo"
  description = "MongoDB"
  vpc_id      = aws_vpc.deployment.id
}

resource "aws_instance" "mongo" {
  ami                    = local.ami_id
  instance_type          = var.mongo_size
  key_name               = aws_key_pair.admin.key_name
  subnet_id              = local.private_subnet_ids[0]
  vpc_security_group_ids = [aws_security_group.machines.id, aws_security_group.mongo.id]
  iam_instance_profile   = var.mongo_instance_profile
  tags                   = { Name = "${var.name}-mongo" }

  user_data_base64            = sensitive(data.cloudinit_config.mongo.rendered)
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

output "mongo_private_ip" {
  description = "Address of the MongoDB host."
  value       = aws_instance.mongo.private_ip
}

output "mongodb_uri" {
  description = "Connection string of the application's database."
  value       = "mongodb://${local.mongo_credentials}@${aws_instance.mongo.private_ip}:27017/${var.mongo_database}"
  sensitive   = true
}
