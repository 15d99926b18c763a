"""From each base's information content to bins, regions and candidates."""
