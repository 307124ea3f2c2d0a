"""What runs on the Raspberry Pi: drivers, the door daemon and the field kit."""
