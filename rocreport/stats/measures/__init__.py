"""One file for each measure. A measure names its interval rule, and stats/intervals carries it out."""
