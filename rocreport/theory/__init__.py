"""Classes given by their distributions, and the decisions that follow from them."""
