"""One reader for each family of file formats. `core.imaging.decoding` chooses among them."""
