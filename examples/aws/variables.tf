variable "name" {
  description = "The prefix of every name."
  type        = string
  default     = "planwalk-example"
}

variable "region" {
  type    = string
  default = "eu-west-1"
}

variable "subnets" {
  description = "For each availability zone's letter, the number of its /24 in the network."
  type        = map(number)
  default     = { a = 0, b = 1 }
}

variable "ingress" {
  description = "What the security group lets in. A rule without sources admits the network itself."
  type = map(object({
    ports   = list(number)
    sources = optional(list(string))
  }))
  default = {
    web     = { ports = [80, 443] }
    metrics = { ports = [9100], sources = ["10.40.0.0/24"] }
  }
}

variable "queue_access" {
  description = "What the workers may do with the queue, and the conditions on each permission."
  type = map(object({
    actions = list(string)
    conditions = optional(list(object({
      test     = string
      variable = string
      values   = list(string)
    })), [])
  }))
  default = {
    Consume = { actions = ["sqs:ReceiveMessage", "sqs:DeleteMessage"] }
    Produce = {
      actions    = ["sqs:SendMessage"]
      conditions = [{ test = "Bool", variable = "aws:SecureTransport", values = ["true"] }]
    }
  }
}
