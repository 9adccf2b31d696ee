"""Carries messages over NiceGUI's socket, and ties each tool to an element."""
