"""The same tools built on each library, and on none."""
