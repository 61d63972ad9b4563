"""What a user asks for, from paths to results."""
