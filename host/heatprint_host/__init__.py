"""The host daemon: store, enrollment, sync, audit and console."""
