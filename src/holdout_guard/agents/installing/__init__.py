"""What `install --agents` does: it adds the hook to each agent's settings, writes notes, and hides the sets."""
