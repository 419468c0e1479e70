"""What both kinds of delivery need from a forge."""
