"""An analysis that is no part of the product. A test adds it to a copy, to show that one folder is enough."""
