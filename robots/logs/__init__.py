"""Readers of recordings. `read` reads text logs and bags, and `frames` reads the pictures in bags and videos."""
