"""YAML to a validated spec that remembers file and line."""
