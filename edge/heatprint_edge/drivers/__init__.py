"""Everything that opens a serial port or a video device."""
