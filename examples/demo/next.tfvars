# A second state of the demo, to review after the first apply.

# An update in place.
banner = "Now with a faster database"

# A cascade: the database is replaced, and so are its schema and the services bound to it.
database_version = 17

# A destroy: the reports service is gone.
services = {
  web     = { port = 8080, replicas = 3 }
  api     = { port = 8081, replicas = 2, uses_database = true }
  billing = { port = 8082, uses_database = true }
}
