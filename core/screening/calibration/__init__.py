"""How well the triage does on visits whose truth is known, and the limit that fits them."""
