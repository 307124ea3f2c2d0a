"""The subcommands of `heatprint edge`, one a file."""
