"""What the Monitor page shows of a trial's data."""
