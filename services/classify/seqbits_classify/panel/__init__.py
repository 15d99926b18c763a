"""What a panel holds: references, their taxonomy and their sequence."""
