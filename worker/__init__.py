"""Background work: runs the analyses on stored records and saves what they find."""
