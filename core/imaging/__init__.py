"""Decoding, the field of view, and the working frame."""
