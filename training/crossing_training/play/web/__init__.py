"""The game as one web page. Python works out every move, and the page's script looks them up."""
