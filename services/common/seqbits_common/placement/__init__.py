"""DNA at two bits a base, and the place of each reference in one array of it."""
