"""What the caption model's trainer and the rewriter's share: the corpus, and the command line."""
