"""Small helpers that every layer may import: files, reserved names, and number formats."""
