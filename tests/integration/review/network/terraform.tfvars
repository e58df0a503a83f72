range    = "10.0.0.0/16"
zones    = ["west-a", "west-b", "west-c"]
tags     = { Team = "network" }
actions  = ["read", "write"]
password = "first-hunter2"
