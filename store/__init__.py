"""Records, stored files and settings. Knows nothing of images, HTTP or the broker."""
