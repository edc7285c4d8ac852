"""The parts of scripts/tables."""
