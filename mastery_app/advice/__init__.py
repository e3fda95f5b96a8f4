"""What the evidence says about rules: offers, previews and comparisons."""
