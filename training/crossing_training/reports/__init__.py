"""What every report is made of: statistics, tables, plots and the page."""
