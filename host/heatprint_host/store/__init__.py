"""The site's database. All of the host's SQL is in this package."""
