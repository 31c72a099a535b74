"""All compiled code, and the arrays that it works on. Private: nothing here checks its input."""
