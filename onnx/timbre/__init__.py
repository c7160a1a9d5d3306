"""Trains the timbre model, a small network that helps to tell voices apart."""
