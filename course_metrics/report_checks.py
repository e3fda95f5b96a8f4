"""System checks of the reports."""
