description = "A tour of stages and steps that needs no account and no provider"

stage "network" {
  modules = ["local/network"]
}

stage "database" {
  modules = ["local/database"]
}

stage "cluster" {
  confirm "database_ready" {
    message = "The database is at ${output.database_address}. A real recipe might wait here for a DNS change."
  }

  modules = ["local/cluster"]
  inputs  = { database_url = "demo://${output.database_address}/app" }
}

stage "workers" {
  # Stands in for asking the cluster for a token. It runs once, and the state keeps what it prints.
  run "join_token" {
    command = ["sh", "-c", "od -An -N16 -tx1 /dev/urandom | tr -d ' \\n'"]
    capture = true
  }

  run "drain" {
    when    = destroy
    command = ["echo", "Draining the workers of", output.cluster_name]
  }

  modules = ["local/workers"]
  inputs  = { join_token = step.join_token }
}
