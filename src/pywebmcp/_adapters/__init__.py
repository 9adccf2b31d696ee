"""What ties each live framework to the shared session."""
