"""Long, seeded runs that look for faults. See `docs/stress.md`."""
