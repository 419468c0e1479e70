"""Small tools that every package may use: errors, safe text, keys, locks and failpoints."""
