"""What callers send, by HTTP or from a PACS: its fields, its checks, and the records that it becomes."""
