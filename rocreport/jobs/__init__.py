"""The built-in kinds. Each registers through an entry point, as a third party's would."""
