"""What the kinds on known distributions share: densities, decision regions and explorers."""
