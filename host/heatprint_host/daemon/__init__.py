"""The running host. It keeps nothing that matters in memory, so several can serve one site."""
