resource "aws_lb_listener" "masters_http" {
  load_balancer_arn = aws_lb.masters.arn
  protocol          = "HTTP"
  port              = 80

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.masters.arn
  }
}

output "masters_url" {
  description = "URL of the masters."
  value       = "http://${aws_lb.masters.dns_name}"
}

# Nodes call the masters' public address, so they arrive from the NAT gateway's.
resource "aws_vpc_security_group_ingress_rule" "masters_from_nodes" {
  security_group_id = aws_security_group.masters_lb.id
  cidr_ipv4         = "${aws_eip.nat.public_ip}/32"
  ip_protocol       = "tcp"
  from_port         = 80
  to_port           = 80
}
