"""HTML forms, read and submitted as the HTML standard says."""
