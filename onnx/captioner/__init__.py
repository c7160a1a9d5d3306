"""Trains and exports Cartouche's caption model."""
