"""Each kind of background work: how it is accepted, its step, and how it reacts to other records."""
