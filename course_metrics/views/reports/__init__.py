"""The instructor's reports: `pages` puts them together from the panels in the other modules."""
