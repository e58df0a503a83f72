# A network, a queue and a policy for its workers. See ../README.md for running it without an account.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
}

provider "aws" {
  region = var.region

  default_tags {
    tags = { Project = var.name }
  }
}

resource "aws_vpc" "main" {
  cidr_block = "10.40.0.0/16"
  tags       = { Name = var.name }
}

resource "aws_subnet" "private" {
  for_each = var.subnets

  vpc_id            = aws_vpc.main.id
  availability_zone = "${var.region}${each.key}"
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 8, each.value)
  tags              = { Name = "${var.name}-${each.key}" }
}

locals {
  ingress = flatten([
    for name, rule in var.ingress : [
      for port in rule.ports : {
        name    = name
        port    = port
        sources = coalesce(rule.sources, [aws_vpc.main.cidr_block])
      }
    ]
  ])
}

resource "aws_security_group" "workers" {
  name        = "${var.name}-workers"
  description = "Traffic to and from the workers"
  vpc_id      = aws_vpc.main.id

  dynamic "ingress" {
    for_each = local.ingress
    iterator = rule

    content {
      description = rule.value.name
      protocol    = "tcp"
      from_port   = rule.value.port
      to_port     = rule.value.port
      cidr_blocks = rule.value.sources
    }
  }

  dynamic "egress" {
    for_each = aws_subnet.private

    content {
      description = "zone ${egress.key}"
      protocol    = "tcp"
      from_port   = 443
      to_port     = 443
      cidr_blocks = [egress.value.cidr_block]
    }
  }
}

resource "aws_sqs_queue" "jobs" {
  name                       = "${var.name}-jobs"
  visibility_timeout_seconds = 60
}

data "aws_iam_policy_document" "workers" {
  dynamic "statement" {
    for_each = var.queue_access

    content {
      sid       = statement.key
      actions   = statement.value.actions
      resources = [aws_sqs_queue.jobs.arn]

      dynamic "condition" {
        for_each = statement.value.conditions

        content {
          test     = condition.value.test
          variable = condition.value.variable
          values   = condition.value.values
        }
      }
    }
  }
}

resource "aws_iam_policy" "workers" {
  name   = "${var.name}-workers"
  policy = data.aws_iam_policy_document.workers.json
}

output "subnets" {
  value = { for zone, subnet in aws_subnet.private : zone => subnet.cidr_block }
}

output "queue_url" {
  value = aws_sqs_queue.jobs.url
}
