resource "aws_security_group" "masters_lb" {
  name        = "${var.name}-masters-lb"
  description = "Load balancer of the masters"
  vpc_id      = aws_vpc.deployment.id
}

resource "aws_vpc_security_group_ingress_rule" "masters_http" {
  for_each = var.client_cidrs

  security_group_id = aws_security_group.masters_lb.id
  cidr_ipv4         = each.key
  ip_protocol       = "tcp"
  from_port         = 80
  to_port           = 80
}

resource "aws_vpc_security_group_egress_rule" "lb_to_masters" {
  security_group_id            = aws_security_group.masters_lb.id
  referenced_security_group_id = aws_security_group.masters.id
  ip_protocol                  = "tcp"
  from_port                    = 80
  to_port                      = 80
}

resource "aws_vpc_security_group_ingress_rule" "masters_from_lb" {
  security_group_id            = aws_security_group.masters.id
  referenced_security_group_id = aws_security_group.masters_lb.id
  ip_protocol                  = "tcp"
  from_port                    = 80
  to_port                      = 80
}

resource "aws_lb" "masters" {
  name                       = "${var.name}-masters"
  load_balancer_type         = "application"
  subnets                    = local.public_subnet_ids
  security_groups            = [aws_security_group.masters_lb.id]
  drop_invalid_header_fields = true
}

resource "aws_lb_target_group" "masters" {
  name     = "${var.name}-masters"
  vpc_id   = aws_vpc.deployment.id
  protocol = "HTTP"
  port     = 80

  health_check {
    protocol          = "HTTP"
    path              = var.master_health_path
    interval          = 15
    healthy_threshold = 2
  }
}

resource "aws_lb_target_group_attachment" "master" {
  count = var.master_count

  target_group_arn = aws_lb_target_group.masters.arn
  target_id        = aws_instance.master[count.index].id
  port             = 80
}

output "masters_fqdn" {
  description = "Public name of the masters' load balancer."
  value       = aws_lb.masters.dns_name
}
