"""The manual's figures that rest on real photos or embeddings. Each module is a command."""
