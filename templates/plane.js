// Classes on a plane, for the explorers.
