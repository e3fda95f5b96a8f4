"""The weekly e-mail to an instructor: what it says, and when it goes out."""
