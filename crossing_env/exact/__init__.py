"""The answer key: shortest crossings, tables, values and outcome chances."""
