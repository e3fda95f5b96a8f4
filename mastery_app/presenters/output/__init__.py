"""Tables, spreadsheets and charts."""
