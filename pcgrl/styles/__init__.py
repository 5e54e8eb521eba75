"""The style of a few example levels: what is learned of them, drawing under it, and how near a level comes."""
