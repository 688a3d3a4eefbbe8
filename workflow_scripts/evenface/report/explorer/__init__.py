"""`explore.html`: `views` chooses what the page holds, and `page` writes it."""
