"""What has to stay on one side of a split although it is no copy: an entity's cases, and the later rows."""
