"""The same tables and figures as terminal text, Markdown, LaTeX and HTML."""
