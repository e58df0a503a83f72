# n independent one-second steps beside a chain of five. With ten at a time and n = 45, the apply
# takes 5 s if the chain starts at once, and up to 9 s if it waits its turn.
variable "n" { default = 45 }

resource "time_sleep" "independent" {
  count           = var.n
  create_duration = "1s"
}

resource "time_sleep" "link_1" {
  create_duration = "1s"
}

resource "time_sleep" "link_2" {
  create_duration = "1s"
  depends_on      = [time_sleep.link_1]
}

resource "time_sleep" "link_3" {
  create_duration = "1s"
  depends_on      = [time_sleep.link_2]
}

resource "time_sleep" "link_4" {
  create_duration = "1s"
  depends_on      = [time_sleep.link_3]
}

resource "time_sleep" "link_5" {
  create_duration = "1s"
  depends_on      = [time_sleep.link_4]
}
