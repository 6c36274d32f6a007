"""Compiled inner loops on plain arrays. Python owns the outer loop."""
