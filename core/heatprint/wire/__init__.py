"""Wire codecs: bytes in, values out, and no I/O."""
