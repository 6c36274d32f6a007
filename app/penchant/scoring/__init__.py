"""Frozen scorers and the recommender: arrays in, scores out."""
