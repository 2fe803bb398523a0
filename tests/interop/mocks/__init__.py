"""Servers and readers that share no code with the kit. Each is sound unless it is given one named fault."""
