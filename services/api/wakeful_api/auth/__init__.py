"""Identifies who makes each request, and limits what they may do and see."""
