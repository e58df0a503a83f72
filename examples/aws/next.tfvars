# A second state of the example, to review after the first apply.

# One subnet is replaced, and one is added.
subnets = { a = 0, b = 5, c = 2 }

# The security group is updated in place.
ingress = {
  web = { ports = [443, 8443] }
}

# So is the policy.
queue_access = {
  Consume = { actions = ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:ChangeMessageVisibility"] }
}
