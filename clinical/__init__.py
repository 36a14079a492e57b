"""The clinical record: patients, visits, photographs, reviews and follow-up, with one function for each change."""
