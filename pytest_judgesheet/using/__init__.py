"""A certified judge at work on the user's own system."""
