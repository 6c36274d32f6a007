"""The recommendation service: its store, its scorers and its HTTP API."""
