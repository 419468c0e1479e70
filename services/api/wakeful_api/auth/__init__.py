"""Who is viewer, and what they may do and see."""
