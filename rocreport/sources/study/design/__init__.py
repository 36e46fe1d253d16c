"""How the rows were sampled, followed up, labelled and repeated."""
