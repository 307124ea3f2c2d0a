"""What the two boards decide, apart from their pins. The firmware and the emulators both run it.

These files keep to what MicroPython has. It never evaluates an annotation.
"""
