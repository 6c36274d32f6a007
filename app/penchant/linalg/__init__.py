"""Compiled linear algebra, for training and serving alike."""
