"""DNA in memory: many records packed into a few buffers."""
