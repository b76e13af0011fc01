"""From the text of a reply, whoever wrote it, to a verdict, a grade or a score."""
