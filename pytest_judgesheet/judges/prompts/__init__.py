"""Prompts: their files, their placeholders, and what their wording asks for."""
