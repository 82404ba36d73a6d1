"""Linear networks: the operator between two nodes, and the equivalent single layer."""
