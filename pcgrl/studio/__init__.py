"""The studio: a page that steers a generator, and its server. Its routes and messages are private."""
