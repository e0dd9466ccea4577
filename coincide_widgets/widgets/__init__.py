"""The explorer: state and wiring, with no statistics."""
