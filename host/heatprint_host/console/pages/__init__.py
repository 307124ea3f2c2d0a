"""One module for each part of the console: its pages, and the forms on them."""
