// Normal classes, for the explorers.
