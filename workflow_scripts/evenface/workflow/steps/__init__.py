"""One entry point for each rule: read, call, write. See `__main__` for how they are started."""
