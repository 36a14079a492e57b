"""The API's routes, one module for each resource. A photograph arrives in `jobs`."""
