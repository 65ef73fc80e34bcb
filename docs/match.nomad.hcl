# One match for each dispatch. See "Many matches on many machines" in guides/server.md.

variable "command" {
  description = "The program and arguments that start the game on every worker."
  type        = list(string)
}

variable "relay" {
  description = "The relay on which each match lists itself."
  type        = string
}

variable "empty_seconds" {
  description = "A match ends once nobody has been in it for this long."
  type        = number
  default     = 120
}

job "match" {
  type = "batch"

  parameterized {
    payload       = "forbidden"
    meta_required = ["title"]
  }

  group "match" {
    network {
      port "game" {}
    }

    # A match that has failed has lost its players, so it is not started again.
    restart {
      attempts = 0
      mode     = "fail"
    }
    reschedule {
      attempts  = 0
      unlimited = false
    }

    task "server" {
      driver = "raw_exec"

      config {
        command = var.command[0]
        args = concat(slice(var.command, 1, length(var.command)), [
          "--server=:${NOMAD_PORT_game}",
          "--relay=${var.relay}",
          "--listed=${NOMAD_META_title}",
          "--exit-when-empty=${var.empty_seconds}",
        ])
      }

      env {
        # Arcade 4 needs this to start with no display.
        ARCADE_HEADLESS = "1"
      }

      # MHz and MB. Set them from your own server's tick load and memory.
      resources {
        cpu    = 500
        memory = 256
      }
    }
  }
}
