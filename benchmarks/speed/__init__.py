"""Speed and size, through the interfaces that users call."""
