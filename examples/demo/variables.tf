variable "release" {
  description = "The version of the shop that every service runs."
  type        = string
  default     = "1.0.0"
}

variable "banner" {
  description = "The line at the top of the front page."
  type        = string
  default     = "Open for business"
}

variable "database_version" {
  description = "The database's major version. Changing it replaces the database, and all that is bound to it."
  type        = number
  default     = 16
}

variable "database_password" {
  description = "A secret. It stays hidden on every screen."
  type        = string
  default     = "correct-horse-battery-staple"
  sensitive   = true

  validation {
    condition     = length(var.database_password) >= 12
    error_message = "The password needs at least 12 characters."
  }
}

variable "services" {
  description = "The shop's services, by name."
  type = map(object({
    port          = number
    replicas      = optional(number, 1)
    uses_database = optional(bool, false)
  }))
  default = {
    web     = { port = 8080, replicas = 3 }
    api     = { port = 8081, replicas = 2, uses_database = true }
    billing = { port = 8082, uses_database = true }
    reports = { port = 8083 }
  }
}

variable "pause" {
  description = "Seconds that a slow step waits. Set it to 0 to run at full speed."
  type        = number
  default     = 1
}
