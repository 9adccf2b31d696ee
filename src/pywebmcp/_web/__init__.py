"""What every request host shares: signed mounts, the wire format and the page's HTML. No framework is imported."""
