"""Measuring: a session, and a run for each of its judges."""
