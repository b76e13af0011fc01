"""Looks for a set-up of a judge that passes, and examines it on fresh material."""
