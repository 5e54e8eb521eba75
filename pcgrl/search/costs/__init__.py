"""What the search charges a level for. `accept.py` says what a cost is."""
