"""The pages on which an instructor sets up topics and gives them to questions."""
