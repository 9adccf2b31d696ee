"""What every live host shares. A live host keeps state for each tab, and its adapter only carries messages."""
