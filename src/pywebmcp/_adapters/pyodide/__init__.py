"""Python in the page: no server, no threads, and one session for the whole document."""
