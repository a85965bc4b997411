"""What a run reports and writes: its figures, and the files that it leaves."""
